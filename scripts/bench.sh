#!/usr/bin/env bash
source scripts/common.sh

# Benchmarks compare with release 1.0.0.
build_baseline() {
    if has_release 1.0.0; then
        build_release 1.0.0 lockstep crowd
        export LOCKSTEP_BASELINE=build/1.0.0/build/release/bin/lockstep
    else
        say "Release 1.0.0 is not in this checkout's history. Set LOCKSTEP_BASELINE to its program"
    fi
}

need build bench
say "Building in build/bench"
configure bench
mapfile -t names <build/bench/benchmarks.txt
if (($#)); then
    [[ " ${names[*]} " == *" $1 "* ]] || die "there is no benchmark '$1'; there are: ${names[*]}"
    names=("$1")
fi
build_in build/bench "${names[@]/#/bench_}"
[[ -n ${LOCKSTEP_BASELINE:-} || ! " ${names[*]} " =~ " "(hosting|keyframes)" " ]] || build_baseline

status=0
for name in "${names[@]}"; do
    say "$name"
    "build/bench/bin/bench_$name" "${@:2}" || status=1
done
exit $status
