#include "schema/pending.h"

#include "schema/frame.h"
#include <inttypes.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

void ls_pending_write(ls_buffer *out, const ls_pending *record) {
    ls_write_u8(out, record->kind);
    ls_write_u16(out, record->queue);
    ls_write_u16(out, record->type);
    ls_write_u64(out, record->entity);
    ls_write_u32(out, record->copies);
    ls_write_u32(out, record->value_count);
}

void ls_pending_write_value(ls_buffer *out, const ls_layout *layout, const void *native) {
    ls_write_u16(out, layout->id);
    ls_value_pack(layout, native ? native : layout->native_defaults,
                  ls_buffer_extend(out, layout->size));
}

bool ls_pending_read(ls_reader *reader, ls_pending *record) {
    if (!ls_reader_left(reader))
        return false;
    record->kind = ls_read_u8(reader);
    record->queue = ls_read_u16(reader);
    record->type = ls_read_u16(reader);
    record->entity = ls_read_u64(reader);
    record->copies = ls_read_u32(reader);
    record->value_count = ls_read_u32(reader);
    return !reader->failed;
}

const uint8_t *ls_pending_read_value(ls_reader *reader, const ls_schema *schema,
                                     const ls_layout **layout) {
    uint16_t id = ls_read_u16(reader);
    reader->failed |= id >= schema->type_count;
    *layout = reader->failed ? NULL : &schema->types[id];
    return *layout ? ls_read_bytes(reader, (*layout)->size) : NULL;
}

#define ROLE(name) (1u << LS_ROLE_##name)

// One line of the table in pending.h.
typedef struct rule {
    const char *name;
    uint32_t type_roles, type_flags;
    uint32_t value_roles, least_values, most_values;
    bool has_entity, type_is_optional;
} rule;

static const rule *rule_of(unsigned kind) {
    static const rule rules[] = {
        [LS_COMMAND_SPAWN] = {"spawn", 0, 0, ROLE(COMPONENT), 0, LS_MAX_TYPES, false, false},
        [LS_COMMAND_DESTROY] = {"destroy", 0, 0, 0, 0, 0, true, false},
        [LS_COMMAND_ADD] = {"add", 0, 0, ROLE(COMPONENT), 1, 1, true, false},
        [LS_COMMAND_REMOVE] = {"remove", ROLE(COMPONENT), 0, 0, 0, 0, true, false},
        [LS_COMMAND_SET] = {"set", 0, 0, ROLE(COMPONENT), 1, 1, true, false},
        [LS_COMMAND_ENABLE] = {"enable", ROLE(COMPONENT), LS_ENABLEABLE, 0, 0, 0, true, false},
        [LS_COMMAND_DISABLE] = {"disable", ROLE(COMPONENT), LS_ENABLEABLE, 0, 0, 0, true, false},
        [LS_COMMAND_CLEAR] = {"clear", ROLE(COMPONENT) | ROLE(TRAIT), 0, 0, 0, 0, false, false},
        [LS_COMMAND_SET_SINGLETON] = {"set_singleton", 0, 0, ROLE(SINGLETON), 1, 1, false, false},
        [LS_COMMAND_REMOVE_SINGLETON] = {"remove_singleton", ROLE(SINGLETON), LS_OPTIONAL, 0, 0, 0,
                                         false, false},
        [LS_COMMAND_END_MATCH] = {"end_match", 0, 0, 0, 0, 0, false, false},
        [LS_PENDING_EVENT] = {"event", ROLE(COMPONENT), 0, ROLE(EVENT) | ROLE(DIFF), 1, 1, true,
                              true},
        [LS_PENDING_JOB] = {"job", 0, 0, ROLE(STRUCT), 0, UINT32_MAX, true, false}};
    return kind < LS_COUNT_OF(rules) && rules[kind].name ? &rules[kind] : NULL;
}

const char *ls_pending_kind_name(unsigned kind) {
    return rule_of(kind) ? rule_of(kind)->name : NULL;
}

const char *ls_point_name(ls_point point) {
    static const char *const names[] = {"begin_initialization", "end_initialization",
                                        "begin_simulation",     "begin_fixed_step",
                                        "end_fixed_step",       "end_simulation"};
    return names[point];
}

typedef struct checker {
    const ls_schema *schema;
    ls_reader reader;
    uint32_t queue;   // The rank of the last record's queue among all queues.
    uint64_t spawned; // In that queue so far.
    uint64_t start_tick;
    ls_error *error;
} checker;

