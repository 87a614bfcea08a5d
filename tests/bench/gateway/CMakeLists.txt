lockstep_bench(gateway gateway.c LIBRARIES ls_transport)
