# lockstep_game_flags(<target>): the flags that give game code the same bits on every machine.
function(lockstep_game_flags target)
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-fast-math -fno-math-errno)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(i.86|x86_64)$")
    target_compile_options(${target} PRIVATE -msse2 -mfpmath=sse)
  endif()
endfunction()

# lockstep_add_game(<target> <source>...): builds <target>.so, a module that `--game` loads.
function(lockstep_add_game target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Lockstep::game m)
  set_target_properties(${target} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  lockstep_game_flags(${target})
endfunction()
