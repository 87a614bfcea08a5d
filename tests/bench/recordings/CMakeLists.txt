lockstep_bench(recordings recordings.c LIBRARIES ls_replay ls_games)
