#!/usr/bin/env bash
source scripts/common.sh

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
    preset=$1
    shift
fi
[[ $preset =~ ^(release|debug|asan|tsan)$ ]] || die "test takes release, debug, asan or tsan, not '$preset'"

need build test deb
if [[ $preset == release ]]; then
    need browser
    need_node_modules
fi
build "$preset"
say "Testing build/$preset"
# Many tests wait on a socket or a clock, so there are more at once than cores.
ctest --preset "$preset" --parallel $((CORES + 1)) "$@"
