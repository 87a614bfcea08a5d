lockstep_bench(crowd main.c twin.c recorded.c others.c LIBRARIES ls_sim ls_recorder ls_games)
add_dependencies(bench_crowd crowd)
