lockstep_add_game(scouts scouts.c)
