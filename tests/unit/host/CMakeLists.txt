lockstep_test(runner LIBRARIES ls_host LABELS threads)
lockstep_test(journal LIBRARIES ls_host LABELS threads)
