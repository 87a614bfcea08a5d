add_executable(predict predict.c)
target_include_directories(predict PRIVATE "${PROJECT_SOURCE_DIR}/shared/games")
target_link_libraries(predict PRIVATE lockstep_client ls_games)
lockstep_strict(predict)
