#!/usr/bin/env bash
# Builds for another operating system, or for any Linux. The libraries that the build needs are
# compiled once, from Debian's source packages, into a cache folder that checkouts share.
source scripts/common.sh

PRESETS=(windows macos-arm64 macos-x86_64 wasm portable)
SOURCE_RELEASES=(trixie bookworm)
ZIG=zig=0.15

preset=${1:-}
[[ " ${PRESETS[*]} " == *" $preset "* ]] || die "cross takes one of ${PRESETS[*]}, not '$preset'"
system=${preset%%-*}

# cmake/toolchains/prefix.cmake has the same default.
cache=$(realpath -m "${LOCKSTEP_CROSS_CACHE:-$HOME/.cache/lockstep-cross}")
export LOCKSTEP_CROSS_CACHE=$cache

install_zig() {
    [[ ! -x $cache/zig/bin/zig ]] || return 0
    command -v micromamba >/dev/null ||
        die "the macOS builds need micromamba, which installs zig from conda-forge;" \
            "put it on PATH, or put ${ZIG/=/ } at $cache/zig/bin/zig"
    say "Installing $ZIG in $cache/zig"
    quietly micromamba create -y -p "$cache/zig" -c conda-forge "$ZIG"
}

build_libraries() {
    local toolchain=$PWD/cmake/toolchains/$system.cmake work=$cache/$preset.build stamp included=()
    [[ $system != wasm ]] || included=(cmake/LockstepWasm.cmake)
    stamp=$cache/$preset/.built-$(cat cmake/cross/* "$toolchain" "${included[@]}" | sha256sum | cut -c 1-16)
    [[ ! -e $stamp ]] || return 0
    say "Compiling the libraries into $cache/$preset"
    private_apt "$cache/apt" deb-src "${SOURCE_RELEASES[@]}"
    rm -rf "$work"
    mkdir -p "$cache/$preset"
    quietly cmake -S cmake/cross -B "$work" -G Ninja --toolchain "$toolchain" \
        "-DCROSS_TARGET=$preset" -DCMAKE_BUILD_TYPE=Release "-DCMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG" \
        "-DCMAKE_INSTALL_PREFIX=$cache/$preset"
    build_in "$work" install
    rm -rf "$work"
    touch "$stamp"
}

need cross "$system"
mkdir -p "$cache"
(
    flock 9
    [[ $system != macos ]] || install_zig
    build_libraries
) 9>"$cache/lock"
build "$preset" "${@:2}"
# Nothing else can be checked of a build that cannot be run.
if [[ $system == macos && $# == 1 ]]; then python3 -B tests/platforms/exports.py "build/$preset"; fi
# The `demo` preset takes this into its own package, for the page to predict with.
if [[ $system == wasm && $# == 1 ]]; then quietly cmake --install build/wasm --prefix build/wasm/package; fi
