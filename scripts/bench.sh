#!/usr/bin/env bash
source scripts/common.sh

need build bench
say "Building in build/bench"
configure bench
mapfile -t names <build/bench/benchmarks.txt
if (($#)); then
    [[ " ${names[*]} " == *" $1 "* ]] || die "there is no benchmark '$1'; there are: ${names[*]}"
    names=("$1")
fi
build_in build/bench "${names[@]/#/bench_}"

status=0
for name in "${names[@]}"; do
    say "$name"
    "build/bench/bin/bench_$name" "${@:2}" || status=1
done
exit $status
