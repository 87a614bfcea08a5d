lockstep_bench(crowd main.c twin.c memory.c hash.c armies.c LIBRARIES ls_sim ls_recorder ls_games)
add_dependencies(bench_crowd crowd)
