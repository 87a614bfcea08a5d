file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(lockstep ${sources})
target_link_libraries(lockstep PRIVATE
  $<TARGET_NAME_IF_EXISTS:ls_host> $<TARGET_NAME_IF_EXISTS:ls_room> ls_replay ls_stream ls_games)
lockstep_strict(lockstep)
