lockstep_part(ls_schema ls_base)
