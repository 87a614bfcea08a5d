lockstep_add_game(lamps lamps.c)
