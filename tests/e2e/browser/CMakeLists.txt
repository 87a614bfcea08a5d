find_program(LOCKSTEP_NODE node)
if(NOT LOCKSTEP_NODE OR NOT LOCKSTEP_HTTP OR CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(name areas bindings client controls joining labels library page phone result sight viewer)
  add_test(NAME browser_${name}
           COMMAND "${LOCKSTEP_NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js")
  set_tests_properties(browser_${name} PROPERTIES
    LABELS browser ENVIRONMENT "LOCKSTEP_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 600)
endforeach()
