pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# lockstep_test(<name> [SOURCES <file>...] [LIBRARIES <target>...] [LABELS <label>...])
# The cmocka program test_<name>, from <name>_test.c. TSan runs those labelled `threads`.
function(lockstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${name}_test.c ${arg_SOURCES})
  target_include_directories(test_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} ls_base PkgConfig::cmocka)
  lockstep_game_flags(test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 300)
endfunction()

# Each folder of tests, at either depth, lists its own.
lockstep_add_folders(* unit/* e2e/*)
