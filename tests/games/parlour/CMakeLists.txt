lockstep_add_game(parlour parlour.c)
