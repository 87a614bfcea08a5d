lockstep_add_game(whispers whispers.c)
