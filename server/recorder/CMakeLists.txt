lockstep_part(ls_replay)
