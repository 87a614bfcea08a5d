// The half of a session that predicts. It is the library ls_prediction, which a session reaches
// only through this table, so that a client that does not predict links without the engine.
//
// A predictor takes the session's events about entities, notices and updates, and gives the caller
// its own in their place. Entities are known here by the ids that the caller sees, and packed
// values hold such ids too. A predicted spawn has a local id, which it keeps once it is confirmed.
#ifndef LS_SESSION_PREDICTOR_H
#define LS_SESSION_PREDICTOR_H

#include "session/interpolation.h"
#include "session/session.h"

typedef struct ls_predictor ls_predictor;

typedef struct ls_prediction_stats {
    uint32_t window_ticks; // The most that it would predict.
    uint64_t tick;         // Of the predicted world.
    double drawn_tick;
    uint64_t rollbacks, steps;
    uint64_t corrections; // Rollbacks that changed an entity of this player.
    uint64_t withdrawn_spawns, predicted_notices, cancelled_notices;
    uint64_t time_ns;
} ls_prediction_stats;

struct ls_predictor {
    const struct ls_game *game;
    const ls_schema *schema; // The game's own.
    // Set by `join`. Without it the session works as if it had no predictor, which is so for a thin
    // client that has no seat, no predicted system or no consent of the room.
    bool active;
    const char *refusal; // Why a player's predictor is not active, or else NULL.
    // Other players' entities are drawn at the session's render tick, and not in the present.
    bool draws_past;
    ls_prediction_stats stats;

    // ---- For the session.

    // At each welcome. Every entity leaves. Its events go to `link`.
    bool (*join)(ls_predictor *self, ls_session *session, const ls_session_link *link,
                 const ls_welcome *welcome, ls_error *error);
    // A simulating client's world has reached a tick: by these inputs, or for NULL by a snapshot.
    void (*take_tick)(ls_predictor *self, const struct ls_inputs *inputs);
    // False for an event that should go to the caller as it is.
    bool (*take_event)(ls_predictor *self, const ls_session_event *event);
    // Rolls back if it must, steps to the session's predicted tick, and tells what has changed.
    void (*advance)(ls_predictor *self, uint64_t now_ns);
    void (*destroy)(ls_predictor *self);

    // ---- The predicted present. Layouts are the session's, and `packed` may be NULL in `read`.

    // One at a time: start `*cursor` at 0, and stop at LS_NO_ENTITY.
    ls_entity (*next_entity)(ls_predictor *self, uint32_t *cursor);
    bool (*read)(ls_predictor *self, ls_entity entity, const ls_layout *component, uint8_t *packed);
    bool (*is_enabled)(ls_predictor *self, ls_entity entity, const ls_layout *component);
    bool (*read_singleton)(ls_predictor *self, const ls_layout *singleton, uint8_t *packed);
    // As ls_interpolate, at the moment to draw, and with corrections smoothed.
    uint64_t (*interpolate)(ls_predictor *self, const ls_entity *group, uint64_t set,
                            const ls_blending *what);
    // False for an entity that is read from the confirmed state, and drawn in the past.
    bool (*is_predicted)(ls_predictor *self, ls_entity entity);
    // With the ids that the prediction gave. NULL before the first update.
    struct ls_world *(*world)(ls_predictor *self);

    // ---- Between the caller's ids and the server's.

    // LS_NO_ENTITY for a spawn that is not confirmed.
    ls_entity (*server_entity)(ls_predictor *self, ls_entity entity);
    void (*to_server)(ls_predictor *self, const ls_layout *layout, uint8_t *packed);
    void (*from_server)(ls_predictor *self, const ls_layout *layout, uint8_t *packed);
};

#endif
