foreach(game life arena armies skirmish)
  lockstep_test(${game} SOURCES match.c LIBRARIES ls_games engine_trial)
endforeach()
lockstep_test(armies_workers SOURCES match.c LIBRARIES ls_games engine_trial LABELS threads)
lockstep_test(bundled SOURCES match.c LIBRARIES ls_games engine_trial ls_state_sender ls_state_mirror)
add_dependencies(test_bundled game_arena game_armies game_life game_skirmish)

# The full battle takes minutes under TSan. The small one still has several batches for each system.
target_compile_definitions(test_armies_workers PRIVATE
  "BATTLE_UNITS=$<IF:$<STREQUAL:${LOCKSTEP_SANITIZER},thread>,4000,20000>")
