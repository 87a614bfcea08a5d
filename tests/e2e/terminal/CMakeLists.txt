if(LOCKSTEP_TERMINAL)
  lockstep_add_game(graffiti graffiti.c)
  lockstep_python_test(terminal)
endif()
