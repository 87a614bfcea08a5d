// The functions that systems, hooks and jobs call. Misusing one fails the tick with an error that
// names the system, and the call itself returns a harmless value. docs/engine.md defines the terms.
#ifndef LOCKSTEP_CONTEXT_H
#define LOCKSTEP_CONTEXT_H

#include <lockstep/declare.h>
#include <lockstep/descriptors.h>

#define LS_MAX_SPAWN_VALUES 64
#define LS_MAX_LOG_BYTES 255  // Of one line of LS_LOG. The rest is cut off.
#define LS_MAX_LOG_LINES 1000 // In one tick. The rest are counted.

typedef enum ls_command {
    LS_COMMAND_SPAWN = 1,
    LS_COMMAND_DESTROY,
    LS_COMMAND_ADD,
    LS_COMMAND_REMOVE,
    LS_COMMAND_SET,
    LS_COMMAND_ENABLE,
    LS_COMMAND_DISABLE,
    LS_COMMAND_CLEAR,
    LS_COMMAND_SET_SINGLETON,
    LS_COMMAND_REMOVE_SINGLETON,
    LS_COMMAND_END_MATCH
} ls_command;

typedef struct ls_prefab {
    const ls_value *values;
    uint32_t value_count;
} ls_prefab;

typedef struct ls_inbox {
    uint32_t count;
    const void *items;
    const ls_entity *targets;
} ls_inbox;

// A table that holds a component, or one of a trait's implementers.
typedef struct ls_table_info {
    const ls_type *component;
    const ls_type *const *components; // All of the table's, sorted by name.
    uint32_t component_count, rows;
} ls_table_info;

typedef struct ls_order {
    ls_value value;
    uint64_t sequence; // Counts a player's orders from 1, as ls_client_order's result does.
    uint32_t next;     // Private.
    ls_player player;
} ls_order;

// How far a one-shot query has got. Every member but `batch` is private.
typedef struct ls_cursor {
    ls_batch batch;
    ls_context *cx;
    const ls_query *query;
    void *plan;
    uint32_t row, plays;
    bool open;
} ls_cursor;

typedef struct ls_index ls_index;

// The table of engine functions behind the calls below. New members are only added at its end.
typedef struct ls_api {
    uint32_t struct_size;
    ls_entity (*spawn)(ls_context *cx, const ls_prefab *prefab, const ls_value *values,
                       uint32_t value_count, uint32_t copies);
    void (*command)(ls_context *cx, ls_command command, ls_entity entity, const ls_type *type,
                    const void *value);
    void (*play_now)(ls_context *cx);
    bool (*alive)(ls_context *cx, ls_entity entity);
    bool (*has)(ls_context *cx, ls_entity entity, const ls_type *type, bool even_disabled);
    bool (*get)(ls_context *cx, ls_entity entity, const ls_type *type, void *value);
    bool (*put)(ls_context *cx, ls_entity entity, const ls_type *type, const void *value);
    uint32_t (*count)(ls_context *cx, const ls_type *type);
    uint32_t (*tables)(ls_context *cx, const ls_type *type, ls_table_info *tables, uint32_t room);
    bool (*next_batch)(ls_cursor *cursor);
    void *(*singleton)(ls_context *cx, const ls_type *type, bool write);
    const void *(*input)(ls_context *cx, const ls_type *type, ls_player player);
    bool (*next_order)(ls_context *cx, const ls_type *type, ls_order *order);
    const ls_seat *(*seat)(ls_context *cx, ls_player player);
    void (*set_team)(ls_context *cx, ls_player player, uint8_t team);
    void (*send)(ls_context *cx, ls_entity target, const ls_type *type, const void *value);
    ls_inbox (*inbox)(ls_context *cx, const ls_type *type, ls_entity target);
    const ls_index *(*index)(ls_context *cx, const ls_system *index);
    void *(*job_data)(ls_context *cx, const ls_type *type, bool shared);
    void *(*scratch)(ls_context *cx, size_t bytes);
    void (*fail)(ls_context *cx, const char *message);
    const void *(*join_value)(ls_context *cx, const ls_type *type);
    bool (*link_lost)(ls_context *cx, ls_player player);
    void (*remove_player)(ls_context *cx, ls_player player, ls_removal removal);
    bool (*input_known)(ls_context *cx, ls_player player);
    const ls_context *(*public_random)(ls_context *cx);
    void (*log_line)(ls_context *cx, ls_entity entity, const char *format, ...) LS_PP_PRINTF(3);
} ls_api;

