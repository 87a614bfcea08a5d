lockstep_add_game(sabotage sabotage.c)
target_link_libraries(sabotage PRIVATE ls_games ls_schema)
