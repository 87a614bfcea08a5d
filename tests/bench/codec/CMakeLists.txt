lockstep_bench(codec codec.c LIBRARIES ls_stream ls_sim ls_replay ls_games)
add_dependencies(bench_codec crowd)
