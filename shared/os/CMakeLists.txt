lockstep_part(ls_base Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_link_libraries(ls_os PUBLIC ws2_32)
endif()
