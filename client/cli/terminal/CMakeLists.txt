lockstep_dependency(ncurses ncursesw)
lockstep_part(ls_base ls_os lockstep_client PkgConfig::ncurses m)
