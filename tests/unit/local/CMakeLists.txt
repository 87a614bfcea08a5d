foreach(name local_match local_replay)
  lockstep_test(${name} SOURCES rig.c ../../games/scouts/scouts.c
                LIBRARIES ls_local LABELS threads)
endforeach()
lockstep_test(predicting_client SOURCES ../../netsim/duel.c LIBRARIES ls_local ls_games)
