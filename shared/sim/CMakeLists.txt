lockstep_part(ls_ecs ls_math Threads::Threads)
