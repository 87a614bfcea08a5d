// Descriptors are a game's static declarations. These describe its behaviour: terms, queries,
// systems, jobs and the game itself. The macros of systems.h and spatial.h fill them in.
#ifndef LOCKSTEP_DESCRIPTORS_H
#define LOCKSTEP_DESCRIPTORS_H

#include <lockstep/types.h>

#define LS_MAX_TERMS 32
#define LS_MAX_SYSTEMS 1024
#define LS_MAX_FIXED_STEPS 64
#define LS_MAX_JOB_AGE_TICKS 256
#define LS_DEFAULT_BATCH_ROWS 1024

typedef struct ls_context ls_context;

// Within a group, systems run in the order of LS_SYSTEMS. The fixed step runs inside the simulation
// group, at the place where its first system is listed, or at the end if it has no systems.
typedef enum ls_group {
    LS_INITIALIZATION,
    LS_SIMULATION, // The default.
    LS_FIXED_STEP,
    LS_PRESENTATION // Only reads, and sends notices.
} ls_group;

// Where commands are played. A system's default is the end of its own group.
typedef enum ls_point {
    LS_BEGIN_INITIALIZATION,
    LS_END_INITIALIZATION,
    LS_BEGIN_SIMULATION,
    LS_BEGIN_FIXED_STEP,
    LS_END_FIXED_STEP,
    LS_END_SIMULATION,
    LS_POINT_COUNT
} ls_point;

// systems.h says what each term means.
typedef enum ls_term_kind {
    LS_TERM_READ = 1,
    LS_TERM_WRITE,
    LS_TERM_MAYBE,
    LS_TERM_WITH,
    LS_TERM_WITHOUT,
    LS_TERM_ANY,
    LS_TERM_EVEN_DISABLED,
    LS_TERM_LOOKUP,
    LS_TERM_MODIFY,
    LS_TERM_READ_SINGLETON,
    LS_TERM_WRITE_SINGLETON,
    LS_TERM_REDUCE,
    LS_TERM_SEND,
    LS_TERM_RECEIVE,
    LS_TERM_SWEPT,
    LS_TERM_IF_SINGLETON,
    LS_TERM_IF_ANY,
    LS_TERM_NEAR,
    LS_TERM_GROUP,
    LS_TERM_PLAYBACK,
    LS_TERM_SEQUENTIAL,
    LS_TERM_BATCH,
    LS_TERM_PLACE,
    LS_TERM_CARRY,
    LS_TERM_CELL,
    LS_TERM_COARSE,
    LS_TERM_SORT_ROWS,
    LS_TERM_SWEEP,
    LS_TERM_PREDICTED
} ls_term_kind;

typedef void ls_merge_function(void *total, const void *part);

typedef struct ls_term {
    uint32_t kind;
    const ls_type *type;
    const void *subject; // The ls_query of `if_any`, or the index (an ls_system) of `near`.
    int64_t first, second;
    ls_merge_function *merge; // Of a custom reduction.
} ls_term;

typedef struct ls_query {
    const char *name;
    const ls_term *terms;
    uint32_t term_count;
} ls_query;

// Adjacent matching rows of one table.
typedef struct ls_batch {
    uint32_t count;
    uint32_t first;            // The first row's place in the columns.
    const ls_entity *entities; // `count` ids.
    // For each term, its array of column pointers or its value. NULL where it has neither.
    void *const *data;
    // In a visit to a trait: the component visited, its LS_METHODS, and all its columns.
    const ls_type *implementer;
    const void *methods;
    void *const *implementer_columns;
} ls_batch;

typedef struct ls_chunk ls_chunk;

// One part of a job's work.
struct ls_chunk {
    uint32_t index, count;
    uint64_t start_tick;
    const void *items;    // `count` extracted items, or NULL in a zero-copy job.
    const void *shared;   // The extracted value that all chunks read, or NULL.
    const ls_batch *rows; // The live columns of a zero-copy job, or NULL.
    void *results;        // `count` results, zeroed before `execute`.
    void *scratch;        // `scratch_bytes` for `execute` alone, with no defined content.
    // True once the result will be dropped. A long `execute` asks now and then, and returns.
    bool (*cancelled)(const ls_chunk *chunk);
    const void *(*data)(const ls_chunk *chunk, const ls_type *type); // For LS_CHUNK_DATA.
};

