lockstep_part(ls_room ls_simulation ls_prediction ls_replay m)
