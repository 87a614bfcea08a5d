if(NOT LOCKSTEP_WASM)
  return()
endif()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/games")
set(games depot)
lockstep_add_game(depot ../games/depot/depot.c DATA ../games/depot/data)
foreach(source draws/draws marbles/marbles scouts/scouts slow_job/slow_job zoo/fused zoo/plain_char)
  get_filename_component(game ${source} NAME)
  lockstep_add_game(${game} ../games/${source}.c)
  list(APPEND games ${game})
endforeach()
lockstep_add_game(trap trap.c)

# The matrix verifies each release's recordings with that release's source of this game.
add_custom_target(matrix_games)
add_dependencies(matrix_games game_arena game_armies game_life game_skirmish ${games})
file(GLOB releases CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/tests/golden" ../golden/[0-9]*)
foreach(release IN LISTS releases)
  lockstep_add_game(medley_${release} ../golden/${release}/games/medley.c)
  set_target_properties(medley_${release} PROPERTIES
    OUTPUT_NAME medley LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/golden/${release}/then")
  add_dependencies(matrix_games medley_${release})
endforeach()

# They take `lockstep` from the native build that LOCKSTEP_BUILD names, or else from build/release.
foreach(name engine client local package page)
  add_test(NAME wasm_${name} COMMAND node "${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(wasm_${name} PROPERTIES
    ENVIRONMENT "LOCKSTEP_WASM_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 600)
endforeach()
