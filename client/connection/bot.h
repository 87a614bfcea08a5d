// A player who sends seeded random inputs, drawn from the schema's ranges.
#ifndef LS_CONNECTION_BOT_H
#define LS_CONNECTION_BOT_H

#include <lockstep/client.h>

typedef struct ls_bot {
    uint64_t random;
    bool seated; // It has had a seat.
} ls_bot;

// With the bot as `user`.
ls_client_callbacks ls_bot_callbacks(void);

#endif
