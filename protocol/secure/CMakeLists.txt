lockstep_part(ls_schema PkgConfig::sodium PkgConfig::jansson)
