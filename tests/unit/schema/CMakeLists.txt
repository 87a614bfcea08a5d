foreach(name descriptors values json input_list)
  lockstep_test(${name} LIBRARIES ls_schema)
endforeach()
