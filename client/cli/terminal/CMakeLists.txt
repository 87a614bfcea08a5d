pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET GLOBAL ncursesw)
lockstep_part(ls_base ls_os lockstep_client PkgConfig::ncurses m)
