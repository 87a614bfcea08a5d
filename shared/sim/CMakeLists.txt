lockstep_part(ls_ecs ls_spatial ls_snapshot Threads::Threads)
