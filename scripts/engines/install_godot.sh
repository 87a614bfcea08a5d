# shellcheck shell=bash
# install_godot FOLDER: writes FOLDER/godot, and the extension header in FOLDER/include. Only Debian's
# unstable release has Godot 4, so it is unpacked with all that it needs, and runs on its own libc.
# GODOT names another Godot to use in its place.

unpack_godot() {
    local folder=$1 package
    say "Unpacking Godot from Debian unstable into $folder"
    private_apt "$folder/apt" deb sid
    quietly apt-get -c "$folder/apt/apt.conf" install -y --download-only --no-install-recommends \
        godot libgl1-mesa-dri libgl1 libegl1 libglx-mesa0
    rm -rf "$folder/root.part"
    for package in "$folder"/apt/cache/archives/*.deb; do dpkg-deb -x "$package" "$folder/root.part"; done
    mv "$folder/root.part" "$folder/root"
    rm -rf "$folder/apt"
}

install_godot() {
    local folder=$1 libraries=$1/root/usr/lib/x86_64-linux-gnu command
    mkdir -p "$folder/include"
    if [[ -n ${GODOT:-} ]]; then
        command=("$(command -v "$GODOT")") || die "GODOT is '$GODOT', which is no program"
    else
        [[ -d $folder/root ]] || unpack_godot "$folder"
        command=(env "LIBGL_DRIVERS_PATH=$libraries/dri" "$libraries/ld-linux-x86-64.so.2"
            --library-path "$libraries:$libraries/pulseaudio" "$folder/root/usr/bin/godot")
    fi
    printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${command[*]@Q}" >"$folder/godot"
    chmod +x "$folder/godot"
    (cd "$folder" && quietly ./godot --headless --dump-gdextension-interface)
    cmp -s "$folder"/{,include/}gdextension_interface.h || cp "$folder"/{,include/}gdextension_interface.h
}
