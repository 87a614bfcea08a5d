lockstep_part(ls_base)
