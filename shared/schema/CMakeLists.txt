lockstep_part(ls_base PkgConfig::jansson)
