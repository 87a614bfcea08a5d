lockstep_add_game(crowd crowd.c)
lockstep_test(crowd LIBRARIES ls_sim ls_os LABELS threads)
add_dependencies(test_crowd crowd)
