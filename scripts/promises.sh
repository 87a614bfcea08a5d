#!/usr/bin/env bash
# Runs tests/golden/promises_test.py against each earlier release. Flags go to unittest.
source scripts/common.sh

need build test
need_node_modules
today=${LOCKSTEP_BUILD:-build/release}
[[ -n ${LOCKSTEP_BUILD:-} ]] || build release lockstep{,-client} lockstep_{engine,client}_library
status=0
for folder in tests/golden/[0-9]*; do
    release=${folder##*/}
    has_release "$release" || die "release $release is not in this checkout's history"
    targets=(lockstep{,-client} game_{arena,armies,life} golden_keeper ledger payer)
    for source in "$folder"/{games,programs}/*.c; do
        targets+=("golden_${release}_then_$(basename "$source" .c)")
    done
    build_release "$release" "${targets[@]}"
    say "Mixing release $release with $today"
    LOCKSTEP_EARLIER=build/$release golden_python "$today" -v promises_test "$@" || status=1
done
exit $status
