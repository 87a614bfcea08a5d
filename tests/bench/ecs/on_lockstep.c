// The workloads on Lockstep's public API. The hashed form asks for the hash after every change.
#include "workloads.h"

#include "bench/support/bench.h"
#include <lockstep/world.h>

struct scene {
    trial_options options;
    ls_game game;
    ls_world *world, *copy;
    ls_view *view;
    ls_buffer saved;
    ls_error error;
    double tally;
    ls_entity entities[DEFERRED];
    float axes[9][BODIES]; // The source's three vectors, as columns.
};

// ---- Systems.

LS_SYSTEM(advance, (write, Position, at), (read, Velocity, velocity)) {
    at->x += velocity->x;
    at->y += velocity->y;
    at->z += velocity->z;
}

LS_SYSTEM(count_up, (write, A, a)) { a->value += 1; }

#define SWAP_SYSTEM(name, First, Second)                                                           \
    LS_SYSTEM(name, (write, First, first), (write, Second, second)) {                              \
        float kept = first->value;                                                                 \
        first->value = second->value;                                                              \
        second->value = kept;                                                                      \
    }
SWAP_SYSTEM(swap_ab, A, B)
SWAP_SYSTEM(swap_cd, C, D)
SWAP_SYSTEM(swap_ce, C, E)

LS_SYSTEM(invert, (write, Transform, transform), (write, Position, at), (batch, 64)) {
    invert_and_apply(transform, at);
}

LS_SYSTEM(add_b, (with, A), (without, B)) { ls_add(cx, self, LS_VALUE(B, 2)); }
LS_SYSTEM(remove_b, (with, B)) { ls_remove(cx, self, LS_TYPE(B)); }
LS_SYSTEM(destroy_self, (with, A)) { ls_destroy(cx, self); }
LS_SYSTEM(spawn_b, (read, A, a)) { LS_SPAWN(cx, LS_VALUE(B, 2 * a->value)); }

// Each may read, on any entity, what the one before it wrote, so a join must lie between them.
#define JOIN_SYSTEM(name, Own, Other)                                                              \
    LS_SYSTEM(name, (write, Own, own), (lookup, Other), (batch, JOIN_ROWS / THREADS)) {            \
        own->value += 1;                                                                           \
    }
#define JOIN_PAIR(n) JOIN_SYSTEM(a##n, A, B) JOIN_SYSTEM(b##n, B, A)
// clang-format off
JOIN_PAIR(1) JOIN_PAIR(2) JOIN_PAIR(3) JOIN_PAIR(4) JOIN_PAIR(5)

#define EACH_MARKER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) \
    X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25)
#define DECLARE_MARKER(n) LS_COMPONENT(Marker##n, (f32, value));
#define MARKER_TYPE(n) LS_TYPE(Marker##n),
EACH_MARKER(DECLARE_MARKER)

static const ls_type *const FRAGMENT_TYPES[] = {EACH_MARKER(MARKER_TYPE) LS_TYPE(A), NULL};
static const ls_type *const LETTERS[] = {LS_TYPE(A), LS_TYPE(B), LS_TYPE(C), LS_TYPE(D), LS_TYPE(E), NULL};
static const ls_type *const BODY_TYPES[] = {LS_TYPE(Transform), LS_TYPE(Position), LS_TYPE(Rotation), LS_TYPE(Velocity), NULL};

#define SYSTEM_LIST(name, ...) static const ls_game name = {LS_SYSTEMS(__VA_ARGS__)}
// clang-format on

SYSTEM_LIST(ITERATING, advance);
SYSTEM_LIST(COUNTING, count_up);
SYSTEM_LIST(SWAPPING, swap_ab, swap_cd, swap_ce);
SYSTEM_LIST(INVERTING, invert);
SYSTEM_LIST(MOVING, add_b, remove_b);
SYSTEM_LIST(DESTROYING, destroy_self);
SYSTEM_LIST(SPAWNING, spawn_b);
SYSTEM_LIST(JOINING, a1, b1, a2, b2, a3, b3, a4, b4, a5, b5);

LS_QUERY(every_a, (write, A, a));
LS_QUERY(every_b, (read, B, b));
LS_QUERY(every_c, (read, C, c));
LS_QUERY(every_position, (read, Position, at));

// ---- Worlds.

static scene *create(const trial_options *options) {
    scene *s = calloc(1, sizeof *s);
    LS_ASSERT(s);
    s->options = *options;
    for (size_t i = 0; i < BODIES; i++) {
        float row[9];
        memcpy(row, &options->source->positions[i], sizeof(Position));
        memcpy(row + 3, &options->source->rotations[i], sizeof(Rotation));
        memcpy(row + 6, &options->source->velocities[i], sizeof(Velocity));
        for (size_t axis = 0; axis < 9; axis++)
            s->axes[axis][i] = row[axis];
    }
    return s;
}

