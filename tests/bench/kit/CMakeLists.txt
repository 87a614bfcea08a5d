lockstep_bench(kit main.c circles.c LIBRARIES ls_sim)
