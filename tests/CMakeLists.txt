lockstep_dependency(cmocka cmocka)

# A first run has no timings to order by, and would leave a core idle while these finish.
set(LOCKSTEP_LONG_TESTS armies_workers browser_joining browser_page options recovery seeds)

# Follows add_test(). CMake lets tests in two folders share a name, and ctest then cannot run one
# without the other.
function(lockstep_register_test name)
  get_property(names GLOBAL PROPERTY LOCKSTEP_TEST_NAMES)
  if(name IN_LIST names)
    message(FATAL_ERROR "Two tests are named ${name}")
  endif()
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_TEST_NAMES ${name})
  if(name IN_LIST LOCKSTEP_LONG_TESTS)
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()

# lockstep_test(<name> [SOURCES <file>...] [LIBRARIES <target>...] [LABELS <label>...])
# The cmocka program test_<name>, from <name>_test.c. TSan runs those labelled `threads`.
function(lockstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${name}_test.c ${arg_SOURCES})
  target_include_directories(test_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} ls_base PkgConfig::cmocka)
  lockstep_game_flags(test_${name})
  # A test that is missing from the list in main would never run.
  target_compile_options(test_${name} PRIVATE -Werror=unused-function)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 600)
  lockstep_register_test(${name})
  if(LOCKSTEP_SANITIZER STREQUAL "thread" AND NOT "threads" IN_LIST arg_LABELS)
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

string(REGEX MATCH "-fsanitize=(address|thread)" _ "${CMAKE_C_FLAGS}")
set(LOCKSTEP_SANITIZER "${CMAKE_MATCH_1}")

# lockstep_python_test(<name> [LABELS <label>...] [ENVIRONMENT <key=value>...])
# The unittest file <name>_test.py, which may import support/harness.py. Sanitized builds leave
# out the labels `toolchain`, for a test that runs compilers, and `browser`. They all need the server.
function(lockstep_python_test name)
  if(NOT LOCKSTEP_SERVER)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS;ENVIRONMENT")
  add_test(NAME ${name} COMMAND "${LOCKSTEP_PYTHON}" -B -m unittest -v ${name}_test
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  list(APPEND arg_ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support"
       "LOCKSTEP_BUILD=${PROJECT_BINARY_DIR}" "LOCKSTEP_SANITIZER=${LOCKSTEP_SANITIZER}")
  set_tests_properties(${name} PROPERTIES
    LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}" TIMEOUT 600)
  lockstep_register_test(${name})
endfunction()

# Where lockstep_add_game() puts the test games.
set(LOCKSTEP_TEST_GAMES "${PROJECT_BINARY_DIR}/games")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${LOCKSTEP_TEST_GAMES}")
add_compile_definitions(TEST_GAMES="${LOCKSTEP_TEST_GAMES}"
                        MODULE_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")

# lockstep_bench(<name> <source>... [LIBRARIES <target>...])
# The program bench_<name>, which only the target `benchmarks` builds and `./dev bench` runs.
add_custom_target(benchmarks)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/benchmarks.txt"
     CONTENT "$<JOIN:$<TARGET_PROPERTY:benchmarks,NAMES>,\n>\n")
function(lockstep_bench name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(bench_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(bench_${name} PRIVATE ${arg_LIBRARIES} bench_support)
  lockstep_game_flags(bench_${name})
  add_dependencies(benchmarks bench_${name})
  set_property(TARGET benchmarks APPEND PROPERTY NAMES ${name})
endfunction()

# Each folder of tests, at either depth, lists its own.
lockstep_add_folders(* unit/* games/*)
if(LOCKSTEP_SERVER)
  lockstep_add_folders(e2e/* bench/*)
endif()

# What tests/matrix plays, so that a build for another CPU can leave out the rest.
add_custom_target(matrix_games)
add_dependencies(matrix_games draws fused fused_unsafe marbles plain_char plain_long slow_job golden_medleys)
