lockstep_test(hooks LIBRARIES ls_sim ls_os ls_games)
