lockstep_part(m)

# Each game is linked in under its own LS_GAME_ID, and is also the module games/<name>.so.
foreach(game arena armies life)
  file(GLOB sources CONFIGURE_DEPENDS ${game}/*.c)
  target_sources(ls_games PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,STATIC_LIBRARY>:LS_GAME_ID=${game}>")

  lockstep_add_game(game_${game} ${sources})
  lockstep_strict(game_${game})
  set_target_properties(game_${game} PROPERTIES
    OUTPUT_NAME ${game} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/games")
endforeach()
