lockstep_part(ls_schema)
