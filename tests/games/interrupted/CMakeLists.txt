lockstep_add_game(interrupted interrupted.c)
