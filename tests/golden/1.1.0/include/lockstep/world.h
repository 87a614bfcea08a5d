// For embedders: make a world from a game, step it, hash it, save it, and look inside.
// One thread at a time may use a world. Worlds share only read-only data. Running out of memory
// aborts.
#ifndef LOCKSTEP_WORLD_H
#define LOCKSTEP_WORLD_H

#include <lockstep/executor.h>
#include <lockstep/inputs.h>

// Any compiler can embed a game, though only gcc and clang can compile one.
#if LS_PP_GNU
#include <lockstep/game.h>
#else
#include <lockstep/fixed.h>
#include <lockstep/random.h>
#endif

LS_BEGIN_C

#define LS_MAX_ENTITIES (1u << 26)
#define LS_MAX_TABLES 65536 // Sets of components that entities have had, in the life of a world.
#define LS_MAX_TICK_MEGABYTES 16384

// ---- The library.

// The release of the engine library that is running. LS_VERSION is that of the headers.
LS_API const char *ls_version(void);
// Call it before anything else, while no other thread uses the library. The struct is copied.
// A program that also uses the client library must give that the same allocator.
LS_API bool ls_set_hooks(const ls_hooks *hooks, ls_error *error);

// ---- Modules. They are trusted native code: load only paths that the operator gave.

typedef struct ls_module ls_module;

// Refuses a wrong ABI or simulation version, and a module that changes the floating-point mode.
LS_API ls_module *ls_module_open(const char *path, ls_error *error);
LS_API const ls_game *ls_module_game(const ls_module *module);
// Destroy the module's worlds first. Like every call that destroys something, this accepts NULL.
LS_API void ls_module_close(ls_module *module);

// ---- Data.

// The values of all of a game's data types. It never changes, so worlds on any threads may share
// it.
typedef struct ls_data ls_data;

// Checks the files against the game's types, and keeps no pointer to them. A type that has no file
// takes its value from `base`, which may be NULL, or else from the game's default data.
LS_API ls_data *ls_data_load(const ls_game *game, const ls_data_file *files, uint32_t file_count,
                             const ls_data *base, ls_error *error);
// Gives up the caller's reference. Each world that uses the data holds one of its own.
LS_API void ls_data_release(const ls_data *data);

// ---- Life cycle.

typedef struct ls_world ls_world;

// One call of LS_LOG. It is valid until the function that was given it returns.
typedef struct ls_log_entry {
    uint64_t tick;
    const char *system; // The name of the system or the hook. Empty in a count of dropped lines.
    ls_entity entity;
    const char *text; // UTF-8, on one line, with no control character.
} ls_log_entry;

// How a world runs. None of it changes a hash, and all of it may change between ticks.
typedef struct ls_tuning {
    uint32_t struct_size;
    uint32_t parallel_threshold; // A system that matches fewer entities runs inline.
    const ls_executor *executor; // NULL turns threading off.
    ls_simd max_simd;            // LS_SIMD=scalar or avx2 in the environment lowers it too.
    // Leaves all hashing to ls_world_hash, for an embedder that does not ask on every tick.
    // Otherwise a block is hashed by the job that wrote it, which is cheaper.
    bool hash_on_demand;
    // Gets a tick's LS_LOG lines in serial order, on the stepping thread, when the tick ends or
    // fails. It may not use the world. NULL turns the log off, which suits ticks that are run a
    // second time.
    void (*log)(void *user, const ls_log_entry *entry);
    void *log_user;
} ls_tuning;

typedef struct ls_world_options {
    uint32_t struct_size;
    ls_policy policy;
    uint64_t seed;
    ls_value settings;         // A value of the game's LS_SETTINGS, or zeros for the defaults.
    const char *settings_json; // An object that names settings to change from those, or NULL.
    const void *snapshot;      // Start from these bytes, in place of the start hook, or NULL.
    size_t snapshot_size;
    const ls_tuning *tuning; // NULL for the defaults.
    void *user;              // Presentation systems get it as `cx->user`.
    // A tick that passes a limit fails. They count a tick's totals, whatever the workers.
    uint32_t max_entities;
    uint32_t max_tick_megabytes; // Commands, events, reductions, job data and scratch.
    const ls_data *data;         // NULL loads the game's default data, if it has data types.
} ls_world_options;