static void destroy(scene *s) {
    ls_world_destroy(s->world);
    if (s->copy)
        ls_world_destroy(s->copy);
    ls_buffer_free(&s->saved);
    free(s);
}

static ls_world *open_world(scene *s, const ls_type *const *types, const ls_game *rules,
                            uint32_t threads) {
    static const ls_system *const no_systems[] = {NULL};
    s->game = (ls_game){LS_GAME_HEADER, .name = "bench", .rules_version = 1, .types = types,
                        .systems = rules ? rules->systems : no_systems};
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = threads > 1 ? s->options.executor : NULL;
    tuning.hash_on_demand = !s->options.hashed;
    ls_world_options options = ls_world_defaults();
    options.tuning = &tuning;
    ls_world *world = ls_world_create(&s->game, &options, &s->error);
    require(world, s->error.message);
    return world;
}

static void hash_if_asked(const scene *s, ls_world *world) {
    if (s->options.hashed)
        (void)ls_world_hash(world);
}

static void spawn_bodies(scene *s, uint32_t count) {
    Transform_const_columns transforms = {&s->options.source->transforms->cells};
    Position_const_columns positions = {s->axes[0], s->axes[1], s->axes[2]};
    Rotation_const_columns rotations = {s->axes[3], s->axes[4], s->axes[5]};
    Velocity_const_columns velocities = {s->axes[6], s->axes[7], s->axes[8]};
    const ls_column_source sources[] = {{LS_TYPE(Transform), &transforms},
                                        {LS_TYPE(Position), &positions},
                                        {LS_TYPE(Rotation), &rotations},
                                        {LS_TYPE(Velocity), &velocities}};
    require(ls_world_spawn_columns(s->world, sources, 4, count, NULL, &s->error), s->error.message);
    hash_if_asked(s, s->world);
}

static void apply(scene *s, ls_command command, uint32_t count, ls_value value) {
    require(ls_world_apply(s->world, command, s->entities, count, value, &s->error),
            s->error.message);
    hash_if_asked(s, s->world);
}

// `letters` is such as "ABD".
static void spawn_letters(scene *s, const char *letters, uint32_t count) {
    ls_column_source sources[5] = {{0}};
    uint32_t kinds = (uint32_t)strlen(letters);
    for (uint32_t i = 0; i < kinds; i++)
        sources[i] = (ls_column_source){LETTERS[letters[i] - 'A'], NULL};
    require(ls_world_spawn_columns(s->world, sources, kinds, count, s->entities, &s->error),
            s->error.message);
    for (uint32_t i = 0; i < kinds; i++)
        apply(s, LS_COMMAND_SET, count,
              (ls_value){sources[i].type, &(float){(float)(letters[i] - 'A' + 1)}});
}

// Of the first field of the query's first term.
static double sum_of(scene *s, ls_world *world, const ls_query *query) {
    ls_view *view = ls_world_view(world, query, &s->error);
    require(view, s->error.message);
    uint32_t count;
    const ls_batch *batches = ls_view_batches(view, &count);
    double sum = 0;
    for (const ls_batch *batch = batches; batch < batches + count; batch++)
        for (uint32_t row = 0; row < batch->count; row++)
            sum += (*(const float *const *)batch->data[0])[batch->first + row];
    return sum;
}

static void step(scene *s) {
    require(ls_world_step(s->world, NULL, &s->error), s->error.message);
    hash_if_asked(s, s->world);
}

// ---- The workloads.

static void set_up_insert(scene *s) { s->world = open_world(s, BODY_TYPES, NULL, 1); }

static void empty(scene *s) {
    ls_world_clear(s->world);
    hash_if_asked(s, s->world);
}

static void insert(scene *s) { spawn_bodies(s, BODIES); }

static void set_up_iterate(scene *s) {
    s->world = open_world(s, BODY_TYPES, &ITERATING, 1);
    spawn_bodies(s, BODIES);
}

static void set_up_fragments(scene *s) {
    s->world = open_world(s, FRAGMENT_TYPES, &COUNTING, 1);
    for (size_t i = 0; i < FRAGMENTS * FRAGMENT_ROWS; i++) {
        const ls_value values[] = {{FRAGMENT_TYPES[i / FRAGMENT_ROWS], NULL}, LS_VALUE(A, 1)};
        require(ls_world_spawn(s->world, values, 2, &s->error) != LS_NO_ENTITY, s->error.message);
    }
    s->view = ls_world_view(s->world, &every_a, &s->error);
    require(s->view, s->error.message);
}

static void visit_fragments(scene *s) {
    uint32_t count;
    const ls_batch *batches = ls_view_batches(s->view, &count);
    for (uint32_t i = 0; i < count; i++) {
        every_a_rows rows = every_a_rows_of(&batches[i]);
        for (size_t row = 0; row < rows.count; row++)
            rows.a.value[row] += 1;
    }
    hash_if_asked(s, s->world);
}

