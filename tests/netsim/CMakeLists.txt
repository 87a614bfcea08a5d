add_library(netsim STATIC checks.c netsim.c network.c patrol.c)
target_include_directories(netsim PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(netsim PUBLIC ls_room ls_simulation ls_recorder)
lockstep_game_flags(netsim)

foreach(name field_cases room seeds simulating timeline timing)
  lockstep_test(${name} LIBRARIES netsim)
endforeach()
add_dependencies(test_simulating slow_job)
