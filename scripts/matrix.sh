#!/usr/bin/env bash
# Builds for seven machines, then records on each and verifies on all the others.
source scripts/common.sh

declare -A DEBIAN_NAME=([aarch64]=arm64 [s390x]=s390x [i686]=i386)
CPUS=(aarch64 s390x i686)
LIBRARIES=(libenet-dev libxxhash-dev libzstd-dev libsodium-dev libuv1-dev libjansson-dev
    libcsv-dev libinih-dev libcmocka-dev)
TARGETS=(lockstep matrix_games)

# Unpacks another CPU's packages into a private folder. Adding that architecture to dpkg would
# upgrade the host's libc.
fetch_libraries() {
    local architecture=$1 root=$2 state=$2.apt
    [[ ! -d $root ]] || return 0
    rm -rf "$state"
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$state/root"
    : >"$state/status"
    local options=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)"
        -o Acquire::Languages=none)
    quietly apt-get "${options[@]}" update ||
        die "apt's sources must carry $architecture, as Debian's do"
    local runtimes package
    mapfile -t runtimes < <(apt-cache "${options[@]}" depends --important "${LIBRARIES[@]}" |
        sed -nE '/libc6/d; s/^ *Depends: (lib[^ :]*)$/\1/p')
    (cd "$state" && quietly apt-get "${options[@]}" download "${LIBRARIES[@]}" "${runtimes[@]}")
    for package in "$state"/*.deb; do dpkg -x "$package" "$state/root"; done
    mv "$state/root" "$root"
    rm -rf "$state"
}

cross_build() {
    local cpu=$1 libraries=$PWD/build/libraries-$1
    say "Building in build/$cpu"
    fetch_libraries "${DEBIAN_NAME[$cpu]}" "$libraries"
    configure cross -B "build/$cpu" "-DCROSS_CPU=$cpu" "-DCROSS_LIBRARIES=$libraries"
    build_in "build/$cpu" "${TARGETS[@]}"
}

[[ $# == 0 || $* == --short ]] || die "matrix takes only --short, not '$*'"
[[ $(uname -m) == x86_64 ]] || die "the matrix emulates the other CPUs on an x86-64 machine"

need build matrix "${CPUS[@]}"
LIBRARIES+=("$(package_for 'libmsgpack-c-dev|libmsgpack-dev')")
build release "${TARGETS[@]}"
build clang "${TARGETS[@]}"
for cpu in "${CPUS[@]}"; do cross_build "$cpu"; done
need node
scripts/cross.sh wasm matrix_games
scripts/cross.sh windows "${TARGETS[@]}"
start_wine
say "Recording on each build, and verifying on the others"
python3 -B tests/matrix/matrix.py "$@"
