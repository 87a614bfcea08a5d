lockstep_part(ls_ecs ls_spatial ls_snapshot ls_data_file Threads::Threads)
