lockstep_python_test(new)
if(LOCKSTEP_INSTALL)
  foreach(name guide map_guide package fetch_content options)
    lockstep_python_test(${name} LABELS toolchain)
  endforeach()
endif()

# The template is built here too, so that the lint and the sanitizers see it.
set(template "${PROJECT_SOURCE_DIR}/server/cli/template")
lockstep_add_game(template_game "${template}/game.c")
lockstep_strict(template_game)
add_executable(test_template "${template}/game_test.c")
target_link_libraries(test_template PRIVATE Lockstep::engine)
add_test(NAME template COMMAND test_template $<TARGET_FILE:template_game>)
