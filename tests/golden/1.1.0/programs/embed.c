// Runs a game inside another program: on that program's own threads, with a rollback, and looking
// at the world by name, without the game's headers.
//
//     example_embed orchard.so Tree height
#include <inttypes.h>
#include <lockstep/world.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define WORKERS 3
#define TICKS 120

// ---- An executor. A real one would hand the tasks to the program's job system.

typedef struct work {
    ls_task_function *task;
    void *data;
    uint32_t count;
    atomic_uint next_task, next_worker;
} work;

static void *take_tasks(void *argument) {
    work *shared = argument;
    uint32_t worker = shared->next_worker++;
    for (uint32_t index; (index = shared->next_task++) < shared->count;)
        shared->task(shared->data, index, worker);
    return NULL;
}

static void run_tasks(void *runs, ls_task_function *task, void *data, uint32_t count) {
    work shared = {.task = task, .data = data, .count = count};
    pthread_t helpers[WORKERS - 1];
    int started = 0;
    while (started < WORKERS - 1 &&
           pthread_create(&helpers[started], NULL, take_tasks, &shared) == 0)
        started++;
    take_tasks(&shared);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    ++*(uint64_t *)runs;
}

// ---- Stepping and rolling back.

static bool step_to(ls_world *world, uint64_t tick, ls_error *error) {
    while (ls_world_tick(world) < tick)
        if (!ls_world_step(world, NULL, error))
            return false;
    printf("tick %" PRIu64 " hash %016" PRIx64 "\n", tick, ls_world_hash(world));
    return true;
}

static bool step_twice(ls_world *world, ls_error *error) {
    ls_buffer saved = {0};
    if (!step_to(world, TICKS / 2, error))
        return false;
    ls_world_save_unchecked(world, &saved);
    bool done = step_to(world, TICKS, error) &&
                ls_world_restore(world, saved.data, saved.size, error) &&
                step_to(world, TICKS, error);
    ls_buffer_free(&saved);
    return done;
}

// ---- Type-erased access.

static const ls_field *find_number(const ls_type *type, const char *name) {
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        const ls_field *field = &type->fields[i];
        if (strcmp(field->name, name) == 0 && field->kind == LS_KIND_I32 &&
            field->shape == LS_SHAPE_SINGLE)
            return field;
    }
    return NULL;
}

static bool print_total(ls_world *world, const char *type_name, const char *field_name,
                        ls_error *error) {
    const ls_type *type = ls_world_type(world, type_name);
    const ls_field *field = find_number(type, field_name);
    if (!field) {
        snprintf(error->message, sizeof error->message, "the game has no such i32 field");
        return false;
    }
    const ls_term term = {.kind = LS_TERM_WITH, .type = type};
    const ls_query query = {"all", &term, 1};
    ls_view *view = ls_world_view(world, &query, error);
    uint8_t *value = view ? malloc(type->size) : NULL;
    if (!value)
        return false;
    int64_t total = 0;
    uint32_t count = 0;
    const ls_batch *batches = ls_view_batches(view, &count);
    for (const ls_batch *batch = batches; batch < batches + count; batch++)
        for (uint32_t row = 0; row < batch->count; row++)
            if (ls_world_get(world, batch->entities[row], type, value))
                total += *(const int32_t *)(value + field->offset);
    printf("count %" PRIu32 " total %" PRId64 "\n", ls_world_count(world, type), total);
    free(value);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s MODULE COMPONENT FIELD\n", argv[0]);
        return 2;
    }
    uint64_t runs = 0, presented = 0;
    const ls_executor executor = {
        .struct_size = sizeof executor, .workers = WORKERS, .self = &runs, .run = run_tasks};
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = &executor;
    ls_world_options options = ls_world_defaults();
    options.tuning = &tuning;
    options.user = &presented;

    ls_error error = {.message = "out of memory"};
    ls_module *module = ls_module_open(argv[1], &error);
    ls_world *world = module ? ls_world_create(ls_module_game(module), &options, &error) : NULL;
    bool done = world && step_twice(world, &error) && print_total(world, argv[2], argv[3], &error);
    if (done)
        printf("runs %" PRIu64 " presented %" PRIu64 "\n", runs, presented);
    else
        fprintf(stderr, "%s\n", error.message);
    ls_world_destroy(world);
    ls_module_close(module);
    return !done;
}
