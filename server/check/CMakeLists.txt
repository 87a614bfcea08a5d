lockstep_part(ls_replay ${CMAKE_DL_LIBS})
