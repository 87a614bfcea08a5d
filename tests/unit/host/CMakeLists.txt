if(NOT LOCKSTEP_SERVER)
  return()
endif()

lockstep_test(scheduler LIBRARIES ls_host LABELS threads)
lockstep_test(log LIBRARIES ls_log LABELS threads)
