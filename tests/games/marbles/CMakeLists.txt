lockstep_add_game(marbles marbles.c)
lockstep_strict(marbles)
