lockstep_add_game(depot depot.c DATA data)
