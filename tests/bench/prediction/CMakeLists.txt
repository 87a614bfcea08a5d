lockstep_bench(prediction main.c match.c LIBRARIES hitscan ls_games m)
