lockstep_part(ls_base PkgConfig::msgpack)