// A job copies items out of the world with `extract`, runs `execute` on chunks of them in parallel,
// and brings the results back with `merge`, in chunk order. A job with no `extract` is zero-copy:
// its chunks are the rows that its terms match. A zero-copy job finishes within the tick under
// every policy, and so does any job in the fixed step.
typedef struct ls_job {
    const ls_type *item, *shared, *result; // Each an LS_STRUCT, or NULL.
    void (*extract)(ls_context *cx);       // Calls LS_JOB_ITEM and LS_JOB_SHARED.
    void (*execute)(const ls_chunk *chunk);
    void (*merge)(ls_context *cx, const ls_chunk *chunk);
    uint32_t chunk_items;   // 0 means 64.
    uint32_t scratch_bytes; // For each running chunk.
    uint32_t max_age_ticks; // Under best-effort, an older result is dropped. 0 means 1.
} ls_job;

typedef enum ls_form {
    LS_FORM_ROWS = 1, // `run` is called for each batch.
    LS_FORM_TASK,     // `run` is called once.
    LS_FORM_JOB,
    LS_FORM_INDEX,
    LS_FORM_SWEEP // `run` is called with an ls_tiles as the data of its first term.
} ls_form;

typedef void ls_run_function(ls_context *cx, const ls_batch *batch);

typedef struct ls_system {
    const char *name;
    uint32_t form;
    uint32_t term_count;
    const ls_term *terms;
    // One for each ls_simd. All give the same bits, and all but the first may be NULL.
    ls_run_function *run[LS_SIMD_LEVELS];
    const ls_job *job;
} ls_system;

// Hooks run alone, so they declare no access. C++ must name these members in this order.
typedef struct ls_game {
    uint32_t abi, struct_size, simulation_version; // LS_GAME_HEADER.
    const char *name;
    uint32_t rules_version; // Raise it with every change that alters a hash.
    uint32_t tick_rate_hz;  // 0 means 30.
    uint32_t max_players;   // 0 means LS_MAX_PLAYERS.
    uint32_t fixed_steps;   // How often the fixed step runs in a tick. 0 means 1.
    const char *hints;      // For generic clients, as LS_HINT is.
    // The commands of these three play as each returns. The result of `start` is tick 0.
    void (*start)(ls_context *cx);
    // These run just after LS_BEGIN_INITIALIZATION, in the order of the tick's inputs.
    void (*join)(ls_context *cx, ls_player player);
    void (*leave)(ls_context *cx, ls_player player);
    // Only reads. Fills the game's LS_RESULT when the match ends, whoever ends it.
    void (*finish)(ls_context *cx, void *result);
    const ls_type *const *types;     // Those that no system's terms name. Ends with NULL.
    const ls_system *const *systems; // In serial order. Ends with NULL.
    // An LS_STRUCT that each player brings to the join, such as a loadout, or NULL.
    const ls_type *join_type;
    // How many teams a join may choose from. One that names none gets the seat number modulo this.
    // With 0 no join may name a team, and a player's team is their seat number.
    uint32_t teams;
    // The memory that one tick may use, in every program that runs the game. With 0 the member of
    // this name in ls_world_options decides.
    uint32_t max_tick_megabytes;
    // Runs like `join` when a player's link is lost, and when it is back. The two alternate.
    void (*link)(ls_context *cx, ls_player player, bool connected);
    // The files of data types for which a match is given none. Ends with one whose name is NULL.
    const ls_data_file *default_data;
} ls_game;

#define LS_GAME_HEADER                                                                             \
    .abi = LS_MODULE_ABI, .struct_size = sizeof(ls_game),                                          \
    .simulation_version = LS_SIMULATION_VERSION

// The `const ls_game` that a module exports.
#define LS_GAME_SYMBOL "ls_game_module"

#endif
