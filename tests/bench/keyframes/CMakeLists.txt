lockstep_bench(keyframes main.c tick.c join.c seek.c
               LIBRARIES lockstep_client ls_room ls_recorder ls_sim ls_os)
target_compile_definitions(bench_keyframes PRIVATE SERVER="$<TARGET_FILE:lockstep>")
add_dependencies(bench_keyframes lockstep crowd)