// The `cx` of one call to a system or a hook, which holds that call's command buffer. It is valid
// until the call returns.
struct ls_context {
    const ls_api *api;
    const ls_batch *batch; // The rows being visited.
    void *user;            // The embedder's pointer, for presentation systems. Otherwise NULL.
    uint64_t tick;         // The tick being computed: 0 in the start hook.
    uint64_t random_key;   // From the seed, the tick, the substep and the system's name.
    uint32_t substep;      // From 0 within the fixed step, otherwise 0.
    uint32_t plays;        // Private.
};

// ---- Commands. They take effect at the system's playback point, in the order of the serial run.

// Returns a provisional handle, which playback replaces with the real id. Later commands of the
// same batch may use it as their target, or in the entity fields of their values.
#define LS_SPAWN(cx, ...)                                                                          \
    (cx)->api->spawn(cx, NULL, LS_PP_ARRAY(ls_value, __VA_ARGS__), LS_PP_COUNT(__VA_ARGS__), 1)

// LS_PREFAB(soldier, (Health, .hp = 100), (Position, 0), (Selectable)) names values to spawn.
// clang-format off
#define LS_PREFAB(name, ...) \
    LS_PP_EACH(LS_PP_PREFAB_PART, (DATA, name), __VA_ARGS__) \
    static const ls_value name##_values[] = {LS_PP_EACH(LS_PP_PREFAB_PART, (VALUE, name), __VA_ARGS__)}; \
    static const ls_prefab name LS_UNUSED = {name##_values, LS_PP_COUNT(__VA_ARGS__)}
#define LS_PP_PREFAB_PART(c, i, part) LS_PP_PREFAB_OPEN(LS_PP_OPEN c, LS_PP_PREFAB_FORM part, LS_PP_OPEN part, )
#define LS_PP_PREFAB_FORM(...) LS_PP_PICK(__VA_ARGS__, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, \
    V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, BARE, 0)
#define LS_PP_PREFAB_OPEN(...) LS_PP_PREFAB_STEP(__VA_ARGS__)
#define LS_PP_PREFAB_STEP(step, name, form, T, ...) LS_PP_PREFAB_##step##_##form(name##_##T, T, __VA_ARGS__)
#define LS_PP_PREFAB_DATA_V(name, T, ...) static const T name = {__VA_ARGS__};
#define LS_PP_PREFAB_DATA_BARE(name, T, ...)
#define LS_PP_PREFAB_VALUE_V(name, T, ...) {&T##_type, &name},
#define LS_PP_PREFAB_VALUE_BARE(name, T, ...) {&T##_type, NULL},
// clang-format on

// Spawns a prefab, with the given values in place of its own or beside them.
#define LS_INSTANTIATE(cx, prefab, ...)                                                            \
    (cx)->api->spawn(cx, prefab, LS_PP_ARRAY(ls_value, __VA_ARGS__), LS_PP_COUNT(__VA_ARGS__), 1)

// Spawns `copies` of a prefab. The handle of copy i is the returned one plus i.
LS_INLINE ls_entity ls_instantiate(ls_context *cx, const ls_prefab *prefab, uint32_t copies) {
    return cx->api->spawn(cx, prefab, NULL, 0, copies);
}

// A command to a dead entity is dropped, so a second destroy does nothing.
LS_INLINE void ls_destroy(ls_context *cx, ls_entity entity) {
    cx->api->command(cx, LS_COMMAND_DESTROY, entity, NULL, NULL);
}

// Where the entity has the component already, this sets it and leaves its enabled bit alone.
LS_INLINE void ls_add(ls_context *cx, ls_entity entity, ls_value value) {
    cx->api->command(cx, LS_COMMAND_ADD, entity, value.type, value.data);
}

// Does nothing where the entity lacks the component. The last set in serial order wins.
LS_INLINE void ls_set(ls_context *cx, ls_entity entity, ls_value value) {
    cx->api->command(cx, LS_COMMAND_SET, entity, value.type, value.data);
}

// Does nothing where the entity lacks the component.
LS_INLINE void ls_remove(ls_context *cx, ls_entity entity, const ls_type *type) {
    cx->api->command(cx, LS_COMMAND_REMOVE, entity, type, NULL);
}

LS_INLINE void ls_enable(ls_context *cx, ls_entity entity, const ls_type *type) {
    cx->api->command(cx, LS_COMMAND_ENABLE, entity, type, NULL);
}

