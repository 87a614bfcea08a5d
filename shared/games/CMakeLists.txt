# lockstep_bundle(<target> <folder>...): links each folder's game into the target, with the folder's
# name as its LS_GAME_ID, and lists them for bundled.c. A subfolder `data` is its default data.
function(lockstep_bundle target)
  foreach(folder IN LISTS ARGN)
    get_filename_component(id "${folder}" NAME)
    list(APPEND ids ${id})
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c")
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS
      "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:LS_GAME_ID=${id}>")
    if(IS_DIRECTORY "${folder}/data")
      lockstep_default_data("${folder}/data" "${CMAKE_CURRENT_BINARY_DIR}/${id}_data")
      set_source_files_properties(${sources} PROPERTIES
        INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/${id}_data")
    endif()
  endforeach()
  list(JOIN ids "," ids)
  target_compile_definitions(${target} PRIVATE LS_BUNDLED_IDS=${ids})
endfunction()

# Each folder is a game, or a retired rules version of one. It is also the module games/<folder>.so.
file(GLOB folders CONFIGURE_DEPENDS */*.c)
list(TRANSFORM folders REPLACE "/[^/]+$" "")
list(REMOVE_DUPLICATES folders)
lockstep_part(m)
lockstep_bundle(ls_games ${folders})
set_target_properties(ls_games PROPERTIES FOLDERS "${folders}")

foreach(folder IN LISTS folders)
  get_filename_component(game "${folder}" NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${game}/*.c)
  lockstep_add_game(game_${game} ${sources})
  lockstep_strict(game_${game})
  set_target_properties(game_${game} PROPERTIES
    OUTPUT_NAME ${game} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/games")
endforeach()
