lockstep_test(transport SOURCES ends.c LIBRARIES ls_transport)
lockstep_test(udp SOURCES ends.c LIBRARIES ls_transport)
