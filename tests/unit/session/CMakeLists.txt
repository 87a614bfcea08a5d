# It links no engine, which shows that a thin client needs none.
lockstep_test(session LIBRARIES ls_session)
