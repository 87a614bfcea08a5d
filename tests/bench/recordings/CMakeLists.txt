lockstep_bench(recordings recordings.c LIBRARIES ls_recorder ls_games)
