foreach(name snapshot diff)
  lockstep_test(${name} LIBRARIES ls_sim)
endforeach()
lockstep_test(disputes LIBRARIES ls_recorder)
