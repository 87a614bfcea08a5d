lockstep_part(ls_base ls_schema PkgConfig::msgpack)
