lockstep_add_game(portal portal.c)