LS_INLINE ls_tuning ls_tuning_defaults(void) {
    ls_tuning tuning = {sizeof tuning, 100, NULL, LS_SIMD_AVX512, false, NULL, NULL};
    return tuning;
}

LS_INLINE ls_world_options ls_world_defaults(void) {
    ls_world_options options = {sizeof options,
                                LS_POLICY_DETERMINISTIC,
                                1,
                                {NULL, NULL},
                                NULL,
                                NULL,
                                0,
                                NULL,
                                NULL,
                                1u << 24,
                                1024,
                                NULL};
    return options;
}

// Checks the game's descriptors and runs its start hook. NULL options are the defaults.
LS_API ls_world *ls_world_create(const ls_game *game, const ls_world_options *options,
                                 ls_error *error);
// Cancels best-effort jobs in flight and waits for them.
LS_API void ls_world_destroy(ls_world *world);
LS_API bool ls_world_tune(ls_world *world, const ls_tuning *tuning, ls_error *error);

// ---- Stepping.

// Under the best-effort policy, call this just before each live step. It appends to `inputs` a
// merge for each finished job and a drop for each that is too old, so record the list after this
// call. A replay skips the call and passes the recorded list, and its step waits for those merges.
LS_API bool ls_world_decide_jobs(ls_world *world, ls_inputs *inputs, ls_error *error);

// Computes the next tick. `inputs` may be NULL. Refused inputs (LS_ERROR_INVALID) change nothing.
// After any other failure the world only accepts a restore.
LS_API bool ls_world_step(ls_world *world, const ls_inputs *inputs, ls_error *error);

// The XXH3-64 hash of the whole state. It reads only the blocks of rows that were marked dirty
// since the last call.
LS_API uint64_t ls_world_hash(ls_world *world);
// The same hash, computed from every byte. It differs from ls_world_hash after an undeclared write.
LS_API uint64_t ls_world_hash_from_scratch(ls_world *world);

