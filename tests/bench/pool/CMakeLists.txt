lockstep_bench(pool pool.c)
