cmake_minimum_required(VERSION 3.21)
project(Lockstep VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "A networked deterministic lockstep server")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(LOCKSTEP_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_INSTALL "Make the install rules and the package" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings in the source as errors" OFF)
option(LOCKSTEP_HTTP "Serve HTTP and WebSocket, with libwebsockets" ON)
option(LOCKSTEP_TERMINAL "Build the terminal client, with ncurses" ON)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/LockstepGame.cmake)
include(cmake/Parts.cmake)

lockstep_add_folders(shared/* protocol/* server/* client/*)
include(cmake/Package.cmake)

if(LOCKSTEP_BUILD_TESTS)
  enable_language(CXX) # The public headers are tested as C++ too.
  enable_testing()
  add_subdirectory(tests)
endif()
