// The workloads on bare arrays, with no engine: about the least that each can cost. Structural
// workloads keep a table of rows and an index from entity to row, and go an entity at a time.
#include "workloads.h"

#include "base/memory.h"

enum { SCHEDULE_ROWS = 4 * BODIES, HEAVY_CHUNK = 50, CAPACITY = 2 * DEFERRED };

typedef struct table {
    uint32_t count;
    uint32_t entities[DEFERRED];
    float a[DEFERRED], b[DEFERRED];
} table;

struct scene {
    trial_options options;
    bodies live, saved, copy;
    _Alignas(LS_CACHE_LINE) float positions[3 * BODIES], velocities[3 * BODIES];
    _Alignas(LS_CACHE_LINE) float a[SCHEDULE_ROWS], b[SCHEDULE_ROWS], c[3 * BODIES], de[2 * BODIES];
    table plain, with_b;
    uint32_t row_of[CAPACITY], free_ids[CAPACITY], free_count;
    uint32_t commands[DEFERRED];
    float payloads[DEFERRED];
    const table *commanded;
    double tally;
};

static void fill(float *values, size_t count, float value) {
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static double sum(const float *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static scene *create(const trial_options *options) {
    scene *s = memset(ls_allocate_aligned(sizeof *s), 0, sizeof *s);
    s->options = *options;
    return s;
}

static void destroy(scene *s) { ls_free_aligned(s); }

static void in_parallel(scene *s, ls_task_function *task, uint32_t count) {
    s->options.executor->run(s->options.executor->self, task, s, count);
}

// ---- Bodies.

static void copy_bodies(bodies *to, const bodies *from, size_t count) {
    memcpy(to->transforms, from->transforms, count * sizeof(Transform));
    memcpy(to->positions, from->positions, count * sizeof(Position));
    memcpy(to->rotations, from->rotations, count * sizeof(Rotation));
    memcpy(to->velocities, from->velocities, count * sizeof(Velocity));
}

static double sum_x_of(const bodies *all, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += all->positions[i].x;
    return total;
}

static void forget_bodies(scene *s) { memset(s->live.positions, 0, sizeof s->live.positions); }

static void insert(scene *s) {
    copy_bodies(&s->live, s->options.source, BODIES);
    for (uint32_t i = 0; i < BODIES; i++)
        s->plain.entities[i] = s->row_of[i] = i;
}

static void set_up_iterate(scene *s) {
    fill(s->positions, BODIES, 1);
    for (size_t axis = 0; axis < 3; axis++)
        fill(s->velocities + axis * BODIES, BODIES, (float)axis + 1);
}

static void iterate(scene *s) {
    for (size_t i = 0; i < 3 * BODIES; i++)
        s->positions[i] += s->velocities[i];
}

static void invert_chunk(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    scene *s = data;
    for (uint32_t i = index * HEAVY_CHUNK; i < (index + 1) * HEAVY_CHUNK; i++)
        invert_and_apply(&s->live.transforms[i], &s->live.positions[i]);
}

static void heavy(scene *s) { in_parallel(s, invert_chunk, FEW_BODIES / HEAVY_CHUNK); }

static void round_trip(scene *s) {
    copy_bodies(&s->saved, &s->live, FEW_BODIES);
    copy_bodies(&s->copy, &s->saved, FEW_BODIES);
}

// ---- Letters.

static void set_up_letters(scene *s) {
    fill(s->a, SCHEDULE_ROWS, 1);
    fill(s->b, SCHEDULE_ROWS, 2);
    fill(s->c, 3 * BODIES, 3);
    fill(s->de, BODIES, 4);
    fill(s->de + BODIES, BODIES, 5);
}

static void visit_fragments(scene *s) {
    for (size_t i = 0; i < FRAGMENTS * FRAGMENT_ROWS; i++)
        s->a[i] += 1;
}

static void swap(float *restrict first, float *restrict second, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

static void swap_share(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    scene *s = data;
    size_t wide = SCHEDULE_ROWS / THREADS, narrow = 2 * BODIES / THREADS;
    swap(s->a + index * wide, s->b + index * wide, wide);
    swap(s->c + index * narrow, s->de + index * narrow, narrow);
}

static void schedule(scene *s) { in_parallel(s, swap_share, THREADS); }

static void count_share(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    float *values = ((scene *)data)->a + index * (JOIN_ROWS / THREADS);
    for (size_t i = 0; i < JOIN_ROWS / THREADS; i++)
        values[i] += 1;
}

static void join_often(scene *s) {
    for (int i = 0; i < JOINS; i++)
        in_parallel(s, count_share, THREADS);
}

// ---- Structural changes.

static void append(scene *s, table *to, uint32_t entity, float a, float b) {
    uint32_t row = s->row_of[entity] = to->count++;
    to->entities[row] = entity;
    to->a[row] = a;
    if (to == &s->with_b)
        to->b[row] = b;
}

static float take_out(scene *s, table *from, uint32_t entity) {
    uint32_t row = s->row_of[entity], last = --from->count;
    float a = from->a[row];
    s->row_of[from->entities[row] = from->entities[last]] = row;
    from->a[row] = from->a[last];
    if (from == &s->with_b)
        from->b[row] = from->b[last];
    return a;
}

static void populate(scene *s, uint32_t count) {
    s->plain.count = s->with_b.count = 0;
    for (s->free_count = 0; s->free_count < CAPACITY; s->free_count++)
        s->free_ids[s->free_count] = CAPACITY - 1 - s->free_count;
    for (uint32_t i = 0; i < count; i++)
        append(s, &s->plain, s->commands[i] = s->free_ids[--s->free_count], 1, 0);
}

static void set_up_add_remove(scene *s) { populate(s, BODIES); }
static void refill(scene *s) { populate(s, DEFERRED); }

static void move_commanded(scene *s, table *from, table *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        append(s, to, s->commands[i], take_out(s, from, s->commands[i]), 2);
    s->tally += s->with_b.count;
}

static void add_and_remove(scene *s) {
    move_commanded(s, &s->plain, &s->with_b, BODIES);
    move_commanded(s, &s->with_b, &s->plain, BODIES);
}

// Each thread writes its own range of the commands, so they come out sorted.
static void record_share(void *data, uint32_t index, uint32_t worker LS_UNUSED) {
    scene *s = data;
    for (uint32_t i = index * DEFERRED / THREADS; i < (index + 1) * DEFERRED / THREADS; i++) {
        s->commands[i] = s->commanded->entities[i];
        s->payloads[i] = 2 * s->commanded->a[i];
    }
}

static void record_commands(scene *s, const table *from) {
    s->commanded = from;
    in_parallel(s, record_share, THREADS);
}

static void move_there_and_back(scene *s) {
    record_commands(s, &s->plain);
    move_commanded(s, &s->plain, &s->with_b, DEFERRED);
    record_commands(s, &s->with_b);
    move_commanded(s, &s->with_b, &s->plain, DEFERRED);
}

static void destroy_all(scene *s) {
    record_commands(s, &s->plain);
    for (uint32_t i = 0; i < DEFERRED; i++)
        (void)take_out(s, &s->plain, s->free_ids[s->free_count++] = s->commands[i]);
    s->tally += DEFERRED - s->plain.count;
}

static void spawn_all(scene *s) {
    record_commands(s, &s->plain);
    for (uint32_t i = 0; i < DEFERRED; i++)
        append(s, &s->with_b, s->free_ids[--s->free_count], 0, s->payloads[i]);
}

static double sum_inserted(scene *s) { return sum_x_of(&s->live, BODIES); }
static double sum_inverted(scene *s) { return sum_x_of(&s->live, FEW_BODIES); }
static double sum_restored(scene *s) { return sum_x_of(&s->copy, FEW_BODIES); }
static double sum_iterated(scene *s) { return sum(s->positions, BODIES); }
static double sum_fragments(scene *s) { return sum(s->a, FRAGMENTS * FRAGMENT_ROWS); }
static double sum_a_and_c(scene *s) { return sum(s->a, SCHEDULE_ROWS) + sum(s->c, 3 * BODIES); }
static double sum_added(scene *s) { return sum(s->a, JOIN_ROWS) - JOIN_ROWS; }
static double sum_b(scene *s) { return sum(s->with_b.b, s->with_b.count); }
static double tally(scene *s) { return s->tally; }

const contender on_arrays = {
    "",
    create,
    destroy,
    {
        [INSERT] = {forget_bodies, forget_bodies, insert, sum_inserted},
        [ITERATE] = {set_up_iterate, NULL, iterate, sum_iterated},
        [FRAGMENTED] = {set_up_letters, NULL, visit_fragments, sum_fragments},
        [FRAGMENTED_SYSTEM] = {set_up_letters, NULL, visit_fragments, sum_fragments},
        [SCHEDULE] = {set_up_letters, NULL, schedule, sum_a_and_c},
        [HEAVY] = {insert, NULL, heavy, sum_inverted},
        [ADD_REMOVE] = {set_up_add_remove, NULL, add_and_remove, tally},
        [ADD_REMOVE_EACH] = {set_up_add_remove, NULL, add_and_remove, tally},
        [DEFERRED_MOVE] = {refill, NULL, move_there_and_back, tally},
        [DEFERRED_DESTROY] = {refill, refill, destroy_all, tally},
        [DEFERRED_SPAWN] = {refill, refill, spawn_all, sum_b},
        [SNAPSHOT] = {insert, NULL, round_trip, sum_restored},
        [EMPTY_TICK] = {set_up_letters, NULL, join_often, sum_added},
    }};
