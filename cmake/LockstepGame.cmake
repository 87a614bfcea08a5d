# The flags that give float arithmetic the same bits on every machine: no fused multiply-add, no
# reordering, and no extra precision.
function(lockstep_float_flags variable)
  set(flags -ffp-contract=off -fno-fast-math -fno-math-errno)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^i.86$" OR
     (CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 4))
    list(APPEND flags -msse2 -mfpmath=sse) # In place of the x87.
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^s390" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags -fexcess-precision=fast) # Under -std=c11, floats would be computed as doubles.
  endif()
  set(${variable} ${flags} PARENT_SCOPE)
endfunction()

# lockstep_game_flags(<target>): for any target that holds game code.
function(lockstep_game_flags target)
  lockstep_float_flags(flags)
  target_compile_options(${target} PRIVATE ${flags})
  # gcc does not align the stack for AVX on Windows, and an aligned move would crash.
  if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  # Linking with -ffast-math adds start-up code that changes the floating-point mode.
  target_link_options(${target} PRIVATE -fno-fast-math)
endfunction()

# lockstep_add_game(<target> <source>...): builds a module that `--game` loads, <target>.so or on
# Windows <target>.dll. For WebAssembly it builds <target>.wasm, which holds the engine too.
function(lockstep_add_game target)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "wasm32")
    add_executable(${target} ${ARGN})
    target_link_libraries(${target} PRIVATE Lockstep::wasm)
    # It goes where a module would.
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "$<TARGET_PROPERTY:${target},LIBRARY_OUTPUT_DIRECTORY>")
  else()
    add_library(${target} MODULE ${ARGN})
  endif()
  if(MINGW)
    target_link_options(${target} PRIVATE -static) # The module needs none of MinGW's own DLLs.
  endif()
  target_link_libraries(${target} PRIVATE Lockstep::game)
  # Descriptors leave out the members that they do not need, which g++ takes for an oversight.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
  # A desync's trace says how the module was compiled. Only ELF files have a place for that.
  target_compile_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:-frecord-gcc-switches>)
  set_target_properties(${target} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  lockstep_game_flags(${target})
endfunction()
