# Builds against the installed package. To play:
#
#     cmake -B build && cmake --build build
#     build/cards_embedder build/cards.so
#     lockstep serve --game build/cards.so
#     build/cards_client 127.0.0.1 ada & build/cards_client 127.0.0.1 bob
cmake_minimum_required(VERSION 3.21)
project(cards LANGUAGES C)

find_package(Lockstep REQUIRED)

lockstep_add_game(cards cards.c)

add_executable(cards_embedder embedder.c)
target_link_libraries(cards_embedder PRIVATE Lockstep::engine)

add_executable(cards_client client.c)
target_link_libraries(cards_client PRIVATE Lockstep::client)
