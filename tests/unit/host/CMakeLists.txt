if(NOT LOCKSTEP_SERVER)
  return()
endif()

lockstep_test(log LIBRARIES ls_log LABELS threads)
