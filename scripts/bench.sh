#!/usr/bin/env bash
source scripts/common.sh

RELEASE_1_0_0=2e7e26f8539fb625f8565b8b408383fa6ac82946

# Builds release 1.0.0 from this checkout's history, for benchmarks to compare with.
build_baseline() {
    local folder=build/1.0.0
    if [[ ! -d $folder ]]; then
        if ! git cat-file -e "$RELEASE_1_0_0" 2>/dev/null; then
            say "Release 1.0.0 is not in this checkout's history. Set LOCKSTEP_BASELINE to its program"
            return
        fi
        git archive --prefix=1.0.0.part/ "$RELEASE_1_0_0" | tar -x -C build
        mv "$folder.part" "$folder"
    fi
    say "Building release 1.0.0 in $folder"
    (cd "$folder" && configure release -DLOCKSTEP_WERROR=OFF && build_in build/release lockstep crowd)
    export LOCKSTEP_BASELINE=$folder/build/release/bin/lockstep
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
