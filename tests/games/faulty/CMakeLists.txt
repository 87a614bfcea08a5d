lockstep_add_game(faulty faulty.c)
# Its store through a null pointer is to be a real segmentation fault in every build.
target_compile_options(faulty PRIVATE -fno-sanitize=null)
