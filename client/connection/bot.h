// A player who sends seeded random inputs, drawn from the schema's ranges.
#ifndef LS_CONNECTION_BOT_H
#define LS_CONNECTION_BOT_H

#include "connection/bot_camera.h"

typedef struct ls_bot {
    uint64_t random;
    bool seated;          // It has had a seat.
    ls_bot_camera camera; // With a side of 0 it asks for no area.
} ls_bot;

// For a new client, before its first poll.
void ls_bot_start(void *bot, ls_client *client);
// With the bot as `user`.
ls_client_callbacks ls_bot_callbacks(void);

#endif
