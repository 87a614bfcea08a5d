lockstep_test(fixed LIBRARIES m)
