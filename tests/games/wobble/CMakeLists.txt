lockstep_add_game(wobble wobble.c)

# Other machines' builds: one computes something else at tick 613, one crashes there, and one is slow.
lockstep_add_game(wobble_astray wobble.c)
target_compile_definitions(wobble_astray PRIVATE WOBBLE_ASTRAY_AT=613)
lockstep_add_game(wobble_crashing wobble.c)
target_compile_definitions(wobble_crashing PRIVATE WOBBLE_CRASH_AT=613)
# This one crashes only after its divergence, where verifying has stopped.
lockstep_add_game(wobble_astray_crashing wobble.c)
target_compile_definitions(wobble_astray_crashing PRIVATE WOBBLE_ASTRAY_AT=20 WOBBLE_CRASH_AT=75)
lockstep_add_game(wobble_slow wobble.c)
target_compile_definitions(wobble_slow PRIVATE WOBBLE_SLOW)
