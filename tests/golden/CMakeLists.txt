add_custom_target(golden_medleys) # For the matrix.
if(LOCKSTEP_SANITIZER STREQUAL "thread")
  return()
endif()

add_executable(golden_keeper keeper.c)
target_link_libraries(golden_keeper PRIVATE Lockstep::engine)
add_executable(golden_messages messages.c)
target_link_libraries(golden_messages PRIVATE ls_message)
# A freeze copies it. This target is for the lint.
add_executable(golden_kit_results EXCLUDE_FROM_ALL kit_results.c)
target_link_libraries(golden_kit_results PRIVATE Lockstep::game)

# All that a freeze and these tests need.
add_custom_target(golden)
add_dependencies(golden lockstep golden_keeper golden_messages golden_later_lockstep game_armies
                 depot_altered)
if(LOCKSTEP_SERVER)
  add_executable(golden_conversation conversation.c)
  target_link_libraries(golden_conversation PRIVATE ls_room ls_simulation ls_prediction ls_os)
  add_dependencies(golden golden_conversation lockstep-client)
endif()

# Each release's games and programs go to golden/<release>/then, compiled against its own headers
# as if they had been kept as binaries, and to golden/<release>/now, compiled against today's.
function(build_frozen release when)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/${release}")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/golden/${release}/${when}")
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/games/*.c" "${folder}/programs/*.c")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    set(target golden_${release}_${when}_${name})
    if(IS_DIRECTORY "${folder}/games/${name}")
      lockstep_add_game(${target} "${source}" DATA "${folder}/games/${name}")
    elseif(source MATCHES "/games/[^/]+$")
      lockstep_add_game(${target} "${source}")
    else()
      add_executable(${target} "${source}")
      target_link_libraries(${target} PRIVATE Lockstep::engine Lockstep::client)
      lockstep_game_flags(${target})
    endif()
    add_dependencies(golden ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(${target} PRIVATE "${folder}/games")
    if(when STREQUAL "then")
      target_include_directories(${target} BEFORE PRIVATE "${folder}/include")
    endif()
  endforeach()
endfunction()

file(GLOB releases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" [0-9]*)
foreach(release IN LISTS releases)
  build_frozen(${release} then)
  build_frozen(${release} now)
  add_dependencies(golden_medleys golden_${release}_then_medley)
endforeach()

# `lockstep` as a later release might be: today's arena is retired, a changed one has its place, and
# every version number is one higher.
set(games "${PROJECT_SOURCE_DIR}/shared/games")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${games}/arena" "${games}/arena/*.[ch]")
foreach(name IN LISTS sources)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${games}/arena/${name}")
  file(READ "${games}/arena/${name}" text)
  string(REPLACE arena_ arena_retired_ retired "${text}")
  string(REGEX REPLACE "rules_version = [0-9]+" "rules_version = 1000" changed "${text}")
  string(REPLACE "SHIP_HP = " "SHIP_HP = 1 + " changed "${changed}")
  file(CONFIGURE OUTPUT arena_retired/${name} CONTENT "${retired}" @ONLY)
  file(CONFIGURE OUTPUT arena/${name} CONTENT "${changed}" @ONLY)
endforeach()
get_target_property(folders ls_games FOLDERS)
list(REMOVE_ITEM folders "${games}/arena")
# These files check versions. Their objects take the place of those in the libraries.
set(checks shared/os/module.c shared/schema/gather.c shared/schema/schema_bytes.c
    shared/snapshot/snapshot.c protocol/message/decode.c protocol/recording/header_reader.c
    server/replay/replayer.c server/replay/trace.c)
if(LOCKSTEP_SERVER)
  list(APPEND checks server/host/connections.c server/room/admission.c server/room_process/plan.c)
endif()
list(TRANSFORM checks PREPEND "${PROJECT_SOURCE_DIR}/")
set_source_files_properties(${checks} PROPERTIES
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/later_versions.h")
add_executable(golden_later_lockstep $<TARGET_OBJECTS:lockstep> "${games}/bundled.c" ${checks})
lockstep_bundle(golden_later_lockstep "${CMAKE_CURRENT_BINARY_DIR}/arena"
                "${CMAKE_CURRENT_BINARY_DIR}/arena_retired" ${folders})
target_link_libraries(golden_later_lockstep PRIVATE $<TARGET_PROPERTY:lockstep,LINK_LIBRARIES>)
lockstep_game_flags(golden_later_lockstep)

lockstep_python_test(golden_files)
lockstep_python_test(golden_hosting)
lockstep_python_test(golden_interface LABELS toolchain)
find_program(LOCKSTEP_NODE node)
if(LOCKSTEP_NODE)
  lockstep_python_test(golden_web LABELS browser)
endif()
