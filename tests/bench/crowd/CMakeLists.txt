lockstep_bench(crowd main.c twin.c recorded.c others.c LIBRARIES ls_sim ls_replay ls_games)
add_dependencies(bench_crowd crowd)
