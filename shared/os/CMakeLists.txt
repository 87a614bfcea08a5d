lockstep_part(ls_base Threads::Threads ${CMAKE_DL_LIBS})
