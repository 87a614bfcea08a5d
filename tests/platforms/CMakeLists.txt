add_executable(hooked_client hooked_client.c)
target_include_directories(hooked_client PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(hooked_client PRIVATE Lockstep::engine Lockstep::client
                      $<$<PLATFORM_ID:Windows>:ws2_32>)
lockstep_python_test(embedding)

add_executable(local_player local_player.c)
target_link_libraries(local_player PRIVATE Lockstep::engine Lockstep::client)
lockstep_python_test(local_play)

# These run the Windows build under Wine. They take the Linux programs from the build that
# LOCKSTEP_BUILD names, or else from build/release.
if(CROSS_TARGET STREQUAL "windows")
  foreach(name embedding local_play windows_commands windows_network windows_zip)
    add_test(NAME ${name} COMMAND "${LOCKSTEP_PYTHON}" -B -m unittest -v ${name}_test
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support;LOCKSTEP_WINDOWS_BUILD=${PROJECT_BINARY_DIR}")
  endforeach()
endif()
