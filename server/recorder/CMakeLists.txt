lockstep_part(ls_replay)
lockstep_server_only(resume.c retention.c)
