#!/usr/bin/env bash
source scripts/common.sh

CHECKS=(format includes shell python web warnings cycles tidy)

check_format() { sources '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror; }

check_includes() { python3 scripts/check_includes.py .; }

check_shell() { sources dev .ci/run '*.sh' | xargs -0 shellcheck --external-sources; }

check_python() {
    sources '*.py' | xargs -0 flake8 &&
        sources '*.py' ':!tests/' | xargs -0 mypy --cache-dir build/mypy
}

check_web() { need_node_modules && node_modules/.bin/eslint && node_modules/.bin/tsc; }

# clang's warnings, on the benchmarks too. The other presets give gcc's.
check_warnings() { configure clang && build_in build/clang all benchmarks; }

check_cycles() { check_warnings && python3 scripts/check_cycles.py . build/clang; }

# A file that several targets compile is checked once. Generated headers must exist, so this builds.
check_tidy() {
    check_warnings && python3 scripts/tidy.py build/clang "$CORES"
}

(($#)) || set -- "${CHECKS[@]}"
for check in "$@"; do
    [[ " ${CHECKS[*]} " == *" $check "* ]] || die "there is no check '$check'; there are: ${CHECKS[*]}"
done

need build lint
failed=()
for check in "$@"; do
    say "Lint: $check"
    "check_$check" || failed+=("$check")
done
if ((${#failed[@]})); then
    say "Lint failed: ${failed[*]}"
    exit 1
fi
say "Lint passed"
