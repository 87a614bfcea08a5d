file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(lockstep-client ${sources})
target_link_libraries(lockstep-client PRIVATE ls_connection ls_games)
lockstep_strict(lockstep-client)
