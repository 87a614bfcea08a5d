lockstep_part(ls_room ls_recorder ls_log ls_message ls_os PkgConfig::jansson)
