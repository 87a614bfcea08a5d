// Records a call's commands, events and notices in its segments (ecs/segments.h). Every check is
// made here, where an error can name the system, so that playback need make none. A command of the
// same kind and type as the one before it skips the checks and extends the same run.
#include "ecs/changes.h"
#include "ecs/copy.h"
#include "ecs/playback.h"
#include "schema/pending.h"
#include "sim/call.h"

// The high half tells this batch's handles from any other's, and depends on the state alone.
static ls_entity first_handle(const ls_call *call) {
    uint64_t stamp = ls_mix64(call->cx.tick * UINT64_C(0x9e3779b97f4a7c15) + call->key +
                              ((uint64_t)call->cx.plays << 16));
    return LS_PROVISIONAL_BIT | stamp >> 33 << 32;
}

static ls_handles handles_of(const ls_call *call) {
    return (ls_handles){first_handle(call), call->commands.segment->spawned, false};
}

static bool may_command(ls_call *call) {
    return ls_call_is_open(call) &&
           (!call->owner->read_only ||
            ls_call_fail(call, "it only reads, so it may not issue commands"));
}

static const ls_spawn_format *make_spawn_format(ls_call *call, const ls_value *values,
                                                uint32_t count) {
    ls_spawn_value given[LS_MAX_SPAWN_VALUES];
    for (uint32_t i = 0; i < count; i++) {
        const ls_layout *layout = ls_call_resolve(call, values[i].type);
        if (!layout || !ls_call_expect_role(call, layout, LS_ROLE_COMPONENT))
            return NULL;
        given[i] = (ls_spawn_value){.type = values[i].type, .layout = layout};
    }
    call->shortcut.kind = LS_NO_SHORTCUT;
    return ls_writer_spawn_format(&call->commands, &call->world->budget, given, count);
}