static bool check_head(const checker *check, const ls_pending *record, const rule *expected) {
    const ls_schema *schema = check->schema;
    uint32_t queues = record->kind == LS_PENDING_JOB     ? schema->job_count
                      : record->kind == LS_PENDING_EVENT ? 1
                                                         : LS_POINT_COUNT;
    if (record->queue >= queues)
        return REFUSE(check->error, "there is no queue %u", record->queue);
    const ls_layout *type = record->type < schema->type_count ? &schema->types[record->type] : NULL;
    if (record->type == LS_NO_TYPE ? expected->type_roles && !expected->type_is_optional
                                   : !type || !(expected->type_roles >> type->role & 1) ||
                                         (~type->flags & expected->type_flags))
        return REFUSE(check->error, "its type does not suit it");
    if (record->entity && !expected->has_entity)
        return REFUSE(check->error, "it takes no entity");
    if ((record->copies != 0) != (record->kind == LS_COMMAND_SPAWN))
        return REFUSE(check->error, "a spawn, and nothing else, has a count of copies");
    if (record->value_count < expected->least_values || record->value_count > expected->most_values)
        return REFUSE(check->error, "it cannot have %u values", record->value_count);
    return true;
}

static bool check_order(checker *check, const ls_pending *record) {
    uint32_t queue = record->queue;
    if (record->kind == LS_PENDING_EVENT) {
        ls_reader ahead = check->reader;
        queue = 1u << 16 | ls_read_u16(&ahead);
    } else if (record->kind == LS_PENDING_JOB) {
        queue |= 2u << 16;
    }
    if (queue < check->queue || (queue == check->queue && record->kind == LS_PENDING_JOB &&
                                 record->entity <= check->start_tick))
        return REFUSE(check->error, "it is out of order");
    if (queue != check->queue)
        check->spawned = 0;
    check->queue = queue;
    check->start_tick = record->entity;
    return true;
}

static bool check_handle(const checker *check, ls_entity entity) {
    return !ls_is_provisional(entity) || (entity & ~LS_PROVISIONAL_BIT) < check->spawned ||
           REFUSE(check->error, "it names the provisional entity %" PRIu64 " before its spawn",
                  entity & ~LS_PROVISIONAL_BIT);
}

static bool check_handles(const checker *check, const ls_layout *layout, const uint8_t *packed) {
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        if (!(member->content & LS_HAS_ENTITIES))
            continue;
        const uint8_t *at = packed + member->offset + ls_member_items_offset(member);
        for (uint32_t left = ls_member_count(member, packed + member->offset); left--;
             at += member->element_size)
            if (member->nested ? !check_handles(check, member->nested, at)
                               : !check_handle(check, ls_load_le(at, 8)))
                return false;
    }
    return true;
}

static bool check_values(checker *check, const ls_pending *record, const rule *expected) {
    const ls_layout *previous = NULL;
    for (uint32_t i = 0; i < record->value_count; i++) {
        const ls_layout *layout;
        const uint8_t *packed = ls_pending_read_value(&check->reader, check->schema, &layout);
        if (!packed)
            return REFUSE(check->error, "a value is cut short or of no known type");
        if (!(expected->value_roles >> layout->role & 1))
            return REFUSE(check->error, "it cannot hold a `%s`", layout->name);
        if (record->kind == LS_COMMAND_SPAWN && previous && previous->id >= layout->id)
            return REFUSE(check->error, "its components are out of order");
        if (record->kind == LS_PENDING_EVENT &&
            (layout->role == LS_ROLE_DIFF) != (record->type != LS_NO_TYPE))
            return REFUSE(check->error, "a diff, and no other event, names an implementer");
        if (!ls_value_check(layout, packed, LS_ALLOW_PROVISIONAL, check->error) ||
            !check_handles(check, layout, packed))
            return false;
        previous = layout;
    }
    return true;
}

static bool check_record(checker *check, const ls_pending *record) {
    const rule *expected = rule_of(record->kind);
    if (!expected)
        return REFUSE(check->error, "its kind %u is unknown", record->kind);
    if (!check_head(check, record, expected) || !check_order(check, record) ||
        (record->kind != LS_PENDING_JOB && !check_handle(check, record->entity)) ||
        !check_values(check, record, expected))
        return LS_FAIL_WITHIN(check->error, "%s", expected->name);
    check->spawned += record->copies;
    return true;
}

bool ls_pending_check(const ls_schema *schema, ls_bytes pending, ls_error *error) {
    checker check = {
        .schema = schema, .reader = ls_reader_of(pending.data, pending.size), .error = error};
    ls_pending record;
    for (size_t place = 0; ls_pending_read(&check.reader, &record); place++)
        if (!check_record(&check, &record))
            return LS_FAIL_WITHIN(error, "pending record %zu", place);
    return !check.reader.failed || REFUSE(error, "the last pending record is cut short");
}
