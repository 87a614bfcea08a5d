if(NOT LOCKSTEP_SERVER)
  return()
endif()

lockstep_test(log LIBRARIES ls_log LABELS threads)
lockstep_test(result_ids LIBRARIES ls_host LABELS threads)
lockstep_test(room_message LIBRARIES ls_room_process)
lockstep_test(room_task LIBRARIES ls_room_task)
