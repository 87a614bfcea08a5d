#!/usr/bin/env bash
# Makes the folder of today's version in tests/golden, whose README.md says what it holds.
source scripts/common.sh

(($# == 0)) || die "freeze takes no arguments"
need build test node
build release golden
say "Freezing $(build/release/bin/lockstep --version)"
golden_python build/release freeze
say "Checking every frozen release"
ctest --preset release --parallel "$CORES" -R '^golden_'
