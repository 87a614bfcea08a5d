lockstep_part(ls_session ls_simulation ls_prediction ls_desync ls_state_sender ls_transport ls_secure ls_os m)
target_include_directories(ls_connection PUBLIC "${PROJECT_SOURCE_DIR}/client/include")

# What a client in this tree links: the public header and its implementation.
add_library(lockstep_client INTERFACE)
target_link_libraries(lockstep_client INTERFACE ls_connection)
