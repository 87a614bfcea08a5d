# Only a room with a process of its own can be killed.
if(LOCKSTEP_SERVER)
  lockstep_add_game(interrupted interrupted.c)
endif()
