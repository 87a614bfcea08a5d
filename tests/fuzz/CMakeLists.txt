if(NOT LOCKSTEP_LINUX) # The harnesses use memfd_create, fork and glob.
  return()
endif()

add_library(fuzz_targets OBJECT data_file.c desync.c inputs.c matches.c medley.c messages.c
            recording.c sampler.c script.c secure.c stream.c worlds.c)
target_link_libraries(fuzz_targets PUBLIC ls_room ls_simulation ls_prediction ls_recorder ls_games
                      ls_secure)
target_link_options(fuzz_targets INTERFACE LINKER:--wrap=ls_check_header) # See stream.c.
set_target_properties(fuzz_targets PROPERTIES EXCLUDE_FROM_ALL ON)
lockstep_game_flags(fuzz_targets)
lockstep_default_data(../games/depot/data "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(fuzz_targets PRIVATE .. "${CMAKE_CURRENT_BINARY_DIR}")

if(LOCKSTEP_HTTP) # The targets that need the server. They say why they wrap these functions.
  set(cli config.c game_flags.c hosting.c output.c serve_flags.c)
  list(TRANSFORM cli PREPEND "${PROJECT_SOURCE_DIR}/server/cli/")
  target_sources(fuzz_targets PRIVATE agones.c children.c config.c front.c http.c ${cli})
  target_compile_definitions(fuzz_targets PRIVATE FUZZ_SERVER)
  target_link_libraries(fuzz_targets PUBLIC ls_host PkgConfig::inih PkgConfig::websockets)
  target_link_options(fuzz_targets INTERFACE
                      LINKER:--wrap=ls_http_open,--wrap=ls_command_failed,--wrap=getpwnam
                      LINKER:--wrap=ls_sidecar_call,--wrap=ls_periodic_task_start)
endif()

if(NOT CMAKE_CROSSCOMPILING) # An emulator ignores the cap on memory.
  lockstep_test(sizes LIBRARIES fuzz_targets)
endif()
lockstep_test(parsers LIBRARIES fuzz_targets)
target_compile_definitions(test_parsers PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz libfuzzer.c)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
