lockstep_bench(download download.c LIBRARIES netsim)
