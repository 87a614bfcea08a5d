lockstep_add_game(slow_job slow_job.c)
