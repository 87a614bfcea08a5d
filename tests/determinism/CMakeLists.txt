lockstep_test(model LIBRARIES engine_trial LABELS threads)
lockstep_test(known_desyncs LIBRARIES engine_trial LABELS threads)
lockstep_test(random_schedule LIBRARIES engine_trial LABELS threads)
lockstep_test(hash_coverage LIBRARIES engine_trial)

# The negative control: the same test, on an engine that does not sort commands, must fail for
# that reason.
add_executable(test_model_unsorted model_test.c unsorted_commands.c)
target_link_libraries(test_model_unsorted PRIVATE engine_trial)
target_link_options(test_model_unsorted PRIVATE "LINKER:--wrap=ls_sort_segments")
add_test(NAME model_fails_without_sorting COMMAND test_model_unsorted)
set_tests_properties(model_fails_without_sorting PROPERTIES
  PASS_REGULAR_EXPRESSION "the order of jobs changed the hash" TIMEOUT 300)
