# shellcheck shell=bash
# What the ./dev commands share. They run from the top of the checkout.
set -euo pipefail
shopt -s inherit_errexit

CORES=$(nproc)

say() { printf '\n== %s\n' "$*" >&2; }

die() {
    echo "./dev: $*" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo; run this as root, then try again: $*"
    fi
}

# A requirement is a package, or "new-name|old-name", or "command=package" where any copy of the
# command will do, or "package?" where some releases do without it.
is_present() {
    if [[ $1 == *'?' ]]; then
        is_present "${1%'?'}" || ! is_offered "${1%'?'}"
        return
    fi
    if [[ $1 == *=* ]]; then
        command -v "${1%=*}" >/dev/null
        return
    fi
    local name
    for name in ${1//|/ }; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] && return
    done
    return 1
}

is_offered() { apt-cache show "$1" 2>/dev/null | grep '^Version' >/dev/null; }

package_for() {
    local names=${1#*=}
    names=${names%'?'}
    if [[ $names == *'|'* ]] && is_offered "${names%|*}"; then
        names=${names%|*}
    fi
    echo "${names#*|}"
}

# requirements GROUP...: those of these groups of packages.txt, one on each line.
requirements() {
    local group rest
    while read -r group rest; do
        [[ " $* " != *" $group "* ]] || tr -s ' ' '\n' <<<"$rest"
    done <scripts/packages.txt
}

# have GROUP...: whether nothing of those groups is missing.
have() {
    local requirement
    while read -r requirement; do is_present "$requirement" || return; done < <(requirements "$@")
}

# need GROUP...: installs what is missing from those groups.
need() {
    local requirement wanted missing=() packages=()
    mapfile -t wanted < <(requirements "$@")
    if ! command -v apt-get >/dev/null; then
        say "This needs your system's equivalents of these Debian packages: ${wanted[*]#*=}"
        return
    fi
    for requirement in "${wanted[@]}"; do
        is_present "$requirement" || missing+=("$requirement")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]#*=}"
    as_root apt-get update -qq || echo "Going on with the package lists at hand." >&2
    for requirement in "${wanted[@]}"; do # Again, since the new lists may offer more.
        is_present "$requirement" || packages+=("$(package_for "$requirement")")
    done
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${packages[@]}" >&2
}

# quietly COMMAND...: shows the output only if the command fails, less Ninja's progress.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || sed -E '/^\[[0-9]+\/[0-9]+\] /d' <<<"$output" >&2
    return $status
}

# configure PRESET [FLAG...]. A new compiler's new warning must not stop a user's first build, so
# outside CI the optimised presets only warn.
configure() {
    local werror=ON
    [[ -n ${CI:-} || ! $1 =~ ^(release|demo|bench)$ ]] || werror=OFF
    local flags=("-DLOCKSTEP_WERROR=$werror")
    # An image is built from a copy of the sources that has no tests.
    [[ -d tests ]] || flags+=(-DLOCKSTEP_BUILD_TESTS=OFF)
    quietly cmake --preset "$1" "${flags[@]}" "${@:2}"
}

# build_in FOLDER [TARGET...]: shows progress on a terminal, and elsewhere only a failure.
build_in() {
    local command=(cmake --build "$1" --parallel "$CORES")
    (($# == 1)) || command+=(--target "${@:2}")
    if [[ -t 2 ]]; then "${command[@]}" >&2; else quietly "${command[@]}"; fi
}

# build PRESET [TARGET...]
build() {
    say "Building in build/$1"
    configure "$1"
    build_in "build/$1" "${@:2}"
}

# release_commit VERSION: the commit that froze it. 1.0.0 had fixes after its freeze.
release_commit() {
    if [[ $1 == 1.0.0 ]]; then
        echo 2e7e26f8539fb625f8565b8b408383fa6ac82946
    else
        git log --diff-filter=A --format=%H -1 -- "tests/golden/$1/SHA256SUMS"
    fi
}

has_release() { [[ -d build/$1 ]] || git cat-file -e "$(release_commit "$1")" 2>/dev/null; }

# build_release VERSION TARGET...: builds that release, from this checkout's history, in
# build/VERSION/build/release.
build_release() {
    local folder=build/$1
    if [[ ! -d $folder ]]; then
        mkdir -p build
        git archive "--prefix=$1.part/" "$(release_commit "$1")" | tar -x -C build
        mv "$folder.part" "$folder"
    fi
    say "Building release $1 in $folder"
    (cd "$folder" && configure release -DLOCKSTEP_WERROR=OFF && build_in build/release "${@:2}")
}

# golden_python FOLDER ARGUMENT...: runs unittest on a file of tests/golden on that build.
golden_python() {
    PYTHONPATH=$PWD/tests/support:$PWD/tests/golden LOCKSTEP_BUILD=$1 /usr/bin/python3 -B -m unittest "${@:2}"
}

# Keeps Wine's own processes running until this script ends. Otherwise the first test would start
# them, and they would hold its output open.
start_wine() {
    local wine
    mapfile -t wine <build/windows/emulator.txt
    "${wine[@]}" cmd /c exit </dev/null &>/dev/null || die "this does not start: ${wine[*]} cmd"
    exec 8> >("${wine[@]}" cmd &>/dev/null)
}

# Tracked and new files that match the patterns, each ended by a zero.
sources() {
    git ls-files -z --cached --others --exclude-standard -- "$@" |
        while IFS= read -r -d '' path; do [[ ! -e $path ]] || printf '%s\0' "$path"; done
}

# The address of Debian's archive in this machine's apt sources, unless DEBIAN_MIRROR gives one.
debian_mirror() {
    local mirror=${DEBIAN_MIRROR:-}
    # shellcheck disable=SC2016 # apt expands this.
    local query=(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
    [[ -n $mirror$("${query[@]}") ]] || as_root apt-get update -qq >&2
    [[ -n $mirror ]] || mirror=$("${query[@]}" | sed -n 1p)
    [[ -n $mirror ]] || die "apt's sources have no Debian archive; set DEBIAN_MIRROR to the address of one"
    echo "$mirror"
}

# private_apt FOLDER deb|deb-src RELEASE...: an up-to-date apt state for `apt-get -c FOLDER/apt.conf`,
# in which nothing is installed. The machine's own sources stay as they are.
private_apt() {
    local state=$1 mirror release
    mirror=$(debian_mirror)
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
    : >"$state/status"
    for release in "${@:3}"; do
        echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main"
    done >"$state/sources.list"
    cat >"$state/apt.conf" <<END
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$state/lists";
Dir::State::status "$state/status";
Dir::Cache "$state/cache";
APT::Sandbox::User "$(id -un)";
END
    quietly apt-get -c "$state/apt.conf" update
}

# Installs package-lock.json into node_modules, unless it is there already.
need_node_modules() {
    need node
    cmp -s package-lock.json node_modules/.installed && return
    say "Installing the packages of package.json in node_modules"
    quietly npm ci
    cp package-lock.json node_modules/.installed
}
