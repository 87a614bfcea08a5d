lockstep_add_game(stuck stuck.c)
