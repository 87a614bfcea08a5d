// The workloads on flecs 4, through its C API: bulk inserts, cached queries, and systems that get
// whole columns. Tables keep their memory between runs. Where B is added it gets no value, which
// spares flecs a write that the others make.
#include "workloads.h"

#include "base/error.h"
#include "base/memory.h"
#include <flecs.h>

enum { TRANSFORM, POSITION, ROTATION, VELOCITY, PARTS };

static const size_t PART_BYTES[PARTS] = {sizeof(Transform), sizeof(Position), sizeof(Rotation),
                                         sizeof(Velocity)};

struct scene {
    const bodies *source;
    ecs_world_t *world;
    ecs_entity_t parts[PARTS], letters[5];
    ecs_query_t *query;
    scene *copy;
    bodies saved;
    ecs_entity_t entities[DEFERRED];
    float values[5][DEFERRED];
    double tally;
};

#define LETTER(s, letter) ((s)->letters[(letter) - 'A'])

// ---- Systems.

// As flat floats, which vectorises better than a loop over structs of three.
static void advance(ecs_iter_t *it) {
    float *restrict at = ecs_field_w_size(it, sizeof(Position), 0);
    const float *restrict velocity = ecs_field_w_size(it, sizeof(Velocity), 1);
    for (int32_t i = 0, count = 3 * it->count; i < count; i++)
        at[i] += velocity[i];
}

static void count_up(ecs_iter_t *it) {
    float *values = ecs_field(it, float, 0);
    for (int32_t i = 0, count = it->count; i < count; i++)
        values[i] += 1;
}

