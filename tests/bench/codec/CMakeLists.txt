lockstep_bench(codec codec.c LIBRARIES ls_state_sender ls_state_mirror ls_sim ls_recorder ls_games)
add_dependencies(bench_codec crowd)