LS_INLINE void ls_disable(ls_context *cx, ls_entity entity, const ls_type *type) {
    cx->api->command(cx, LS_COMMAND_DISABLE, entity, type, NULL);
}

// Removes a component, or every implementer of a trait, from all entities.
LS_INLINE void ls_clear(ls_context *cx, const ls_type *type) {
    cx->api->command(cx, LS_COMMAND_CLEAR, LS_NO_ENTITY, type, NULL);
}

LS_INLINE void ls_set_singleton(ls_context *cx, ls_value value) {
    cx->api->command(cx, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, value.type, value.data);
}

// For an LS_OPTIONAL singleton.
LS_INLINE void ls_remove_singleton(ls_context *cx, const ls_type *type) {
    cx->api->command(cx, LS_COMMAND_REMOVE_SINGLETON, LS_NO_ENTITY, type, NULL);
}

// The tick in which this plays is the match's last.
LS_INLINE void ls_end_match(ls_context *cx) {
    cx->api->command(cx, LS_COMMAND_END_MATCH, LS_NO_ENTITY, NULL, NULL);
}

// Applies a hook's commands now, without waiting for the hook to return. Only hooks may call it.
// It invalidates provisional handles, column pointers and open queries.
LS_INLINE void ls_play_now(ls_context *cx) { cx->api->play_now(cx); }

// ---- Other entities. Entities and components are added and removed only at playback points, so
// asking whether one exists needs no term.

LS_INLINE bool ls_alive(ls_context *cx, ls_entity entity) { return cx->api->alive(cx, entity); }

LS_INLINE bool ls_has(ls_context *cx, ls_entity entity, const ls_type *type) {
    return cx->api->has(cx, entity, type, true);
}

LS_INLINE bool ls_is_enabled(ls_context *cx, ls_entity entity, const ls_type *type) {
    return cx->api->has(cx, entity, type, false);
}

// Counts a component, or all implementers of a trait, disabled ones too.
LS_INLINE uint32_t ls_count(ls_context *cx, const ls_type *type) {
    return cx->api->count(cx, type);
}

// Describes the non-empty tables that hold the type, and returns how many there are. The last
// argument is the capacity of `tables`, and no more than that many are written.
LS_INLINE uint32_t ls_tables(ls_context *cx, const ls_type *type, ls_table_info *tables,
                             uint32_t room) {
    return cx->api->tables(cx, type, tables, room);
}

