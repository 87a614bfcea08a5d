// The half of a session that runs the game. It is the library ls_simulation, which a session
// reaches only through this table, so that a thin client links without the engine.
#ifndef LS_SESSION_SIMULATION_H
#define LS_SESSION_SIMULATION_H

#include "message/datagram.h"
#include <lockstep/world.h>

typedef struct ls_simulation ls_simulation;

// What a client knows at the first tick whose hash was not the server's. It lasts for the call.
typedef struct ls_desync_evidence {
    const ls_game *game;
    ls_world *world; // At the bad tick. It may be changed: a fresh one follows.
    uint64_t tick, server_hash;
    ls_bytes snapshot; // Of the tick before. Empty if it was the download that disagreed.
    ls_bytes inputs;   // Of the bad tick, encoded.
} ls_desync_evidence;

// The client's end of a desync query, by which the server finds the field that differs. Both
// functions append at most LS_MAX_OPAQUE_BYTES. `destroy` is called when the simulation is
// destroyed.
typedef struct ls_desync_hooks {
    void *self;
    void (*begin)(void *self, const ls_desync_evidence *evidence, ls_buffer *report);
    void (*answer)(void *self, ls_bytes question, ls_buffer *answer);
    void (*destroy)(void *self);
} ls_desync_hooks;

// `tuning` and `desync_hooks` are copied, and may be NULL.
ls_simulation *ls_simulation_create(const ls_game *game, const ls_tuning *tuning,
                                    const ls_desync_hooks *desync_hooks, ls_error *error);

// ---- The session's side.

typedef struct ls_simulation_outcome {
    bool advanced; // The world is at a new tick, and its hash is the server's.
    bool desynced;
    uint64_t tick, held, last_order;
    const ls_inputs *inputs; // Of the step, until the next call. NULL after a snapshot.
    ls_entries notices;      // Of ls_notice_entry, until the next call.
    ls_buffer *reply;        // Set by the caller. What is appended goes to the server.
} ls_simulation_outcome;

struct ls_simulation {
    const ls_schema *schema;
    const ls_data *data; // The match's. The session sets it before it passes on a snapshot.
    // Takes a snapshot, a chunk, a tick or a question. False if the server broke the protocol.
    bool (*receive)(ls_simulation *self, const ls_message *message, ls_simulation_outcome *outcome,
                    ls_error *error);
    // Takes the ticks in an update. False if the server broke the protocol.
    bool (*receive_update)(ls_simulation *self, const ls_update *update, ls_error *error);
    // Appends the acknowledgement for a report, if there is any to give.
    void (*acknowledge)(ls_simulation *self, ls_buffer *ack);
    // For a new connection, which starts with a snapshot.
    void (*restart)(ls_simulation *self);
    // Steps one of the ticks that have arrived, or one of a rerun after a desync. False when none
    // is waiting.
    bool (*step)(ls_simulation *self, ls_simulation_outcome *outcome);
    ls_world *(*world)(ls_simulation *self);
    const ls_seat *(*seat)(ls_simulation *self, ls_player player);
    void (*destroy)(ls_simulation *self);
};

#endif
