lockstep_part(ls_base PkgConfig::sodium PkgConfig::jansson)
