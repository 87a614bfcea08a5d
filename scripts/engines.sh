#!/usr/bin/env bash
# Builds, tests and measures the bindings for game engines. Each is scripts/engines/<name>.sh, which
# installs its toolchain into the cache folder and leaves its package in build/engines.
source scripts/common.sh

ENGINES=(godot csharp)
# The presets whose libraries the packages carry. LOCKSTEP_NATIVE names fewer.
read -r -a NATIVE <<<"${LOCKSTEP_NATIVE:-portable windows macos-arm64 macos-x86_64}"

for engine in "$@"; do
    [[ " ${ENGINES[*]} " == *" $engine "* ]] || die "engines takes any of ${ENGINES[*]}, not '$engine'"
done
(($# == 0)) || ENGINES=("$@")

cache=$(realpath -m "${LOCKSTEP_CROSS_CACHE:-$HOME/.cache/lockstep-cross}")
# The server and the games that the tests play. A folder named by LOCKSTEP_BUILD is used as it is.
BUILD=$(realpath -m "${LOCKSTEP_BUILD:-build/demo}")

# native TARGET...: builds them in build/<preset>, for each of NATIVE.
native() {
    local preset
    for preset in "${NATIVE[@]}"; do scripts/cross.sh "$preset" "$@"; done
}

# third_party_licences: prints the licences of what is linked into those libraries.
third_party_licences() {
    (cd "$cache/${NATIVE[0]}/licenses" && tail -v -n +1 -- *.txt)
    if [[ " ${NATIVE[*]} " == *" windows "* ]]; then # MinGW's runtime is linked in too.
        tail -v -n +1 /usr/share/doc/mingw-w64-common/copyright
    fi
}

# run_engine_tests FILE: a unittest file, which may import harness.py and scenario.py.
run_engine_tests() {
    local module
    module=$(basename "$1" .py)
    say "Running $1"
    PYTHONPATH=$PWD/tests/support:$PWD/tests/engines:$PWD/$(dirname "$1") LOCKSTEP_BUILD=$BUILD \
        /usr/bin/python3 -B -m unittest -v "$module"
}

need build test
mkdir -p "$cache" build/engines
[[ -n ${LOCKSTEP_BUILD:-} ]] || build demo
for engine in "${ENGINES[@]}"; do
    # shellcheck source=/dev/null
    source "scripts/engines/$engine.sh"
done
