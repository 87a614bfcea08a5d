lockstep_add_game(faulty faulty.c)
