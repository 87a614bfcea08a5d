add_library(engine_trial STATIC trial.c)
target_include_directories(engine_trial PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(engine_trial PUBLIC ls_sim ls_os PkgConfig::cmocka)
target_compile_definitions(engine_trial PRIVATE
  THREADED_WAYS_ONLY=$<STREQUAL:${LOCKSTEP_SANITIZER},thread>)

foreach(name IN ITEMS aggregation best_effort commands game_log inputs jobs queries schedule seats
                      spatial stored_values traits)
  lockstep_test(${name} LIBRARIES engine_trial LABELS threads)
endforeach()
foreach(name IN ITEMS allocation embedder_edges game_edges limits misuse schedule_refusals turns
                      world_access)
  lockstep_test(${name} LIBRARIES engine_trial)
endforeach()

add_dependencies(test_best_effort slow_job)
foreach(function IN ITEMS malloc calloc realloc aligned_alloc posix_memalign)
  target_link_options(test_allocation PRIVATE "LINKER:--wrap=${function}")
endforeach()
