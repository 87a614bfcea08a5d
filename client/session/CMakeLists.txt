lockstep_part(ls_message ls_state_mirror PkgConfig::zstd)

# The half that runs the game is a library of its own, so that a thin client needs no engine.
get_target_property(sources ls_session SOURCES)
list(FILTER sources EXCLUDE REGEX "/simulation\\.c$")
set_target_properties(ls_session PROPERTIES SOURCES "${sources}")

add_library(ls_simulation STATIC simulation.c)
target_link_libraries(ls_simulation PUBLIC ls_session ls_sim PkgConfig::zstd)
lockstep_strict(ls_simulation)
