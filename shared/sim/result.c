// The finish hook, and the result that it fills.
#include "base/memory.h"
#include "schema/json.h"
#include "sim/call.h"
#include "sim/game_log.h"

// The hook only reads, so a mistake in it leaves the world as fit to step as it was.
static bool run_finish_hook(ls_world *world, void *result, ls_error *error) {
    // The last tick's memory holds its notices, and a restored world would not have it.
    ls_budget of_last_tick = world->budget;
    world->budget = (ls_budget){.limit = of_last_tick.limit};
    ls_call *call = ls_call_open(world, ls_schedule_hook(&world->schedule, LS_HOOK_FINISH), 0, 0);
    world->game->finish(&call->cx, result);
    ls_call_close(call);
    ls_flush_game_log(world);
    bool ok = ls_world_tick_ok(world);
    if (!ok && error)
        *error = world->fault.error;
    world->fault.set = false;
    call->worker->placeholder = NULL;
    ls_arena_free(&world->budget.arena);
    world->budget = of_last_tick;
    return ok;
}

static bool may_finish(const ls_world *world, ls_error *error) {
    return ls_expect_idle(world, error) &&
           (!world->fault.set ||
            LS_FAIL(error, world->fault.error.status, "a failed match has no result (%s)",
                    world->fault.error.message));
}

// Returns it packed, for the caller to free, or NULL.
static uint8_t *make_result(ls_world *world, const ls_layout *layout, ls_error *error) {
    void *native = ls_allocate(1, layout->native_size);
    memcpy(native, layout->native_defaults, layout->native_size);
    uint8_t *packed = run_finish_hook(world, native, error) ? ls_allocate(1, layout->size) : NULL;
    if (packed)
        ls_value_pack(layout, native, packed);
    ls_free(native);
    return packed;
}

bool ls_world_result(ls_world *world, const ls_type *type, void *value, ls_error *error) {
    ls_require_own_release(world);
    const ls_layout *layout = ls_schema_match(world->schema, type, error);
    if (!layout || !ls_expect_role(layout, LS_ROLE_RESULT, error) || !may_finish(world, error))
        return false;
    uint8_t *packed = make_result(world, layout, error);
    if (!packed)
        return false;
    ls_value_unpack(layout, packed, value);
    ls_free(packed);
    return true;
}

bool ls_world_result_json(ls_world *world, ls_buffer *json, ls_error *error) {
    ls_require_own_release(world);
    const ls_layout *layout = world->schema->result;
    if (!may_finish(world, error))
        return false;
    if (!layout) {
        ls_write_text(json, "null");
        return true;
    }
    uint8_t *packed = make_result(world, layout, error);
    if (!packed)
        return false;
    ls_json_write_value(json, layout, packed);
    ls_free(packed);
    return true;
}
