# The server's traffic is read from its /metrics.
if(LOCKSTEP_HTTP)
  lockstep_bench(hosting hosting.c bare_enet.c light_bots.c
                 LIBRARIES lockstep_client ls_message ls_secure ls_state_sender ls_state_mirror ls_transport PkgConfig::enet)
  target_compile_definitions(bench_hosting PRIVATE
    SERVER="$<TARGET_FILE:lockstep>" CLIENT="$<TARGET_FILE:lockstep-client>")
  add_dependencies(bench_hosting lockstep lockstep-client)
endif()
