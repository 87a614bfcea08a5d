#include "sim/call.h"

#include <inttypes.h>
#include <stdio.h>

enum { POISONED_STACK_BYTES = 16384 };

ls_call *ls_call_open(ls_world *world, ls_scheduled *owner, uint32_t worker, uint32_t number) {
    LS_ASSERT(worker < world->worker_count);
    ls_call *call = ls_call_at(world, worker, owner->place, world->tick);
    // Keys sort hooks before systems. Commands pending from the last tick have the key 0.
    uint64_t place = owner->system ? (uint64_t)world->round * LS_MAX_SYSTEMS + owner->place + 1 : 0;
    call->open = true;
    ls_call_start(call, place << 32 | (number + 1), ls_random_key(world, owner, world->seed));
    return call;
}

void ls_call_validate_columns(ls_call *call, const ls_written *written) {
    for (uint32_t i = 0; i < written->columns.count; i++) {
        uint32_t column = written->columns.first + i;
        ls_error error;
        if (!ls_validate_column(written->columns.component, written->table->fields[column],
                                ls_table_cell(written->table, column, written->first),
                                written->count, NULL, &error))
            ls_call_fail(call, "%s", error.message);
    }
}

void ls_call_validate_writes(ls_call *call) {
    for (; call->written; call->written = call->written->next)
        ls_call_validate_columns(call, call->written);
    const ls_store *store = &call->world->store;
    for (uint32_t id = 0; !call->owner->system && id < store->schema->type_count; id++) {
        const ls_singleton *singleton = &store->singletons[id];
        ls_error error;
        if (singleton->exists && singleton->block_hashes.changed &&
            !ls_validate_value(&store->schema->types[id], singleton->value, NULL, &error))
            ls_call_fail(call, "%s", error.message);
    }
}

void ls_call_queue_segments(ls_call *call) {
    if (LS_UNLIKELY(call->written))
        ls_call_validate_writes(call);
    if (call->commands.segment)
        ls_queue_push(&call->world->commands[call->owner->playback],
                      ls_writer_finish(&call->commands, call->key));
    if (call->events.segment)
        ls_queue_push(&call->world->events, ls_writer_finish(&call->events, call->key));
    call->shortcut.kind = LS_NO_SHORTCUT;
    call->spawn_format = NULL;
}

void ls_call_close(ls_call *call) {
    if (!call->owner->system)
        ls_call_validate_writes(call);
    ls_call_end_batch(call);
    call->cx.batch = NULL;
    call->open = false;
}

bool ls_world_fail(ls_world *world, uint64_t key, ls_status status, const char *subject,
                   const char *message) {
    ls_fault *fault = &world->fault;
    pthread_mutex_lock(&fault->lock);
    if (!fault->set || key < fault->key) {
        fault->set = true;
        fault->key = key;
        ls_error_set(&fault->error, status, "tick %" PRIu64 "%s%s: %s", world->tick,
                     *subject ? ", " : "", subject, message);
    }
    pthread_mutex_unlock(&fault->lock);
    return false;
}

bool ls_call_fail(ls_call *call, const char *format, ...) {
    ls_error error;
    va_list arguments;
    va_start(arguments, format);
    ls_error_set_list(&error, LS_ERROR_GAME, format, arguments);
    va_end(arguments);
    char subject[LS_MAX_NAME_BYTES + 16];
    (void)snprintf(subject, sizeof subject, "%s `%s`", call->owner->system ? "system" : "hook",
                   call->owner->name);
    return ls_world_fail(call->world, call->key, LS_ERROR_GAME, subject, error.message);
}

// Which batch met the limit depends on timing, as does what went wrong after it: name neither.
void ls_world_fail_budget(ls_world *world) {
    ls_error error;
    ls_error_set(&error, LS_ERROR_LIMIT,
                 "commands, events, reductions, job data and scratch passed the tick's limit "
                 "of %zu MB; do less in one tick, or raise max_tick_megabytes in LS_GAME",
                 world->budget.limit >> 20);
    ls_world_fail(world, 0, LS_ERROR_LIMIT, "", error.message);
}

bool ls_call_fail_closed(ls_call *call) {
    return ls_call_fail(call, "its context was kept and used after the call returned; a context "
                              "and its command buffer last for one call");
}

const ls_layout *ls_call_fail_type(ls_call *call, const ls_type *type) {
    ls_error error;
    if (!call->open || ls_types_learn(&call->world->store.types, type, &error))
        return NULL;
    // Adding a `send` term also declares the type, so report that, which cures both errors.
    if (type && type->role == LS_ROLE_NOTICE && call->owner->system && type->name &&
        !ls_schema_find(call->world->schema, type->name))
        ls_call_fail_access(call, &(ls_layout){.name = type->name}, "send");
    else
        ls_call_fail(call, "%s", error.message);
    return NULL;
}

bool ls_call_fail_access(ls_call *call, const ls_layout *layout, const char *term) {
    if (!call->owner->system)
        return ls_call_fail(call, "this hook may not %s `%s`", term, layout->name);
    return ls_call_fail(call, "it uses `%s` without declaring that; add (%s, %s%s) to its terms",
                        layout->name, term, layout->name, ls_is_singleton(layout) ? ", name" : "");
}

bool ls_call_expect_role(ls_call *call, const ls_layout *layout, ls_role role) {
    ls_error error;
    return ls_expect_role(layout, role, &error) || ls_call_fail(call, "%s", error.message);
}

void *ls_call_placeholder(ls_call *call, const ls_type *type) {
    ls_worker *worker = call->worker;
    size_t bytes = type ? ls_min_size(type->size, LS_MAX_VALUE_BYTES) : 0;
    if (!worker->placeholder || bytes > worker->placeholder_bytes) {
        worker->placeholder = ls_arena_take_zeroed(&call->world->plans, bytes);
        worker->placeholder_bytes = bytes;
    }
    return worker->placeholder;
}

__attribute__((noinline)) void ls_poison_stack(uint8_t byte) {
    uint8_t stack[POISONED_STACK_BYTES];
    memset(stack, byte, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
}