static bool spawn_format_fits(const ls_spawn_format *spawn_format, const ls_value *values,
                              uint32_t count) {
    if (!spawn_format || spawn_format->given_count != count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (spawn_format->given[i].type != values[i].type)
            return false;
    return true;
}

static void validate_spawn(ls_call *call, uint8_t *entry) {
    ls_handles allowed = handles_of(call);
    ls_error error;
    for (uint32_t i = 0; i < call->spawn_format->given_count; i++) {
        const ls_spawn_value *given = &call->spawn_format->given[i];
        if (!ls_validate_value(given->layout, entry + given->offset, &allowed, &error))
            ls_call_fail(call, "%s", error.message);
    }
    call->commands.segment->has_handles |= allowed.seen;
}

static uint8_t *start_spawns(ls_call *call, const ls_value *values, uint32_t count,
                             uint32_t copies) {
    if (!may_command(call) || !copies)
        return NULL;
    if (!spawn_format_fits(call->spawn_format, values, count))
        call->spawn_format = make_spawn_format(call, values, count);
    if (!call->spawn_format)
        return NULL;
    ls_run head = {.kind = LS_COMMAND_SPAWN,
                   .spawn_format = call->spawn_format,
                   .stride = call->spawn_format->stride,
                   .copies = copies};
    uint8_t *entry = ls_writer_add(&call->commands, &call->world->budget, &head);
    call->shortcut.kind = entry ? LS_COMMAND_SPAWN : LS_NO_SHORTCUT;
    call->shortcut.type = NULL;
    call->shortcut.size = copies;
    return entry;
}

static ls_entity spawn(ls_call *call, const ls_value *values, uint32_t count, uint32_t copies) {
    uint8_t *entry = NULL;
    if (LS_LIKELY(call->shortcut.kind == LS_COMMAND_SPAWN && call->shortcut.size == copies &&
                  spawn_format_fits(call->spawn_format, values, count)))
        entry = ls_writer_extend(&call->commands);
    if (!entry)
        entry = start_spawns(call, values, count, copies);
    if (!entry)
        return LS_NO_ENTITY;
    const ls_spawn_value *given = call->spawn_format->given;
    for (uint32_t i = 0; i < count; i++)
        ls_copy_value(entry + given[i].offset,
                      values[i].data ? values[i].data : given[i].layout->native_defaults,
                      given[i].size);
    if (ls_needs_validation(call->spawn_format->content))
        validate_spawn(call, entry);
    ls_segment *segment = call->commands.segment;
    if (LS_UNLIKELY(copies > LS_MAX_ENTITIES - segment->spawned)) {
        ls_world_fail(call->world, call->key, LS_ERROR_LIMIT, call->owner->name,
                      "one batch spawns more entities than any world may have");
        return LS_NO_ENTITY;
    }
    segment->spawned += copies;
    return first_handle(call) + segment->spawned - copies;
}

static ls_entity spawn_prefab(ls_call *call, const ls_prefab *prefab, const ls_value *values,
                              uint32_t count, uint32_t copies) {
    ls_value all[LS_MAX_SPAWN_VALUES];
    for (uint32_t i = 0; i < prefab->value_count + count; i++)
        all[i] = i < prefab->value_count ? prefab->values[i] : values[i - prefab->value_count];
    return spawn(call, all, prefab->value_count + count, copies);
}

ls_entity ls_api_spawn(ls_context *cx, const ls_prefab *prefab, const ls_value *values,
                       uint32_t value_count, uint32_t copies) {
    ls_call *call = (ls_call *)cx;
    if ((uint64_t)value_count + (prefab ? prefab->value_count : 0) > LS_MAX_SPAWN_VALUES) {
        ls_call_fail(call, "a spawn takes at most %d values", LS_MAX_SPAWN_VALUES);
        return LS_NO_ENTITY;
    }
    return prefab ? spawn_prefab(call, prefab, values, value_count, copies)
                  : spawn(call, values, value_count, copies);
}

static uint8_t *add_entry(ls_call *call, ls_writer *writer, ls_run head, ls_entity entity,
                          const void *value, uint32_t size) {
    head.stride = (uint32_t)(sizeof entity + ls_align_up(size, 8));
    uint8_t *entry = ls_writer_add(writer, &call->world->budget, &head);
    if (entry) {
        *(ls_entity *)entry = entity;
        if (size)
            ls_copy_value(entry + sizeof entity, value ? value : head.layout->native_defaults,
                          size);
    }
    return entry;
}

static void record_command(ls_call *call, ls_command command, ls_entity entity,
                           const ls_layout *layout, const void *value) {
    uint32_t size = layout && ls_command_has_value(command) ? layout->native_size : 0;
    uint8_t *entry =
        add_entry(call, &call->commands, (ls_run){.kind = (uint8_t)command, .layout = layout},
                  entity, value, size);
    bool plain = !size || !ls_needs_validation(layout->content);
    call->shortcut.kind =
        entry && plain && ls_command_has_target(command) ? command : LS_NO_SHORTCUT;
    call->shortcut.size = size;
    call->shortcut.defaults = layout ? layout->native_defaults : NULL;
    if (!entry || (plain && !ls_is_provisional(entity)))
        return;
    ls_handles allowed = handles_of(call);
    ls_error error;
    if (!ls_validate_entity(entity, &allowed, &error) ||
        (size && !ls_validate_value(layout, entry + sizeof entity, &allowed, &error)))
        ls_call_fail(call, "%s", error.message);
    call->commands.segment->has_handles |= allowed.seen;
}

__attribute__((noinline)) static void check_command(ls_call *call, ls_command command,
                                                    ls_entity entity, const ls_type *type,
                                                    const void *value) {
    if (!may_command(call))
        return;
    bool typed = type && command != LS_COMMAND_DESTROY && command != LS_COMMAND_END_MATCH;
    const ls_layout *layout = typed ? ls_call_resolve(call, type) : NULL;
    ls_error error;
    if (typed && !layout)
        return;
    if (!ls_command_check(command, layout, &error)) {
        ls_call_fail(call, "%s", error.message);
    } else if (layout && command == LS_COMMAND_CLEAR) {
        const ls_implementers *list = &call->world->store.types.implementers[layout->id];
        for (uint32_t i = 0; i < list->count; i++)
            record_command(call, command, LS_NO_ENTITY, list->items[i].layout, NULL);
    } else {
        record_command(call, command, ls_command_has_target(command) ? entity : LS_NO_ENTITY,
                       layout, value);
        call->shortcut.type = type;
    }
}

void ls_api_command(ls_context *cx, ls_command command, ls_entity entity, const ls_type *type,
                    const void *value) {
    ls_call *call = (ls_call *)cx;
    uint8_t *entry = NULL;
    if (LS_LIKELY(call->shortcut.kind == command && command != LS_COMMAND_SPAWN &&
                  call->shortcut.type == type && !ls_is_provisional(entity)))
        entry = ls_writer_extend(&call->commands);
    if (LS_UNLIKELY(!entry)) {
        check_command(call, command, entity, type, value);
        return;
    }
    *(ls_entity *)entry = entity;
    ls_copy_value(entry + sizeof entity, value ? value : call->shortcut.defaults,
                  call->shortcut.size);
}

void ls_api_play_now(ls_context *cx) {
    ls_call *call = (ls_call *)cx;
    if (!may_command(call))
        return;
    if (call->owner->system) {
        ls_call_fail(call, "only hooks may play their commands; a "
                           "system's are played once, at its playback point");
        return;
    }
    ls_world *world = call->world;
    ls_call_validate_writes(call);
    ls_segment *segment = ls_writer_finish(&call->commands, call->key);
    call->shortcut.kind = LS_NO_SHORTCUT;
    call->spawn_format = NULL;
    cx->plays++;
    ls_error error;
    if (ls_world_tick_ok(world) &&
        !ls_play(&world->store, segment, &world->budget, &world->stats.commands, &error))
        ls_world_fail(world, call->key, error.status, "", error.message);
}

static bool may_send(ls_call *call, const ls_layout *layout) {
    if (layout->role == LS_ROLE_NOTICE)
        return ls_call_may(call, layout, LS_SENDS, "send");
    return (layout->role == LS_ROLE_DIFF || ls_call_expect_role(call, layout, LS_ROLE_EVENT)) &&
           ls_call_may(call, layout, LS_SENDS, "send") &&
           (call->world->schedule.received[layout->id] ||
            ls_call_fail(call, "it sends `%s`, which no system receives", layout->name));
}

void ls_api_send(ls_context *cx, ls_entity target, const ls_type *type, const void *value) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = ls_call_resolve(call, type);
    if (!layout || !may_send(call, layout))
        return;
    if (layout->role == LS_ROLE_NOTICE && target != LS_NO_ENTITY) {
        ls_call_fail(call,
                     "the notice `%s` cannot be sent to an entity; use ls_notify, and "
                     "LS_PRIVATE_NOTICE for one player alone",
                     layout->name);
        return;
    }
    ls_run head = {.kind = LS_PENDING_EVENT, .layout = layout, .implementer = LS_NO_TYPE};
    if (layout->role == LS_ROLE_DIFF) {
        const ls_type *visited = cx->batch ? cx->batch->implementer : NULL;
        const ls_layout *implementer = visited ? ls_call_resolve(call, visited) : NULL;
        if (!implementer) {
            ls_call_fail(call, "the diff `%s` can only be gathered in a visit to a trait",
                         layout->name);
            return;
        }
        head.implementer = implementer->id;
    }
    uint8_t *entry = add_entry(call, &call->events, head, target, value, layout->native_size);
    ls_error error;
    if (entry && (!ls_validate_entity(target, NULL, &error) ||
                  !ls_validate_value(layout, entry + sizeof target, NULL, &error)))
        ls_call_fail(call, "%s", error.message);
}
