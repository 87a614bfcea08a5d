lockstep_part(ls_sim ls_message ls_stream ls_secure PkgConfig::zstd)
