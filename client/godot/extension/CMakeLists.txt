# The Godot addon's native library, which holds the client library and exports none of it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(lockstep_godot SHARED EXCLUDE_FROM_ALL ${sources})
target_include_directories(lockstep_godot SYSTEM PRIVATE "${LOCKSTEP_GODOT_HEADERS}")
target_link_libraries(lockstep_godot PRIVATE ls_local ls_base)
lockstep_strict(lockstep_godot)
set_target_properties(lockstep_godot PROPERTIES OUTPUT_NAME lockstep-godot PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/godot"
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/godot")
export_only(lockstep_godot "${CMAKE_CURRENT_SOURCE_DIR}/extension.h")
