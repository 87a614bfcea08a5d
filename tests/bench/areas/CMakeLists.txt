lockstep_bench(areas main.c in_process.c
               LIBRARIES lockstep_client ls_state_sender ls_state_mirror ls_sim ls_os)
target_compile_definitions(bench_areas PRIVATE SERVER="$<TARGET_FILE:lockstep>")
add_dependencies(bench_areas lockstep crowd)
