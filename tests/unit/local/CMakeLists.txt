foreach(name local_match local_replay bindings client_misuse)
  lockstep_test(${name} SOURCES rig.c ../../games/scouts/scouts.c
                LIBRARIES ls_local LABELS threads)
endforeach()
add_dependencies(test_bindings game_skirmish)
lockstep_test(predicting_client SOURCES ../../netsim/duel.c LIBRARIES ls_local ls_games)
