lockstep_part(ls_os)