// Needs (lookup, T) or (modify, T). False, with `*value` untouched, where the entity lacks T.
#define LS_GET(cx, entity, T, value) (cx)->api->get(cx, entity, &T##_type, 1 ? (value) : (T *)0)
// Needs (modify, T), and writes at once. False where the entity lacks T.
#define LS_PUT(cx, entity, T, value)                                                               \
    (cx)->api->put(cx, entity, &T##_type, 1 ? (value) : (const T *)0)

// ---- Singletons, for code that does not get them as parameters. NULL where one does not exist.
// Settings and data are read in the same way, and need no term.

#define LS_READ_SINGLETON(cx, T) ((const T *)(cx)->api->singleton(cx, &T##_type, false))
#define LS_WRITE_SINGLETON(cx, T) ((T *)(cx)->api->singleton(cx, &T##_type, true))

// ---- Players. Inputs never change within a tick, so reading them needs no term.

// Never NULL: an empty seat holds the defaults.
#define LS_INPUT_OF(cx, T, player) ((const T *)(cx)->api->input(cx, &T##_type, player))

// Always true on a server. A thin client that predicts knows only its own player's input, and reads
// the defaults for the others. A (predicted) system can then carry on with what they last did.
LS_INLINE bool ls_input_known(ls_context *cx, ls_player player) {
    return cx->api->input_known(cx, player);
}

// Never NULL: a seat that the game does not have is unoccupied.
LS_INLINE const ls_seat *ls_seat_of(ls_context *cx, ls_player player) {
    return cx->api->seat(cx, player);
}

// In the join hook only: the player's value of the game's `join_type`, or the type's defaults if
// they brought none. It lasts for the call, and the engine neither keeps nor shows it.
#define LS_JOIN_VALUE(cx, T) ((const T *)(cx)->api->join_value(cx, &T##_type))

// What the link hook was last told of this player. Always false in a game without that hook.
LS_INLINE bool ls_link_lost(ls_context *cx, ls_player player) {
    return cx->api->link_lost(cx, player);
}

// Asks the host to remove a player. A server makes their leave an input of the next tick, and an
// embedder reads ls_world_removal. It needs no term, and an empty seat is ignored.
LS_INLINE void ls_remove_player(ls_context *cx, ls_player player, ls_removal removal) {
    cx->api->remove_player(cx, player, removal);
}

// In the join, leave and link hooks only. Teams are below LS_MAX_PLAYERS.
LS_INLINE void ls_set_team(ls_context *cx, ls_player player, uint8_t team) {
    cx->api->set_team(cx, player, team);
}

// Visits this tick's orders of type T in the order of the tick's inputs. In the loop, `order`
// points at the value and `sender` is the player who gave it.
// clang-format off
#define LS_FOR_EACH_ORDER(cx, T, order, sender) \
    for (ls_order order##_place = LS_PP_ZERO, *order##_once = &order##_place; order##_once; order##_once = NULL) \
        for (ls_player sender LS_UNUSED = 0; order##_once; order##_once = NULL) \
            for (const T *order LS_UNUSED = NULL; (cx)->api->next_order(cx, &T##_type, &order##_place) && \
                 (sender = order##_place.player, order = (const T *)order##_place.value.data, true);)
// Visits the orders of every type, so that one player's come as they were given. `order` is an
// ls_order: test it with LS_VALUE_AS(order.value, T).
#define LS_FOR_EACH_ANY_ORDER(cx, order) \
    for (ls_order order = LS_PP_ZERO; (cx)->api->next_order(cx, NULL, &order);)
// clang-format on

// ---- Events, diffs and notices. Each needs (send, T).

// An event reaches the first system that receives its type, in this tick or else in the next.
LS_INLINE void ls_send(ls_context *cx, ls_entity target, ls_value event) {
    cx->api->send(cx, target, event.type, event.data);
}

// In a system over a trait, sends a diff to the implementer that is being visited on `entity`.
LS_INLINE void ls_gather(ls_context *cx, ls_entity entity, ls_value diff) {
    cx->api->send(cx, entity, diff.type, diff.data);
}

// Sends a notice to every client, unless it is private or has an LS_SEEN_BY field that narrows its
// audience. Hooks may call this too.
LS_INLINE void ls_notify(ls_context *cx, ls_value notice) {
    cx->api->send(cx, LS_NO_ENTITY, notice.type, notice.data);
}

// Needs (receive, T). Returns the events that were delivered to one entity, in serial order.
LS_INLINE ls_inbox ls_inbox_of(ls_context *cx, const ls_type *type, ls_entity target) {
    return cx->api->inbox(cx, type, target);
}

// ---- Jobs.

// In `extract`: appends an item with default values. The pointer lasts until the next call.
#define LS_JOB_ITEM(cx, T) ((T *)(cx)->api->job_data(cx, &T##_type, false))
// In `extract`: the value that all chunks read. A job that extracts no item does not run.
#define LS_JOB_SHARED(cx, T) ((T *)(cx)->api->job_data(cx, &T##_type, true))

// In `execute`: the match's data of type T, which never changes. NULL if T is no data type.
#define LS_CHUNK_DATA(chunk, T) ((const T *)(chunk)->data(chunk, &T##_type))

// One field of a zero-copy job's rows: row i is at `(uint8_t *)data + i * stride`.
typedef struct ls_flat {
    void *data;
    uint32_t stride;
} ls_flat;

// `term` is the place of T's term in the job's list, from 0.
#define LS_FLAT(chunk, term, T, field)                                                             \
    LS_PP_MAKE(ls_flat,                                                                            \
               T##_bind((void *const *)(chunk)->rows->data[term], (chunk)->rows->first).field,     \
               sizeof *((T##_columns *)0)->field)

// ---- The rest.

// Memory with no defined content, aligned to 64 bytes, that lasts to the end of the tick.
// Past the world's limit it fails the tick and returns NULL.
LS_INLINE void *ls_scratch(ls_context *cx, size_t bytes) { return cx->api->scratch(cx, bytes); }

// Logs one line about an entity, or LS_NO_ENTITY, from a printf format and its arguments. It needs
// no term and changes no hash. The arguments are evaluated even while nobody reads the log.
#define LS_LOG(cx, entity, ...) (cx)->api->log_line(cx, entity, __VA_ARGS__)

// Fails the tick with the game's own message.
LS_INLINE void ls_fail_tick(ls_context *cx, const char *message) { cx->api->fail(cx, message); }

#endif