static void set_up_schedule(scene *s) {
    s->world = open_world(s, LETTERS, &SWAPPING, THREADS);
    spawn_letters(s, "AB", BODIES);
    spawn_letters(s, "ABC", BODIES);
    spawn_letters(s, "ABCD", BODIES);
    spawn_letters(s, "ABCE", BODIES);
}

static void set_up_heavy(scene *s) {
    s->world = open_world(s, BODY_TYPES, &INVERTING, THREADS);
    spawn_bodies(s, FEW_BODIES);
}

static void set_up_add_remove(scene *s) {
    s->world = open_world(s, LETTERS, NULL, 1);
    spawn_letters(s, "A", BODIES);
}

static void add_and_remove(scene *s) {
    apply(s, LS_COMMAND_ADD, BODIES, LS_VALUE(B, 2));
    s->tally += ls_world_count(s->world, LS_TYPE(B));
    apply(s, LS_COMMAND_REMOVE, BODIES, LS_DEFAULTS(B));
}

// The hashed form asks for the hash after each of the two passes.
static void apply_to_each(scene *s, ls_command command, ls_value value) {
    for (size_t i = 0; i < BODIES; i++)
        require(ls_world_apply(s->world, command, &s->entities[i], 1, value, &s->error),
                s->error.message);
    hash_if_asked(s, s->world);
}

static void add_and_remove_each(scene *s) {
    apply_to_each(s, LS_COMMAND_ADD, LS_VALUE(B, 2));
    s->tally += ls_world_count(s->world, LS_TYPE(B));
    apply_to_each(s, LS_COMMAND_REMOVE, LS_DEFAULTS(B));
}

static void set_up_move(scene *s) {
    s->world = open_world(s, LETTERS, &MOVING, THREADS);
    spawn_letters(s, "A", DEFERRED);
}

static void move_there_and_back(scene *s) {
    step(s);
    s->tally += ls_world_count(s->world, LS_TYPE(B));
    step(s);
}

static void set_up_destroy(scene *s) { s->world = open_world(s, LETTERS, &DESTROYING, THREADS); }
static void set_up_spawn(scene *s) { s->world = open_world(s, LETTERS, &SPAWNING, THREADS); }

static void refill(scene *s) {
    empty(s);
    spawn_letters(s, "A", DEFERRED);
}

static void destroy_all(scene *s) {
    step(s);
    s->tally += DEFERRED - ls_world_count(s->world, NULL);
}

static void set_up_snapshot(scene *s) {
    s->copy = open_world(s, BODY_TYPES, NULL, 1);
    s->world = open_world(s, BODY_TYPES, NULL, 1);
    spawn_bodies(s, FEW_BODIES);
}

// No peer has a checksum, so it counts as hashing.
static void round_trip(scene *s) {
    s->saved.size = 0;
    (s->options.hashed ? ls_world_save : ls_world_save_unchecked)(s->world, &s->saved);
    require(ls_world_restore(s->copy, s->saved.data, s->saved.size, &s->error), s->error.message);
    hash_if_asked(s, s->copy);
}

static void set_up_joins(scene *s) {
    s->world = open_world(s, LETTERS, &JOINING, THREADS);
    spawn_letters(s, "AB", JOIN_ROWS);
}

static double sum_x(scene *s) { return sum_of(s, s->copy ? s->copy : s->world, &every_position); }
static double sum_a(scene *s) { return sum_of(s, s->world, &every_a); }
static double sum_b(scene *s) { return sum_of(s, s->world, &every_b); }
static double sum_a_and_c(scene *s) { return sum_a(s) + sum_of(s, s->world, &every_c); }
static double sum_added(scene *s) { return sum_a(s) + sum_b(s) - 3 * JOIN_ROWS; }
static double tally(scene *s) { return s->tally - sum_b(s); }

const contender on_lockstep = {
    LS_VERSION,
    create,
    destroy,
    {
        [INSERT] = {set_up_insert, empty, insert, sum_x},
        [ITERATE] = {set_up_iterate, NULL, step, sum_x},
        [FRAGMENTED] = {set_up_fragments, NULL, visit_fragments, sum_a},
        [FRAGMENTED_SYSTEM] = {set_up_fragments, NULL, step, sum_a},
        [SCHEDULE] = {set_up_schedule, NULL, step, sum_a_and_c},
        [HEAVY] = {set_up_heavy, NULL, step, sum_x},
        [ADD_REMOVE] = {set_up_add_remove, NULL, add_and_remove, tally},
        [ADD_REMOVE_EACH] = {set_up_add_remove, NULL, add_and_remove_each, tally},
        [DEFERRED_MOVE] = {set_up_move, NULL, move_there_and_back, tally},
        [DEFERRED_DESTROY] = {set_up_destroy, refill, destroy_all, tally},
        [DEFERRED_SPAWN] = {set_up_spawn, refill, step, sum_b},
        [SNAPSHOT] = {set_up_snapshot, NULL, round_trip, sum_x},
        [EMPTY_TICK] = {set_up_joins, NULL, step, sum_added},
    }};
