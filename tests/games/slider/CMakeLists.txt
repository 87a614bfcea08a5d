lockstep_add_game(slider slider.c)
