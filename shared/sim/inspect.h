// What the engine's own tools may see of a world, beyond world.h.
#ifndef LS_SIM_INSPECT_H
#define LS_SIM_INSPECT_H

#include "snapshot/frame_hash.h"
#include <lockstep/world.h>

const ls_game *ls_world_game(const ls_world *world);

// The state as a native frame, valid until the world next changes.
const ls_frame *ls_world_frame(ls_world *world);
// The same, but values written since the last hash are not normalised.
const ls_frame *ls_world_raw_frame(ls_world *world);

// Replaces the state with a frame of this game, which is trusted to be well formed.
bool ls_world_load_frame(ls_world *world, const ls_frame *frame, ls_error *error);

// Whether the next step would accept these inputs. Ask before recording them.
bool ls_world_check_inputs(const ls_world *world, const ls_inputs *inputs, ls_error *error);

typedef enum ls_stage_kind {
    LS_STAGE_INPUTS, // The tick's inputs, with the join and leave hooks.
    LS_STAGE_SYSTEM, // A system, a job, an index or a sweep.
    LS_STAGE_PLAYBACK
} ls_stage_kind;

typedef struct ls_stage {
    ls_stage_kind kind;
    const char *name; // "inputs", the system's name, or that of ls_point_name.
    uint32_t substep;
    const ls_system *system; // Or NULL.
} ls_stage;

typedef struct ls_probe {
    void *data;
    // With this set, stages run one at a time in serial order, and it is called after each, whether
    // or not the run condition held. A system's batches still go to the executor. Inside it the
    // world may be hashed, saved and read, with queued commands and events as pending state, and
    // ls_world_apply may set a value. The last call sees the tick's final state.
    void (*after_stage)(void *data, ls_world *world, const ls_stage *stage);
    // Fills scratch memory, and the stack under each call to the game, with `poison_byte`.
    bool poison;
    uint8_t poison_byte;
} ls_probe;

// NULL removes it. The struct is copied. A probe changes no hash of a correct game.
void ls_world_probe(ls_world *world, const ls_probe *probe);

// One system of the schedule. Systems of one wave between two playback points may overlap.
typedef struct ls_schedule_entry {
    const ls_system *system;
    ls_group group;
    ls_point point_before; // The last playback point before it.
    ls_point playback;     // Where its own commands play.
    uint32_t wave;
    bool sequential;
    bool predicted; // It is marked, or is an index or a sweep that a marked system uses.
} ls_schedule_entry;

// In serial order. False past the last.
bool ls_world_schedule_entry(const ls_world *world, uint32_t place, ls_schedule_entry *entry);
// The name of a type or an index on which two systems conflict, or NULL.
const char *ls_world_conflict(const ls_world *world, uint32_t place, uint32_t other_place);

// What ls_public_random draws from. It may be shown to players.
uint64_t ls_world_public_seed(const ls_world *world);
bool ls_world_has_predicted_systems(const ls_world *world);
// Whether a predicted system writes this type, at all or on one entity.
bool ls_world_predicts_type(const ls_world *world, uint16_t type);
bool ls_world_predicts(const ls_world *world, ls_entity entity, uint16_t type);
// Appends a line for each thing that the system, if it is predicted, sees differently on a view.
void ls_world_write_caveats(const ls_world *world, uint32_t place, ls_buffer *out);

#endif
