lockstep_part(ls_sim ls_recording ls_message ls_state_sender ls_secure PkgConfig::zstd)
