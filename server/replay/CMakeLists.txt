lockstep_part(ls_recording ls_sim ls_schema ls_os ls_base PkgConfig::jansson)
