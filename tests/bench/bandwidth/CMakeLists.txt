lockstep_add_game(statues statues.c)
lockstep_bench(bandwidth bandwidth.c LIBRARIES lockstep_client PkgConfig::jansson)
target_compile_definitions(bench_bandwidth PRIVATE LOCKSTEP_PROGRAM="$<TARGET_FILE:lockstep>")
add_dependencies(bench_bandwidth lockstep crowd statues)
