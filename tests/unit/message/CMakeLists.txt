lockstep_test(message LIBRARIES ls_message)
