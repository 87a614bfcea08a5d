// One call from the engine into a game's system or hook: its context, its command buffer, and the
// errors that report its misuse of the API.
#ifndef LS_SIM_CALL_H
#define LS_SIM_CALL_H

#include "sim/state.h"
#include "sim/validate.h"

#define LS_NO_SHORTCUT UINT32_MAX

// Columns that a one-shot query handed out for writing, and that need checking afterwards.
typedef struct ls_written {
    struct ls_written *next;
    ls_table *table;
    ls_column_range columns;
    uint32_t first, count;
} ls_written;

// These structs live as long as the world, so a game that keeps a context after its call gets an
// error and not a crash.
typedef struct ls_call {
    _Alignas(64) ls_context cx;
    // A command like the last one needs no checks.
    struct {
        uint32_t kind, size;
        const ls_type *type;
        const void *defaults;
    } shortcut;
    ls_writer commands, events;
    const ls_spawn_format *spawn_format; // Of the last spawn.
    bool open;
    uint64_t key;
    ls_world *world;
    ls_scheduled *owner;
    ls_worker *worker;
    struct ls_one_shot *spare_cursors;
    ls_written *written;
    struct ls_job_run *extracting;
} ls_call;

extern const ls_api ls_engine_api;

static inline ls_call *ls_call_at(const ls_world *world, uint32_t worker, uint32_t place,
                                  uint64_t tick) {
    return &world->workers[worker]->calls[place * 2 + (uint32_t)(tick & 1)];
}

static inline uint64_t ls_random_key(const ls_world *world, const ls_scheduled *owner,
                                     uint64_t seed) {
    return ls_mix_in(ls_mix_in(ls_mix_in(ls_mix_in(0, seed), world->tick), world->substep),
                     owner->name_hash);
}

// `number` orders this call among those of its system.
ls_call *ls_call_open(ls_world *world, ls_scheduled *owner, uint32_t worker, uint32_t number);
// Queues its commands and events.
void ls_call_close(ls_call *call);

// Gives an open call its key and its context. A game may have written to the context, so each batch
// starts with this.
static inline void ls_call_start(ls_call *call, uint64_t key, uint64_t random_key) {
    call->key = key;
    call->cx.tick = call->world->tick;
    call->cx.substep = call->world->substep;
    call->cx.plays = 0;
    call->cx.random_key = random_key;
}

void ls_call_queue_segments(ls_call *call);

// Ends one batch of a call that stays open for the next.
static inline void ls_call_end_batch(ls_call *call) {
    if (call->written || call->commands.segment || call->events.segment)
        ls_call_queue_segments(call);
    // Each batch pays for its own cursors, so that the tick's memory does not depend on the
    // workers.
    call->spare_cursors = NULL;
}

// Checks what the call wrote through one-shot queries and, in a hook, through singletons.
void ls_call_validate_writes(ls_call *call);
void ls_call_validate_columns(ls_call *call, const ls_written *written);

// These fail the tick, and return false.
LS_PRINTF(2, 3) bool ls_call_fail(ls_call *call, const char *format, ...);
bool ls_world_fail(ls_world *world, uint64_t key, ls_status status, const char *subject,
                   const char *message);
void ls_world_fail_budget(ls_world *world);

// Whether the tick has had no error and is within its memory budget. No other thread may be running
// game code.
static inline bool ls_world_tick_ok(ls_world *world) {
    if (LS_UNLIKELY(ls_budget_exceeded(&world->budget)))
        ls_world_fail_budget(world);
    return !world->fault.set;
}

bool ls_call_fail_closed(ls_call *call);

static inline bool ls_call_is_open(ls_call *call) {
    return LS_LIKELY(call->open) || ls_call_fail_closed(call);
}

const ls_layout *ls_call_fail_type(ls_call *call, const ls_type *type);

// NULL, with the tick failed, for a closed call or an unknown type.
static inline const ls_layout *ls_call_resolve(ls_call *call, const ls_type *type) {
    const ls_layout *layout =
        ls_call_is_open(call) ? ls_types_resolve(&call->world->store.types, type, NULL) : NULL;
    return LS_LIKELY(layout) ? layout : ls_call_fail_type(call, type);
}

// Whether the owner declared this access. `term` is the one that would grant it.
bool ls_call_fail_access(ls_call *call, const ls_layout *layout, const char *term);

static inline bool ls_call_may(ls_call *call, const ls_layout *layout, unsigned access,
                               const char *term) {
    return LS_LIKELY(call->owner->access[layout->id] & access) ||
           ls_call_fail_access(call, layout, term);
}

bool ls_call_expect_role(ls_call *call, const ls_layout *layout, ls_role role);
void *ls_call_placeholder(ls_call *call, const ls_type *type);

// Fills the stack below the caller, if the probe asks for that.
void ls_poison_stack(uint8_t byte);

static inline void ls_before_game_code(const ls_world *world) {
    if (LS_UNLIKELY(world->probe.poison))
        ls_poison_stack(world->probe.poison_byte);
}

// Members of ls_engine_api that live in other files.
ls_entity ls_api_spawn(ls_context *cx, const ls_prefab *prefab, const ls_value *values,
                       uint32_t value_count, uint32_t copies);
void ls_api_command(ls_context *cx, ls_command command, ls_entity entity, const ls_type *type,
                    const void *value);
void ls_api_play_now(ls_context *cx);
void ls_api_send(ls_context *cx, ls_entity target, const ls_type *type, const void *value);
bool ls_api_next_batch(ls_cursor *cursor);
void *ls_api_job_data(ls_context *cx, const ls_type *type, bool shared);

#endif
