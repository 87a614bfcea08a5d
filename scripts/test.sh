#!/usr/bin/env bash
source scripts/common.sh

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
    preset=$1
    shift
fi
[[ $preset =~ ^(release|debug|asan|tsan|windows|wasm)$ ]] ||
    die "test takes release, debug, asan, tsan, windows or wasm, not '$preset'"

need build test deb
# On Ubuntu, the package chromium only installs a snap, and 22.04's Node.js is too old.
if [[ $preset == release && -z ${CHROMIUM:-} ]] && grep -qsx ID=ubuntu /etc/os-release; then
    say "Skipping the browser tests. To run them, install Node.js 18 or later, and set CHROMIUM to a browser"
    set -- --label-exclude browser "$@"
elif [[ $preset == release || $preset == wasm ]]; then
    [[ -n ${CHROMIUM:-} ]] || need browser
    need_node_modules
fi
# The Windows and WebAssembly tests compare with the native program, and play on its server.
[[ $preset != windows ]] || build release lockstep game_arena scouts local_player plain_long depot
[[ $preset != wasm ]] || build release lockstep{,-client} lockstep_{engine,client}_library depot scouts
if [[ $preset =~ ^(windows|wasm)$ ]]; then scripts/cross.sh "$preset"; else build "$preset"; fi
[[ $preset != windows ]] || start_wine
say "Testing build/$preset"
# Many tests wait on a socket or a clock, so there are more at once than cores.
ctest --preset "$preset" --parallel $((CORES + 1)) "$@"
