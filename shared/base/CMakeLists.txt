lockstep_part(PkgConfig::xxhash m)
if(LOCKSTEP_HAVE_XXH_DISPATCH)
  target_compile_definitions(ls_base PRIVATE LS_HAVE_XXH_DISPATCH)
endif()
