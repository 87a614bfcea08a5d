lockstep_python_test(scripts LABELS toolchain)