LS_API uint64_t ls_world_tick(const ls_world *world);
LS_API uint64_t ls_world_seed(const ls_world *world);
LS_API ls_policy ls_world_policy(const ls_world *world);
LS_API const ls_schema *ls_world_schema(const ls_world *world);
// For making another world with the same data. NULL if the game has no data types.
LS_API const ls_data *ls_world_data(const ls_world *world);
LS_API const ls_seat *ls_world_seat(const ls_world *world, ls_player player);
// Whether the player's last ls_inputs_link said that the link was lost.
LS_API bool ls_world_link_lost(const ls_world *world, ls_player player);
// What the game has asked for with ls_remove_player. It stays until the player's leave.
LS_API ls_removal ls_world_removal(const ls_world *world, ls_player player);
// Whether the game has called ls_end_match. An ended world refuses to step.
LS_API bool ls_world_ended(const ls_world *world);
// Runs the finish hook, which fills the game's LS_RESULT.
LS_API bool ls_world_result(ls_world *world, const ls_type *type, void *value, ls_error *error);
#define LS_WORLD_RESULT(world, T, value, error)                                                    \
    ls_world_result(world, &T##_type, 1 ? (value) : (T *)0, error)
// The same as JSON text, appended as in saving: `null` if the game declares no result.
LS_API bool ls_world_result_json(ls_world *world, ls_buffer *json, ls_error *error);
// The last tick's notices in serial order, valid until the world next changes.
LS_API const ls_value *ls_world_notices(const ls_world *world, uint32_t *count);

// ---- Saving. Both forms hold the whole state. Saving appends to `out`; JSON text is followed by
// a zero that `size` does not count. A refused restore changes nothing. Of the data they hold only
// the hash, and a world with other data refuses them.

LS_API void ls_world_save(ls_world *world, ls_buffer *out);
// Without the checksum, for bytes that stay in memory, as a rollback's do.
LS_API void ls_world_save_unchecked(ls_world *world, ls_buffer *out);
LS_API bool ls_world_restore(ls_world *world, const void *bytes, size_t size, ls_error *error);
LS_API void ls_world_save_json(ls_world *world, ls_buffer *out);
LS_API bool ls_world_restore_json(ls_world *world, const char *text, size_t size, ls_error *error);

// ---- Access between ticks. Changes take effect at once. They are not inputs, so no recording
// holds them. A function that returns false has changed nothing.

// A type by its stable name, or NULL. Its field table serves code that lacks the game's headers.
LS_API const ls_type *ls_world_type(const ls_world *world, const char *name);
// Whether the game has this type, with the same fields. The reads below treat a type that fails
// this check as absent.
LS_API bool ls_world_check_type(ls_world *world, const ls_type *type, ls_error *error);

LS_API ls_entity ls_world_spawn(ls_world *world, const ls_value *values, uint32_t value_count,
                                ls_error *error);

// One component of a bulk spawn: an array for each of its columns, or NULL for the defaults.
// A `T_const_columns` is such an array of pointers.
typedef struct ls_column_source {
    const ls_type *type;
    const void *columns;
} ls_column_source;

// `entities` receives the ids, unless it is NULL.
LS_API bool ls_world_spawn_columns(ls_world *world, const ls_column_source *sources,
                                   uint32_t source_count, uint32_t count, ls_entity *entities,
                                   ls_error *error);

// Does to each entity what that command would: destroy, add, remove, set, enable or disable, all
// with the one value. Clear, the singleton commands and end-match take no entities.
LS_API bool ls_world_apply(ls_world *world, ls_command command, const ls_entity *entities,
                           uint32_t count, ls_value value, ls_error *error);

LS_API bool ls_world_alive(const ls_world *world, ls_entity entity);
LS_API bool ls_world_has(ls_world *world, ls_entity entity, const ls_type *type);
LS_API bool ls_world_is_enabled(ls_world *world, ls_entity entity, const ls_type *type);
LS_API bool ls_world_get(ls_world *world, ls_entity entity, const ls_type *type, void *value);
#define LS_WORLD_GET(world, entity, T, value)                                                      \
    ls_world_get(world, entity, &T##_type, 1 ? (value) : (T *)0)

// A singleton, the settings or data, valid until the world next changes. NULL where it does not
// exist.
LS_API const void *ls_world_singleton(ls_world *world, const ls_type *type);
#define LS_WORLD_SINGLETON(world, T) ((const T *)ls_world_singleton(world, &T##_type))

// Counts a component or a trait's implementers, or all entities for NULL.
LS_API uint32_t ls_world_count(ls_world *world, const ls_type *type);
LS_API uint32_t ls_world_tables(ls_world *world, const ls_type *type, ls_table_info *tables,
                                uint32_t room);
// Destroys every entity.
LS_API void ls_world_clear(ls_world *world);

// A cached query, which is unrelated to a player's view. Its world owns it and destroys it. Queries
// with equal terms give the same ls_view.
typedef struct ls_view ls_view;

LS_API ls_view *ls_world_view(ls_world *world, const ls_query *query, ls_error *error);
// The matching rows, for `name_rows_of`. Valid until the world is next changed, hashed or saved.
// Writes are not checked: store only real ids in entity fields, or a snapshot will be refused.
LS_API const ls_batch *ls_view_batches(ls_view *view, uint32_t *count);

// ---- Watching it work.

typedef struct ls_world_stats {
    uint32_t struct_size;  // Set by the caller.
    uint32_t workers_used; // How many have run a batch.
    uint64_t batches, commands, job_merges, job_drops;
    ls_simd simd;
} ls_world_stats;

// Totals since the world was created.
LS_API void ls_world_read_stats(const ls_world *world, ls_world_stats *stats);

typedef struct ls_profiler {
    uint32_t struct_size;
    void *self;
    uint64_t (*now_ns)(void);
    // Called on the worker that did the work, for each batch, index, playback and piece of hashing.
    // `name` lasts as long as the world. Spans of one worker never overlap.
    void (*span)(void *self, const char *name, uint32_t worker, uint64_t begin_ns, uint64_t end_ns);
} ls_profiler;

// NULL turns it off. The struct is copied.
LS_API void ls_world_profile(ls_world *world, const ls_profiler *profiler);

LS_END_C

#endif
