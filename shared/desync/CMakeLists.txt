lockstep_part(ls_sim)
