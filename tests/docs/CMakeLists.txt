lockstep_python_test(docs)
