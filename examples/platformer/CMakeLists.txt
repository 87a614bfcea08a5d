# Builds against the installed package. To play:
#
#     cmake -B build && cmake --build build
#     lockstep serve --game build/platformer.so
#
# To try an edited file without a build, add --data data/level.tmj or --data data/tuning.csv.
cmake_minimum_required(VERSION 3.21)
project(platformer LANGUAGES C)

find_package(Lockstep REQUIRED)

lockstep_add_game(platformer platformer.c DATA data)
lockstep_add_wasm(platformer)
