lockstep_add_game(marbles marbles.c)
lockstep_strict(marbles)
lockstep_test(marbles SOURCES marbles.c LIBRARIES ls_sim)
