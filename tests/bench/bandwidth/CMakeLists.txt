lockstep_add_game(statues statues.c)
lockstep_bench(bandwidth bandwidth.c LIBRARIES lockstep_client)
target_compile_definitions(bench_bandwidth PRIVATE SERVER="$<TARGET_FILE:lockstep>")
add_dependencies(bench_bandwidth lockstep crowd statues)
