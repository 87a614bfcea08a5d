# shellcheck shell=bash
# shellcheck disable=SC2154 # engines.sh sets `cache`.
# The Godot addon: assembles build/engines/godot/addons/lockstep, then tests and measures it.
source scripts/engines/install_godot.sh

assemble_addon() {
    local addon=build/engines/godot/addons/lockstep preset library
    rm -rf build/engines/godot
    mkdir -p "$addon"
    cp client/godot/addon/* LICENSE "$addon"
    for preset in "${NATIVE[@]}"; do
        for library in "build/$preset"/godot/lockstep-godot.{so,dll,dylib}; do
            [[ ! -e $library ]] || cp "$library" "$addon/lockstep-godot.$preset.${library##*.}"
        done
    done
    third_party_licences >"$addon/THIRD_PARTY.txt"
}

need godot
install_godot "$cache/godot"
export LOCKSTEP_GODOT=$cache/godot/godot LOCKSTEP_GODOT_HEADERS=$cache/godot/include
native lockstep_godot lockstep_client_library
assemble_addon
run_engine_tests tests/engines/godot/godot_test.py
say "Measuring a read of 10,000 positions"
PYTHONPATH=tests/support LOCKSTEP_BUILD=$BUILD /usr/bin/python3 -B tests/engines/godot/bench.py
say "The addon is build/engines/godot/addons/lockstep, and the screenshots are in build/engines/godot"
