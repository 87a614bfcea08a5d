lockstep_part(ls_schema PkgConfig::csv)
