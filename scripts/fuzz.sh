#!/usr/bin/env bash
# Each target's corpus and findings stay in build/fuzz/runs, so a later run goes on from them.
source scripts/common.sh

seconds=600 chosen=
for argument; do
    if [[ $argument =~ ^[1-9][0-9]*$ ]]; then seconds=$argument; else chosen=$argument; fi
done

need build fuzz
build fuzz fuzz
mapfile -t names < <(env -u LS_FUZZ build/fuzz/bin/fuzz)
if [[ -n $chosen ]]; then
    [[ " ${names[*]} " == *" $chosen "* ]] || die "there is no target '$chosen'; there are: ${names[*]}"
    names=("$chosen")
fi

status=0
for name in "${names[@]}"; do
    say "Fuzzing $name for $seconds seconds"
    run=build/fuzz/runs/$name
    mkdir -p "$run/corpus"
    folders=("$run/corpus")
    [[ ! -d tests/fuzz/corpus/$name ]] || folders+=("tests/fuzz/corpus/$name")
    if LS_FUZZ=$name LS_FUZZ_SEEDS=$run/corpus UBSAN_OPTIONS=print_stacktrace=1 \
        build/fuzz/bin/fuzz "-max_total_time=$seconds" -timeout=30 "-artifact_prefix=$run/" \
        -dict=tests/fuzz/limits.dict "${folders[@]}" 2>"$run/log"; then
        grep DONE "$run/log"
    else
        grep -v '^#[0-9]' "$run/log" | tail -n 60
        echo "Repeat it with: LS_FUZZ=$name build/fuzz/bin/fuzz FILE"
        echo "Once it is fixed, keep the file in tests/fuzz/corpus/$name/."
        status=1
    fi
done
exit $status
