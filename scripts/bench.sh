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

# Builds the engine and two games with each clang that is installed, for the compilers benchmark.
# Version 19 is the one that builds for macOS and WebAssembly.
clang_builds=()
build_with_clang() {
    local compiler
    need compilers
    for compiler in clang clang-19; do
        command -v "$compiler" >/dev/null || continue
        say "Building in build/bench-$compiler"
        configure bench -B "build/bench-$compiler" "-DCMAKE_C_COMPILER=$compiler" \
            "-DCMAKE_CXX_COMPILER=${compiler/clang/clang++}"
        build_in "build/bench-$compiler" compared_by_compiler
        clang_builds+=("build/bench-$compiler")
    done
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
[[ " ${names[*]} " != *" compilers "* ]] || build_with_clang

status=0
for name in "${names[@]}"; do
    say "$name"
    arguments=("${@:2}")
    [[ $name != compilers ]] || arguments+=("${clang_builds[@]}")
    "build/bench/bin/bench_$name" "${arguments[@]}" || status=1
done
exit $status
