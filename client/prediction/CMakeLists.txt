lockstep_part(ls_session ls_sim m)
