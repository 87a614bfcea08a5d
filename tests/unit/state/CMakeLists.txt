add_library(stream_fixtures STATIC market.c link.c)
target_include_directories(stream_fixtures PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(stream_fixtures PUBLIC ls_state_sender ls_state_mirror ls_sim ls_base PkgConfig::cmocka)
lockstep_game_flags(stream_fixtures)

foreach(name stream_codes stream_views stream_mirror stream_network)
  lockstep_test(${name} LIBRARIES stream_fixtures)
endforeach()

lockstep_test(stream_capture LIBRARIES stream_fixtures ls_os LABELS threads)
lockstep_test(view_world LIBRARIES stream_fixtures engine_trial ls_secure)

# Writes what the C mirror makes of a bad network, for the other decoders to match.
add_executable(stream_transcript transcript.c)
target_link_libraries(stream_transcript PRIVATE stream_fixtures)
lockstep_game_flags(stream_transcript)

find_program(LOCKSTEP_NODE node)
if(LOCKSTEP_NODE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME stream_javascript COMMAND "${LOCKSTEP_NODE}"
           "${CMAKE_CURRENT_SOURCE_DIR}/mirror.test.js" $<TARGET_FILE:stream_transcript>)
  set_tests_properties(stream_javascript PROPERTIES LABELS browser TIMEOUT 300)
endif()
