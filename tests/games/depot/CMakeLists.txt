lockstep_add_game(depot depot.c DATA data)
# A build that diverges at tick 5, where the data has a bonus.
lockstep_add_game(depot_altered depot.c DATA data)
target_compile_definitions(depot_altered PRIVATE DEPOT_ALTERED)
