lockstep_part(PkgConfig::xxhash m)
if(LOCKSTEP_HAVE_XXH_DISPATCH)
  target_compile_definitions(ls_base PRIVATE LS_HAVE_XXH_DISPATCH)
endif()
# clang's build of this file is slower than the shared library.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
   AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_compile_definitions(ls_base PRIVATE LS_HAVE_AVX2_HASH)
  set_source_files_properties(hash_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-funroll-loops")
endif()
