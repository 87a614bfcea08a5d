# find_package(Lockstep) gives lockstep_add_game(), lockstep_add_wasm() and these targets:
#   Lockstep::game                                  the headers alone
#   Lockstep::engine, Lockstep::client              the libraries behind world.h and client.h
#   Lockstep::engine_static, ::client_static        the same, static; in an installed tree only
#   Lockstep::lockstep, Lockstep::lockstep-client   the programs
#   Lockstep::wasm                                  for WebAssembly, in place of all but the first
include("${CMAKE_CURRENT_LIST_DIR}/LockstepTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LockstepGame.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LockstepPage.cmake")
