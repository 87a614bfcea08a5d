#!/usr/bin/env bash
source scripts/common.sh

FORMAT_VERSION=14
CHECKS=(format includes headers shell python web warnings cycles tidy)

# Each version lays out a few lines in its own way.
check_format() {
    local tool
    for tool in clang-format-$FORMAT_VERSION clang-format; do
        if [[ $("$tool" --version 2>/dev/null) == *"version $FORMAT_VERSION."* ]]; then
            sources '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 "$tool" --dry-run --Werror
            return
        fi
    done
    echo "The tree is laid out by clang-format $FORMAT_VERSION, and other versions disagree with it." \
        "It is not on PATH, and this system has no package of it. Put one on PATH, such as" \
        "conda-forge's clang-format=$FORMAT_VERSION, or name the other checks." >&2
    return 1
}

check_includes() { python3 scripts/check_includes.py .; }

check_headers() { python3 scripts/check_headers.py .; }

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
