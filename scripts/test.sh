#!/usr/bin/env bash
source scripts/common.sh

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
    preset=$1
    shift
fi
[[ $preset =~ ^(release|debug|asan|tsan|windows)$ ]] ||
    die "test takes release, debug, asan, tsan or windows, not '$preset'"

[[ $preset == windows ]] || need build test deb
if [[ $preset == release ]]; then
    need browser
    need_node_modules
fi
if [[ $preset == windows ]]; then scripts/cross.sh windows; else build "$preset"; fi
say "Testing build/$preset"
# Many tests wait on a socket or a clock, so there are more at once than cores.
ctest --preset "$preset" --parallel $((CORES + 1)) "$@"
