lockstep_part(ls_recording ls_desync ls_flags ls_games PkgConfig::jansson PkgConfig::zstd)
lockstep_server_only(desync_child.c outline.c scout.c served_recording.c)
# What local play takes into the client library, which holds no bundled game.
lockstep_split_part(replayer SOURCES replayer.c checkpoints.c recording_file.c
                    LIBRARIES ls_recording ls_sim ls_os)

# A trace says how the program that wrote it was built.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set_source_files_properties(trace_build.c PROPERTIES COMPILE_DEFINITIONS
  "LS_BUILD_FLAGS=\"${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}\"")
