// A thin client's copy of its view, rebuilt from state datagrams. Values come out packed and
// canonical (see schema/values.h), with zeros for the fields that this client does not get.
#ifndef LS_STATE_MIRROR_MIRROR_H
#define LS_STATE_MIRROR_MIRROR_H

#include "schema/samples.h"
#include "schema/values.h"

#define LS_MAX_STATE_ACK_BYTES 208
#define LS_MIRROR_HISTORY_UPDATES 32
#define LS_MAX_MIRROR_BYTES (1u << 30)

typedef struct ls_mirror ls_mirror;

typedef enum ls_presence {
    LS_PRESENCE_ENTERED,  // Spawned, or came into view. Its values can be read.
    LS_PRESENCE_LEFT,     // Went out of view alive. Its last values can still be read.
    LS_PRESENCE_DESTROYED // Likewise.
} ls_presence;

// It may read the mirror, but not change it.
typedef void ls_presence_callback(void *data, ls_entity entity, ls_presence presence);

typedef enum ls_mirror_result {
    LS_MIRROR_APPLIED,
    LS_MIRROR_IGNORED,  // A duplicate, or too old to decode.
    LS_MIRROR_MISMATCH, // It did not rebuild to its hash. Counted; the next ack asks for a repair.
    LS_MIRROR_MALFORMED // No state datagram, or one past the mirror's limits.
} ls_mirror_result;

typedef struct ls_mirror_stats {
    uint64_t missing; // Datagrams before the newest that were never applied.
    uint64_t mismatches;
} ls_mirror_stats;

// The schema must outlive it. The callback may be NULL.
ls_mirror *ls_mirror_create(const ls_schema *schema, ls_presence_callback *callback, void *data);
void ls_mirror_destroy(ls_mirror *mirror);
// How far back ls_mirror_bracket is sure to reach: LS_MIRROR_HISTORY_UPDATES, the default, at most.
// A client that does not interpolate saves memory and time with 0.
void ls_mirror_keep_history(ls_mirror *mirror, uint32_t updates);
// For a new sender: every entity leaves and all baselines go. The statistics stay.
void ls_mirror_reset(ls_mirror *mirror);
// While it is new or reset: the types that its sender leaves unrounded, as a bit for each type id.
void ls_mirror_set_unrounded(ls_mirror *mirror, ls_bytes types);

// Only LS_MIRROR_APPLIED changes what the mirror shows.
ls_mirror_result ls_mirror_apply(ls_mirror *mirror, ls_bytes datagram);

// Whether a datagram has come since the last ack was written.
bool ls_mirror_ack_due(const ls_mirror *mirror);
// Appends an ack, to be sent unreliably about once a tick. Each repeats the few before it.
void ls_mirror_write_ack(ls_mirror *mirror, ls_buffer *out);

// That of the newest update of which a datagram was applied; 0 before the first.
uint64_t ls_mirror_tick(const ls_mirror *mirror);
// Whether the mirror is, as a whole, the server's view at that tick.
bool ls_mirror_exact(const ls_mirror *mirror);
// Whether the last datagram of that update has come. Under loss or a tight budget, an update may
// be finished and not exact.
bool ls_mirror_update_finished(const ls_mirror *mirror);
ls_mirror_stats ls_mirror_statistics(const ls_mirror *mirror);

uint32_t ls_mirror_entity_count(const ls_mirror *mirror);
// By rising slot: start from LS_NO_ENTITY, which also ends the walk.
ls_entity ls_mirror_next(const ls_mirror *mirror, ls_entity after);
// Writes them in the order of their pages, up to `capacity`, and returns how many it wrote.
uint32_t ls_mirror_list(const ls_mirror *mirror, ls_entity *entities, uint32_t capacity);
bool ls_mirror_contains(const ls_mirror *mirror, ls_entity entity);

// False if the entity is not in view or lacks the component. `packed` may be NULL.
bool ls_mirror_read(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                    uint8_t *packed);
// False also where ls_mirror_read is.
bool ls_mirror_enabled(const ls_mirror *mirror, ls_entity entity, const ls_layout *component);

typedef struct ls_bracket {
    double fraction; // How far the moment lies between the two values, from 0 to 1.
    double ticks;    // From the last tick of the first to that of the second.
} ls_bracket;

// The values on either side of a moment, which is in ticks. Outside the history both are the
// nearest value. False where ls_mirror_read is.
bool ls_mirror_bracket(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                       double tick, uint8_t *before, uint8_t *after, ls_bracket *bracket);

// Some columns of a group of entities, on either side of a moment.
typedef struct ls_samples {
    ls_scalars *before, *after; // An item for each column that is asked for.
    ls_bracket brackets[LS_GROUP_SIZE];
    uint8_t *scratch; // Has space for two values of the component.
} ls_samples;

// ls_mirror_bracket for a set of entities, of which it returns those that have the component.
// Neighbours in the group that lie in one page are read together.
uint64_t ls_mirror_sample(const ls_mirror *mirror, const ls_entity *group, uint64_t set,
                          double tick, const ls_sampling *what, ls_samples *samples);

// The settings too. False until all of it has come. `packed` may be NULL.
bool ls_mirror_read_singleton(const ls_mirror *mirror, const ls_layout *singleton, uint8_t *packed);
// False for a seat that was never joined. `last_order` is 0.
bool ls_mirror_read_seat(const ls_mirror *mirror, ls_player player, ls_seat *seat);

// When the mirror is exact, this equals the text of its sender's capture.
void ls_mirror_write_json(const ls_mirror *mirror, ls_buffer *out);
// The same as `dump --view` prints it, which rounds the types of ls_mirror_set_unrounded too.
void ls_mirror_write_rounded_json(const ls_mirror *mirror, ls_buffer *out);

#endif
