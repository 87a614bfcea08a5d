#!/usr/bin/env bash
# Follows the README in a new, minimal Debian. Then plays a match there with the installed .deb, and
# one with programs that CMake fetched from a git URL.
source scripts/common.sh

declare -A CODENAME=([12]=bookworm [13]=trixie)
STEPS=(demo test deb git)

release=${1:-}
[[ $release =~ ^[0-9]+$ && -v CODENAME[$release] ]] ||
    die "fresh takes a Debian release, 12 or 13, not '$release'"
keep='' steps=()
for argument in "${@:2}"; do
    if [[ $argument == --keep ]]; then
        keep=1
    elif [[ " ${STEPS[*]} " == *" $argument "* ]]; then
        steps+=("$argument")
    else
        die "after the release, fresh takes --keep and the steps ${STEPS[*]}, not '$argument'"
    fi
done
((${#steps[@]})) || steps=("${STEPS[@]}")

if ((EUID != 0)); then
    as_root "$0" "$@"
    exit
fi
need fresh

# Outside the checkout, since these files belong to root.
store=/var/cache/lockstep-fresh
mkdir -p "$store"
if [[ $keep ]]; then
    root=$store/debian-$release
else
    root=$(mktemp -d "$store/debian-$release-XXXXXX")
    chmod 755 "$root"
    trap 'rm -rf --one-file-system "$root"' EXIT
fi

make_root() {
    local mirror proxy=''
    mirror=$(debian_mirror)
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    say "Making a minimal Debian $release in $root"
    quietly env ${proxy:+"http_proxy=$proxy"} \
        debootstrap --variant=minbase --include=ca-certificates "${CODENAME[$release]}" "$root" "$mirror"
    # How this machine reaches the mirror. Its index targets are for tools that the root lacks.
    apt-config dump --no-empty Acquire | grep -v IndexTargets >"$root/etc/apt/apt.conf.d/50host"
    touch "$root/.made"
}

# The tracked and new files, with their times, so that a kept root builds only what has changed.
copy_checkout() {
    mkdir -p "$root/srv/checkout"
    find "$root/srv/checkout" -mindepth 1 -maxdepth 1 ! -name build ! -name node_modules \
        -exec rm -rf {} +
    sources . | tar --null --files-from - --create | tar --extract --no-same-owner -C "$root/srv/checkout"
}

# inside COMMAND...: the mounts and processes are in namespaces of their own, and end with it.
# CI makes every warning an error.
inside() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    unshare --mount --pid --fork --kill-child bash -ec '
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        mount --rbind /sys "$0/sys"
        chroot "$0" env -C /srv/checkout "$@"' "$root" \
        -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 CI=true "${network[@]}" "$@" </dev/null
}

step_demo() { inside ./dev demo; }

step_test() { inside ./dev test; }

step_deb() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    inside bash -c '
        source scripts/common.sh
        need build deb
        ./dev cross wasm
        build demo
        rm -rf build/deb
        quietly cpack --config build/demo/CPackConfig.cmake -B build/deb
        quietly apt-get install -y --reinstall --no-install-recommends "$PWD"/build/deb/*.deb
        ls /usr/share/lockstep/wasm32/games/{arena,skirmish}.wasm
        LOCKSTEP_PROGRAMS=/usr/bin ./dev demo'
}

step_git() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    inside bash -c '
        source scripts/common.sh
        need build test
        work=$(mktemp -d)
        git init --quiet --bare --initial-branch main "$work/origin"
        origin=(git --git-dir "$work/origin" --work-tree . -c user.name=test -c user.email=test@example.invalid)
        "${origin[@]}" add .
        "${origin[@]}" commit --quiet --message All
        cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.21)
project(fetched C)
include(FetchContent)
FetchContent_Declare(Lockstep GIT_REPOSITORY file://$work/origin GIT_TAG main)
FetchContent_MakeAvailable(Lockstep)
END
        quietly cmake -S "$work" -B "$work/build" -G Ninja -DCMAKE_BUILD_TYPE=Release
        quietly cmake --build "$work/build" --target lockstep lockstep-client
        LOCKSTEP_PROGRAMS=$work/build/_deps/lockstep-build/bin ./dev demo
        rm -rf "$work"'
}

[[ -e $root/.made ]] || make_root
cp /etc/hosts /etc/resolv.conf "$root/etc/"
mapfile -t network < <(env | grep -iE '^((https?|no)_proxy|npm_config_registry)=')
if command -v npm >/dev/null; then
    network+=("npm_config_registry=$(npm config get registry)")
fi
# The authorities that this machine trusts, for a proxy that has its own.
if [[ -e /etc/ssl/certs/ca-certificates.crt ]]; then
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/host.crt"
    network+=(NODE_EXTRA_CA_CERTS=/etc/ssl/host.crt)
fi
copy_checkout
for step in "${steps[@]}"; do
    say "Debian $release: $step"
    "step_$step"
done
say "Debian $release passed: ${steps[*]}"