static void swap(ecs_iter_t *it) {
    float *restrict first = ecs_field(it, float, 0), *restrict second = ecs_field(it, float, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        float kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

static void invert(ecs_iter_t *it) {
    Transform *transforms = ecs_field(it, Transform, 0);
    Position *positions = ecs_field(it, Position, 1);
    for (int32_t i = 0; i < it->count; i++)
        invert_and_apply(&transforms[i], &positions[i]);
}

static void add_b(ecs_iter_t *it) {
    for (int32_t i = 0; i < it->count; i++)
        ecs_add_id(it->world, it->entities[i], LETTER((scene *)it->ctx, 'B'));
}

static void remove_b(ecs_iter_t *it) {
    for (int32_t i = 0; i < it->count; i++)
        ecs_remove_id(it->world, it->entities[i], LETTER((scene *)it->ctx, 'B'));
}

static void destroy_self(ecs_iter_t *it) {
    for (int32_t i = 0; i < it->count; i++)
        ecs_delete(it->world, it->entities[i]);
}

static void spawn_b(ecs_iter_t *it) {
    const float *values = ecs_field(it, float, 0);
    for (int32_t i = 0; i < it->count; i++)
        ecs_set_id(it->world, ecs_new(it->world), LETTER((scene *)it->ctx, 'B'), sizeof(B),
                   &(B){2 * values[i]});
}

// ---- Worlds.

static ecs_entity_t declare(scene *s, size_t size) {
    return ecs_component_init(
        s->world, &(ecs_component_desc_t){.type = {.size = (ecs_size_t)size, .alignment = 4}});
}

static scene *create(const trial_options *options) {
    scene *s = LS_NEW(scene);
    s->source = options->source;
    s->world = ecs_init();
    for (size_t i = 0; i < PARTS; i++)
        s->parts[i] = declare(s, PART_BYTES[i]);
    for (size_t i = 0; i < LS_COUNT_OF(s->letters); i++) {
        s->letters[i] = declare(s, sizeof(float));
        for (size_t row = 0; row < DEFERRED; row++)
            s->values[i][row] = (float)i + 1;
    }
    return s;
}

static void destroy(scene *s) {
    if (s->copy)
        destroy(s->copy);
    ecs_fini(s->world);
    free(s);
}

static void add_system(scene *s, ecs_iter_action_t run, uint32_t threads, ecs_term_t first,
                       ecs_term_t second) {
    if (threads > 1 && ecs_get_stage_count(s->world) == 1)
        ecs_set_threads(s->world, (int32_t)threads);
    ecs_entity_t system = ecs_new_w_pair(s->world, EcsDependsOn, EcsOnUpdate);
    LS_ASSERT(ecs_system_init(s->world, &(ecs_system_desc_t){.entity = system,
                                                             .query.terms = {first, second},
                                                             .callback = run,
                                                             .ctx = s,
                                                             .multi_threaded = threads > 1}));
}

static ecs_term_t term(ecs_entity_t component) { return (ecs_term_t){.id = component}; }

static ecs_query_t *cached_query(scene *s, ecs_entity_t first, ecs_entity_t second) {
    return ecs_query_init(s->world, &(ecs_query_desc_t){.terms = {term(first), term(second)},
                                                        .cache_kind = EcsQueryCacheAll});
}

static void spawn_bodies(scene *s, const bodies *from, int32_t count) {
    const void *data[] = {from->transforms, from->positions, from->rotations, from->velocities};
    ecs_bulk_desc_t bulk = {.count = count, .data = (void **)data};
    memcpy(bulk.ids, s->parts, sizeof s->parts);
    ecs_bulk_init(s->world, &bulk);
}

static void spawn_letters(scene *s, const char *letters, int32_t count) {
    void *data[5];
    ecs_bulk_desc_t bulk = {.count = count, .data = data};
    for (size_t i = 0; letters[i]; i++) {
        bulk.ids[i] = LETTER(s, letters[i]);
        data[i] = s->values[letters[i] - 'A'];
    }
    memcpy(s->entities, ecs_bulk_init(s->world, &bulk), (size_t)count * sizeof *s->entities);
}

// The component is in one table at most. ecs_delete_with would free that table's memory.
static void delete_each(scene *s, ecs_entity_t component) {
    ecs_iter_t it = ecs_each_id(s->world, component);
    if (ecs_each_next(&it))
        ecs_table_clear_entities(s->world, it.table);
}

static double sum_of(scene *s, ecs_entity_t component, size_t size) {
    double sum = 0;
    for (ecs_iter_t it = ecs_each_id(s->world, component); ecs_each_next(&it);)
        for (size_t i = 0; i < (size_t)it.count; i++)
            sum += ((const float *)ecs_field_w_size(&it, size, 0))[i * size / sizeof(float)];
    return sum;
}

// With the time given, flecs reads no clock.
static void step(scene *s) { ecs_progress(s->world, 1); }

// ---- The workloads.

static void empty(scene *s) { delete_each(s, s->parts[POSITION]); }
static void insert(scene *s) { spawn_bodies(s, s->source, BODIES); }

static void set_up_iterate(scene *s) {
    insert(s);
    s->query = cached_query(s, s->parts[POSITION], s->parts[VELOCITY]);
}

static void iterate(scene *s) {
    for (ecs_iter_t it = ecs_query_iter(s->world, s->query); ecs_query_next(&it);)
        advance(&it);
}

static void set_up_fragments(scene *s) {
    for (size_t i = 0; i < FRAGMENTS; i++) {
        ecs_entity_t marker = declare(s, sizeof(float));
        ecs_bulk_init(s->world, &(ecs_bulk_desc_t){.count = FRAGMENT_ROWS,
                                                   .ids = {LETTER(s, 'A'), marker},
                                                   .data = (void *[]){s->values[0], NULL}});
    }
    s->query = cached_query(s, LETTER(s, 'A'), 0);
    add_system(s, count_up, 1, term(LETTER(s, 'A')), term(0));
}

static void visit_fragments(scene *s) {
    for (ecs_iter_t it = ecs_query_iter(s->world, s->query); ecs_query_next(&it);)
        count_up(&it);
}

static void set_up_schedule(scene *s) {
    spawn_letters(s, "AB", BODIES);
    spawn_letters(s, "ABC", BODIES);
    spawn_letters(s, "ABCD", BODIES);
    spawn_letters(s, "ABCE", BODIES);
    add_system(s, swap, THREADS, term(LETTER(s, 'A')), term(LETTER(s, 'B')));
    add_system(s, swap, THREADS, term(LETTER(s, 'C')), term(LETTER(s, 'D')));
    add_system(s, swap, THREADS, term(LETTER(s, 'C')), term(LETTER(s, 'E')));
}

static void set_up_heavy(scene *s) {
    spawn_bodies(s, s->source, FEW_BODIES);
    add_system(s, invert, THREADS, term(s->parts[TRANSFORM]), term(s->parts[POSITION]));
}

static void set_up_add_remove(scene *s) { spawn_letters(s, "A", BODIES); }

static void add_and_remove(scene *s) {
    for (size_t i = 0; i < BODIES; i++)
        ecs_add_id(s->world, s->entities[i], LETTER(s, 'B'));
    s->tally += ecs_count_id(s->world, LETTER(s, 'B'));
    for (size_t i = 0; i < BODIES; i++)
        ecs_remove_id(s->world, s->entities[i], LETTER(s, 'B'));
}

static void refill(scene *s) { spawn_letters(s, "A", DEFERRED); }

static void set_up_move(scene *s) {
    refill(s);
    // With its table made first, remove_b is active from the start, and waits for the next tick.
    ecs_table_add_id(s->world, ecs_get_table(s->world, s->entities[0]), LETTER(s, 'B'));
    add_system(s, add_b, THREADS, term(LETTER(s, 'A')),
               (ecs_term_t){.id = LETTER(s, 'B'), .oper = EcsNot, .inout = EcsInOutNone});
    add_system(s, remove_b, THREADS, term(LETTER(s, 'B')), term(0));
}

static void move_there_and_back(scene *s) {
    step(s);
    s->tally += ecs_count_id(s->world, LETTER(s, 'B'));
    step(s);
}

static void set_up_destroy(scene *s) {
    add_system(s, destroy_self, THREADS, term(LETTER(s, 'A')), term(0));
}

static void destroy_all(scene *s) {
    step(s);
    s->tally += DEFERRED - ecs_count_id(s->world, LETTER(s, 'A'));
}

// flecs cannot make entities from a multithreaded system.
static void set_up_spawn(scene *s) {
    refill(s);
    add_system(s, spawn_b, 1, term(LETTER(s, 'A')), term(0));
}

static void delete_spawned(scene *s) { delete_each(s, LETTER(s, 'B')); }

static void set_up_snapshot(scene *s) {
    spawn_bodies(s, s->source, FEW_BODIES);
    s->query = cached_query(s, s->parts[POSITION], 0);
    s->copy = create(&(trial_options){.source = s->source});
}

// flecs 4 has no binary snapshot. This copies the columns out and in, and keeps no ids.
static void round_trip(scene *s) {
    void *to[] = {s->saved.transforms, s->saved.positions, s->saved.rotations, s->saved.velocities};
    for (ecs_iter_t it = ecs_query_iter(s->world, s->query); ecs_query_next(&it);)
        for (size_t i = 0; i < PARTS; i++)
            memcpy(to[i], ecs_table_get_id(s->world, it.table, s->parts[i], 0),
                   (size_t)it.count * PART_BYTES[i]);
    empty(s->copy);
    spawn_bodies(s->copy, &s->saved, FEW_BODIES);
}

// A write to A on unnamed entities makes the pipeline join before the next reader of A.
static void set_up_joins(scene *s) {
    spawn_letters(s, "A", JOIN_ROWS);
    for (int i = 0; i < JOINS; i++)
        add_system(s, count_up, THREADS, term(LETTER(s, 'A')),
                   (ecs_term_t){.id = LETTER(s, 'A'), .src.id = EcsIsEntity, .inout = EcsOut});
}

static double sum_x(scene *s) { return sum_of(s, s->parts[POSITION], sizeof(Position)); }
static double sum_restored(scene *s) { return sum_x(s->copy); }
static double sum_a(scene *s) { return sum_of(s, LETTER(s, 'A'), sizeof(A)); }
static double sum_b(scene *s) { return sum_of(s, LETTER(s, 'B'), sizeof(B)); }
static double sum_a_and_c(scene *s) { return sum_a(s) + sum_of(s, LETTER(s, 'C'), sizeof(C)); }
static double tally(scene *s) { return s->tally - ecs_count_id(s->world, LETTER(s, 'B')); }

static double sum_added(scene *s) {
    const ecs_world_info_t *info = ecs_get_world_info(s->world);
    LS_ASSERT(info->merge_count_total / info->frame_count_total == JOINS);
    return sum_a(s) - JOIN_ROWS;
}

const contender on_flecs = {
    FLECS_VERSION,
    create,
    destroy,
    {
        [INSERT] = {empty, empty, insert, sum_x},
        [ITERATE] = {set_up_iterate, NULL, iterate, sum_x},
        [FRAGMENTED] = {set_up_fragments, NULL, visit_fragments, sum_a},
        [FRAGMENTED_SYSTEM] = {set_up_fragments, NULL, step, sum_a},
        [SCHEDULE] = {set_up_schedule, NULL, step, sum_a_and_c},
        [HEAVY] = {set_up_heavy, NULL, step, sum_x},
        [ADD_REMOVE] = {set_up_add_remove, NULL, add_and_remove, tally},
        [ADD_REMOVE_EACH] = {set_up_add_remove, NULL, add_and_remove, tally},
        [DEFERRED_MOVE] = {set_up_move, NULL, move_there_and_back, tally},
        [DEFERRED_DESTROY] = {set_up_destroy, refill, destroy_all, tally},
        [DEFERRED_SPAWN] = {set_up_spawn, delete_spawned, step, sum_b},
        [SNAPSHOT] = {set_up_snapshot, NULL, round_trip, sum_restored},
        [EMPTY_TICK] = {set_up_joins, NULL, step, sum_added},
    }};
