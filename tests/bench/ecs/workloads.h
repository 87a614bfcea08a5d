// The workloads of Rust's ecs_bench_suite and a few more, and what a contender supplies for each.
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <lockstep/executor.h>
#include <lockstep/game.h>

LS_BEGIN_C

enum {
    THREADS = 2,
    BODIES = 10000, // Also the size of each table in SCHEDULE, and of ADD_REMOVE.
    FEW_BODIES = 1000,
    FRAGMENTS = 26,
    FRAGMENT_ROWS = 20,
    INVERSIONS = 100,
    DEFERRED = 100000,
    JOINS = 10,
    JOIN_ROWS = 128
};

// A body has these four, of 64, 12, 12 and 12 bytes. Every contender uses the same structs.
LS_COMPONENT(Transform, (array(f32, 16), cells));
LS_COMPONENT(Position, (f32, x), (f32, y), (f32, z));
LS_COMPONENT(Rotation, (f32, x), (f32, y), (f32, z));
LS_COMPONENT(Velocity, (f32, x), (f32, y), (f32, z));

// A starts as 1, B as 2, and so on.
LS_COMPONENT(A, (f32, value));
LS_COMPONENT(B, (f32, value));
LS_COMPONENT(C, (f32, value));
LS_COMPONENT(D, (f32, value));
LS_COMPONENT(E, (f32, value));

// BODIES values of each, as arrays of structs.
typedef struct bodies {
    Transform transforms[BODIES];
    Position positions[BODIES];
    Rotation rotations[BODIES];
    Velocity velocities[BODIES];
} bodies;

void fill_bodies(bodies *source);
// Inverts the matrix INVERSIONS times, then applies it to the position. One copy serves everyone.
void invert_and_apply(Transform *transform, Position *position);

// Each says what one run does; then what `result` returns.
typedef enum workload_id {
    INSERT,            // Spawns BODIES into an emptied world; the sum of Position.x.
    ITERATE,           // Position += Velocity; the sum of Position.x.
    FRAGMENTED,        // A += 1 through a query, over FRAGMENTS tables; the sum of A.
    FRAGMENTED_SYSTEM, // The same as a tick with one system.
    SCHEDULE,          // Swaps A-B, C-D and C-E over AB, ABC, ABCD and ABCE; the sums of A and C.
    HEAVY,             // invert_and_apply on FEW_BODIES; the sum of Position.x.
    ADD_REMOVE,        // Adds B to a list of entities, then removes it; all Bs seen in between.
    ADD_REMOVE_EACH,   // The same, with a call for each entity.
    DEFERRED_MOVE,     // A tick that adds B to each A, then one that removes it; likewise.
    DEFERRED_DESTROY,  // A tick in which each A destroys itself; all that were destroyed.
    DEFERRED_SPAWN,    // A tick in which each A spawns a B of twice its value; the sum of B.
    SNAPSHOT,          // Saves FEW_BODIES and restores them in a second world; its sum of x.
    EMPTY_TICK,        // JOINS dependent systems that add 1 to JOIN_ROWS values; what they added.
    WORKLOAD_COUNT
} workload_id;

typedef struct trial_options {
    const bodies *source;
    const ls_executor *executor; // THREADS workers.
    bool hashed;                 // Also hash the state after each change.
} trial_options;

// Each contender's file defines this for itself.
typedef struct scene scene;

// Only `run` is timed. A contender that sits a workload out leaves all of it NULL.
typedef struct trial {
    void (*set_up)(scene *s);
    void (*prepare)(scene *s); // Before each run. May be NULL.
    void (*run)(scene *s);
    double (*result)(scene *s);
} trial;

typedef struct contender {
    const char *version;
    scene *(*create)(const trial_options *options);
    void (*destroy)(scene *s);
    trial trials[WORKLOAD_COUNT];
} contender;

extern const contender on_lockstep, on_flecs, on_entt, on_arrays;

LS_END_C

#endif
