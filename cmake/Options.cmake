# What to build. Each option needs the one above it, and a platform turns off what it cannot have.
include(CMakeDependentOption)
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" wasm32 LOCKSTEP_WASM)
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux LOCKSTEP_LINUX)

# The subfolders of shared/os that this system takes. `generic` does without what only Linux has.
if(LOCKSTEP_WASM)
  set(LOCKSTEP_SYSTEM_FOLDERS wasm)
elseif(WIN32)
  set(LOCKSTEP_SYSTEM_FOLDERS windows generic)
elseif(APPLE)
  set(LOCKSTEP_SYSTEM_FOLDERS macos posix generic)
else()
  set(LOCKSTEP_SYSTEM_FOLDERS linux posix)
endif()
if(NOT LOCKSTEP_WASM)
  list(APPEND LOCKSTEP_SYSTEM_FOLDERS sockets)
endif()

cmake_dependent_option(LOCKSTEP_CLIENT "Build the client library" ON "NOT LOCKSTEP_WASM" OFF)
cmake_dependent_option(LOCKSTEP_PROGRAMS "Build lockstep and lockstep-client" ON LOCKSTEP_CLIENT OFF)
cmake_dependent_option(LOCKSTEP_SERVER "Build lockstep serve and replay, with libuv and inih" ON
                       "LOCKSTEP_PROGRAMS;LOCKSTEP_LINUX" OFF)
cmake_dependent_option(LOCKSTEP_HTTP "HTTP, WebSocket and the webhook, with libwebsockets and libcurl" ON
                       LOCKSTEP_SERVER OFF)
cmake_dependent_option(LOCKSTEP_TERMINAL "Build the terminal client, with ncurses" ON
                       "LOCKSTEP_PROGRAMS;LOCKSTEP_LINUX" OFF)

set(LOCKSTEP_GODOT_HEADERS "" CACHE PATH
    "A folder that holds gdextension_interface.h, for the target lockstep_godot")
if(DEFINED ENV{LOCKSTEP_GODOT_HEADERS})
  set(LOCKSTEP_GODOT_HEADERS "$ENV{LOCKSTEP_GODOT_HEADERS}" CACHE PATH "" FORCE)
endif()

option(LOCKSTEP_INSTALL "Make the install rules and the package" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings in the source as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(tests AUTO)
else()
  set(tests OFF)
endif()
set(LOCKSTEP_BUILD_TESTS ${tests} CACHE STRING
    "Build the tests: ON, OFF, or AUTO to skip them if they lack something")
set_property(CACHE LOCKSTEP_BUILD_TESTS PROPERTY STRINGS AUTO ON OFF)

# The folders that these options take in. A name may be a pattern.
set(LOCKSTEP_FOLDERS shared/*)
if(LOCKSTEP_CLIENT)
  list(APPEND LOCKSTEP_FOLDERS protocol/* client/session client/prediction client/connection client/local
       server/room server/recorder server/replay)
elseif(LOCKSTEP_WASM) # Wasm.cmake adds what it can use of the other parts.
  file(GLOB LOCKSTEP_FOLDERS CONFIGURE_DEPENDS shared/*)
  list(FILTER LOCKSTEP_FOLDERS EXCLUDE REGEX "/(os|flags)$")
  list(APPEND LOCKSTEP_FOLDERS protocol/message protocol/recording protocol/state_* client/session client/prediction)
endif()
if(LOCKSTEP_PROGRAMS)
  list(APPEND LOCKSTEP_FOLDERS server/check server/prediction_replay server/cli client/*)
endif()
if(LOCKSTEP_SERVER)
  list(APPEND LOCKSTEP_FOLDERS server/*)
endif()
