add_library(bench_support STATIC EXCLUDE_FROM_ALL bench.c process_tree.c programs.c)
target_link_libraries(bench_support PUBLIC ls_flags)
