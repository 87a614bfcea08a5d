lockstep_part(ls_base ls_os PkgConfig::enet)
