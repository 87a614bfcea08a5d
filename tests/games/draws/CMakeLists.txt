lockstep_add_game(draws draws.c)
