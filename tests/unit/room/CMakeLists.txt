if(TARGET ls_room)
  lockstep_test(room_accounts LIBRARIES ls_room)
endif()
