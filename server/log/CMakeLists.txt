lockstep_part(ls_os PkgConfig::jansson)
