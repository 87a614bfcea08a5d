# The example asks for the installed package. This build has the same targets already, so an empty
# package answers it, and the example's own CMakeLists.txt is what gets tested.
set(Lockstep_DIR "${CMAKE_CURRENT_BINARY_DIR}/package")
file(CONFIGURE OUTPUT "${Lockstep_DIR}/LockstepConfig.cmake" CONTENT "")
add_subdirectory("${PROJECT_SOURCE_DIR}/examples/cards" example)
foreach(target cards cards_embedder cards_client)
  lockstep_strict(${target})
endforeach()
lockstep_python_test(cards)
