cmake_minimum_required(VERSION 3.21)
project(GAME_NAME LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(Lockstep REQUIRED)

lockstep_add_game(game game.c)
set_target_properties(game PROPERTIES OUTPUT_NAME GAME_NAME)
target_compile_options(game PRIVATE -Wall -Wextra -Wconversion)
# The first error names the mistake. These leave out those that follow from it, and the macros' insides.
target_compile_options(game PRIVATE
  $<$<C_COMPILER_ID:GNU>:-Wfatal-errors -ftrack-macro-expansion=0>
  $<$<C_COMPILER_ID:Clang,AppleClang>:-Wfatal-errors -fmacro-backtrace-limit=1>)
lockstep_add_sanitized_game(game) # `lockstep check` plays this build too.

if(NOT TARGET Lockstep::engine) # A WebAssembly build makes only the game.
  return()
endif()

# The page predicts with GAME_NAME.wasm, which this builds where the toolchain is installed.
lockstep_add_wasm(game)

enable_testing()
add_executable(game_test game_test.c)
target_link_libraries(game_test PRIVATE Lockstep::engine)
add_test(NAME rules COMMAND game_test $<TARGET_FILE:game>)
add_test(NAME determinism COMMAND Lockstep::lockstep check --game $<TARGET_FILE:game>)

add_executable(view_test view_test.c)
target_link_libraries(view_test PRIVATE Lockstep::client Lockstep::engine)
add_test(NAME views COMMAND view_test $<TARGET_FILE:game>)

if(WIN32) # Windows looks for a DLL beside the program.
  add_custom_command(TARGET game_test POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:Lockstep::engine> $<TARGET_FILE:Lockstep::client>
            $<TARGET_FILE_DIR:game_test>
    VERBATIM)
endif()
