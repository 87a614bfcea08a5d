lockstep_bench(compilers compilers.c LIBRARIES ls_os ${CMAKE_DL_LIBS})
target_compile_definitions(bench_compilers PRIVATE OWN_BUILD="${PROJECT_BINARY_DIR}")

# What the benchmark loads from each build folder.
add_custom_target(compared_by_compiler)
add_dependencies(compared_by_compiler lockstep_engine_library crowd game_armies)
add_dependencies(bench_compilers compared_by_compiler)
