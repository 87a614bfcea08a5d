cmake_minimum_required(VERSION 3.21)
project(Lockstep VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "A networked deterministic lockstep server")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/LockstepGame.cmake)
include(cmake/Parts.cmake)

lockstep_add_folders(${LOCKSTEP_FOLDERS})
include(cmake/Libraries.cmake)
if(LOCKSTEP_INSTALL)
  include(cmake/Package.cmake)
endif()

if(LOCKSTEP_BUILD_TESTS)
  lockstep_tests_lack(lacking)
  if(NOT lacking)
    enable_language(CXX) # The public headers are tested as C++ too.
    enable_testing()
    add_subdirectory(tests)
  elseif(LOCKSTEP_BUILD_TESTS STREQUAL "AUTO")
    message(STATUS "Skipped the tests, which need: ${lacking}")
  else()
    message(FATAL_ERROR "LOCKSTEP_BUILD_TESTS is on, but the tests need: ${lacking}")
  endif()
endif()
