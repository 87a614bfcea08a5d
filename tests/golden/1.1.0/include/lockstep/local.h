// Local play: a match or a replay inside this process, for the clients of client.h. It runs the
// server's own room, and uses no socket. docs/local-play.md is the guide.
//
//     ls_local_options options = ls_local_defaults();
//     options.game = game;
//     options.bots = 3;
//     ls_local *local = ls_local_create(&options, &error);
//     ls_client *client = ls_local_connect(local, NULL, NULL, &error);
//     while (ls_client_poll(client, &error))
//         draw(client);
//     ls_client_destroy(client);
//     ls_local_destroy(local);
//
// One thread at a time may use a local match and all of its clients. These calls are part of the
// client library, and a program that names none of them links without the room.
#ifndef LOCKSTEP_LOCAL_H
#define LOCKSTEP_LOCAL_H

#include <lockstep/client.h>

LS_BEGIN_C

typedef struct ls_local ls_local;

// Nothing is kept but the game and the executor, which must outlive the match.
typedef struct ls_local_options {
    uint32_t struct_size;
    const struct ls_game *game;
    const struct ls_executor *executor; // NULL runs each tick on the calling thread.
    // Time passes only in ls_local_step. Otherwise polling any client runs the ticks that are due.
    bool stepped;

    // A replay of this file, or of these bytes, in place of a match. It ignores all that follows.
    const char *replay_path;
    const void *replay_bytes;
    size_t replay_size;

    uint64_t seed;
    const char *settings_json;      // An object that names the settings to change, or NULL.
    const ls_data_file *data_files; // A data type that has no file takes the game's default data.
    uint32_t data_file_count;
    uint32_t players;        // The match starts when this many have joined.
    uint32_t bots;           // They send random inputs, from the seats after the first `players`.
    uint32_t tick_rate_hz;   // 0 is the game's own.
    uint64_t last_tick;      // 0 for none.
    const char *record_path; // A file to make, which must not exist, or NULL.
    bool record_in_memory;   // For ls_local_take_recording, in place of a file.
} ls_local_options;

// What a join token would say of a player.
typedef struct ls_local_join {
    uint32_t struct_size;
    int seat;               // -1 takes the lowest that is free.
    int team;               // -1 takes the game's default.
    const char *value_json; // An object of the game's `join_type`, or NULL for its defaults.
} ls_local_join;

// Text lasts until the match next changes, and is never NULL.
typedef struct ls_local_status {
    uint32_t struct_size;
    ls_client_state state; // Waiting, running, paused or ended.
    uint64_t tick, hash;   // The room's.
    uint64_t last_tick;    // A replay's last, or else the option.
    bool diverged;         // A replay has shown a tick whose hash was not the recorded one.
    const char *fault;     // The latest failure of the game or of a replay's file, or "".
} ls_local_status;

// Set `struct_size` first, in both. The inline forms do that.
LS_API void ls_local_read_defaults(ls_local_options *options);
LS_API void ls_local_read_status(const ls_local *local, ls_local_status *status);

LS_INLINE ls_local_options ls_local_defaults(void) {
    ls_local_options options;
    options.struct_size = sizeof options;
    ls_local_read_defaults(&options);
    return options;
}

LS_INLINE ls_local_join ls_local_join_defaults(void) {
    ls_local_join join = {sizeof join, -1, -1, NULL};
    return join;
}

LS_INLINE ls_local_status ls_local_get_status(const ls_local *local) {
    ls_local_status status;
    status.struct_size = sizeof status;
    ls_local_read_status(local, &status);
    return status;
}

LS_API ls_local *ls_local_create(const ls_local_options *options, ls_error *error);
// Ends the match, as ls_local_end does. Clients that remain close at their next poll, and must
// still be destroyed. Not from a callback. Takes NULL.
LS_API void ls_local_destroy(ls_local *local);

// As ls_client_connect, but it ignores `address`, `server_key`, `token` and `mtu`. The client joins
// when it is polled. Either struct may be NULL, for the defaults. In a replay all are spectators.
LS_API ls_client *ls_local_connect(ls_local *local, const ls_client_options *options,
                                   const ls_local_join *join, ls_error *error);

// For a stepped match: lets this many ticks' time pass, and polls every client, even for 0 ticks.
// Where a link has no impairment, its inputs go into the first of those ticks, and its mirror ends
// on the last. False if the game fails, or a replay's file does. Not from a callback.
LS_API bool ls_local_step(ls_local *local, uint32_t ticks, ls_error *error);

// These two are refused in a replay, which ls_client_replay_speed and ls_client_replay_seek steer.
LS_API bool ls_local_pause(ls_local *local, bool paused, ls_error *error);
// Changes a setting from the next tick on, as `--set KEY=TEXT` would. The change is recorded.
LS_API bool ls_local_set(ls_local *local, const char *key, const char *text, ls_error *error);
// Ends the match, unless it has ended. False if the recording's file lacks the last ticks.
LS_API bool ls_local_end(ls_local *local, ls_error *error);

// Appends what has been recorded in memory since the last call. The pieces, in order, make the
// file, which is complete once the match has ended. A match ends if 1 GiB is left waiting.
LS_API void ls_local_take_recording(ls_local *local, ls_buffer *out);

// The room's whole world, hidden state included, to read with world.h and never to change. NULL
// after the game has failed. The engine library must be of this library's release.
LS_API struct ls_world *ls_local_world(ls_local *local);

LS_END_C

#endif
