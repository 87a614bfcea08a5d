if(NOT LOCKSTEP_HTTP)
  return()
endif()

set(example "${PROJECT_SOURCE_DIR}/examples/backend")
lockstep_add_game(tug "${example}/tug.c")
lockstep_strict(tug)
lockstep_dependency(websockets libwebsockets)
lockstep_dependency(curl libcurl)
add_executable(example_backend "${example}/backend.c")
target_link_libraries(example_backend PRIVATE
  PkgConfig::jansson PkgConfig::curl PkgConfig::sodium PkgConfig::websockets)
lockstep_strict(example_backend)
lockstep_python_test(accounts)
