#include "schema/input_list.h"

#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"
#include "schema/values.h"

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)

typedef struct entry {
    uint64_t number;
    uint32_t offset, size; // Of its value.
    uint16_t subject;
    uint8_t kind;
    ls_player player;
} entry;

struct ls_inputs {
    const ls_schema *schema;
    entry *entries;
    uint32_t count, capacity;
    ls_buffer values;
    ls_buffer scratch; // A value between being packed and being accepted.
};

ls_inputs *ls_inputs_create(const ls_schema *schema) {
    ls_inputs *inputs = LS_NEW(ls_inputs);
    inputs->schema = schema;
    ls_buffer_reserve(&inputs->values, 1);
    return inputs;
}

void ls_inputs_destroy(ls_inputs *inputs) {
    if (!inputs)
        return;
    ls_free(inputs->entries);
    ls_buffer_free(&inputs->values);
    ls_buffer_free(&inputs->scratch);
    ls_free(inputs);
}

void ls_inputs_clear(ls_inputs *inputs) {
    inputs->count = 0;
    inputs->values.size = 0;
}

uint32_t ls_inputs_count(const ls_inputs *inputs) { return inputs ? inputs->count : 0; }

const ls_schema *ls_inputs_schema(const ls_inputs *inputs) { return inputs->schema; }

ls_input ls_inputs_at(const ls_inputs *inputs, uint32_t index) {
    LS_ASSERT(index < inputs->count);
    const entry *at = &inputs->entries[index];
    return (ls_input){(ls_input_kind)at->kind,
                      at->player,
                      at->subject,
                      at->number,
                      {inputs->values.data + at->offset, at->size}};
}

static bool has_number(ls_input_kind kind) {
    return kind == LS_INPUT_ORDER || kind == LS_INPUT_JOIN_WITH || ls_input_decides_job(kind);
}
static bool has_subject(ls_input_kind kind) {
    return has_number(kind) || kind == LS_INPUT_POLICY || kind == LS_INPUT_LINK;
}
static bool has_value(ls_input_kind kind) {
    return (kind != LS_INPUT_LEAVE && kind <= LS_INPUT_SETTINGS) || kind == LS_INPUT_JOIN_WITH;
}

static bool check_value(const ls_schema *schema, const ls_layout *layout, ls_role role,
                        ls_bytes value, ls_error *error) {
    if (!layout || layout->role != role)
        return REFUSE(error, "`%s` declares no %s%s", schema->game,
                      role == LS_ROLE_ORDER ? "such " : "", ls_role_name(role));
    if (value.size != layout->size)
        return REFUSE(error, "a `%s` has %u bytes, not %zu", layout->name, layout->size,
                      value.size);
    return ls_value_check(layout, value.data, LS_CHECK_RANGES, error);
}

ls_join ls_join_of(const ls_schema *schema, const ls_input *input) {
    ls_join join = {.name = input->value, .team = (int)input->number - 1};
    if (input->subject) {
        join.layout = &schema->types[input->subject - 1];
        join.value = input->value.data;
        join.name = (ls_bytes){join.value + join.layout->size, join.name.size - join.layout->size};
    }
    return join;
}

bool ls_join_check(const ls_schema *schema, const ls_join *join, ls_error *error) {
    if (join->team != LS_DEFAULT_TEAM && !schema->teams)
        return REFUSE(error, "`%s` declares no teams, so a join cannot name one", schema->game);
    if (join->team >= (int)schema->teams)
        return REFUSE(error, "there is no team %d: `%s` has teams 0 to %u", join->team,
                      schema->game, schema->teams - 1);
    return !join->layout || (schema->join && schema->join->id == join->layout->id) ||
           REFUSE(error, "`%s` is not the join_type of `%s`", join->layout->name, schema->game);
}

static bool check_name(ls_bytes name, ls_error *error) {
    return (name.size <= LS_MAX_PLAYER_NAME_BYTES &&
            ls_utf8_prefix(name.data, name.size) == name.size) ||
           REFUSE(error, "a player's name must be UTF-8 of at most %d bytes",
                  LS_MAX_PLAYER_NAME_BYTES);
}

static bool check_join_with(const ls_schema *schema, const ls_input *input, ls_error *error) {
    if (input->subject > schema->type_count || input->number > LS_MAX_PLAYERS ||
        (!input->subject && !input->number))
        return REFUSE(error, "a join's team or type is malformed");
    if (!input->subject)
        return check_name(input->value, error);
    const ls_layout *layout = &schema->types[input->subject - 1];
    if (layout->role != LS_ROLE_STRUCT || layout->size > LS_MAX_JOIN_BYTES ||
        layout->size > input->value.size)
        return REFUSE(error, "a join cannot hold this `%s`", layout->name);
    ls_join join = ls_join_of(schema, input);
    return check_name(join.name, error) &&
           ls_value_check(layout, join.value, LS_CHECK_RANGES, error);
}

static bool check(const ls_schema *schema, const ls_input *input, ls_error *error) {
    if (!ls_input_is_known(input->kind))
        return REFUSE(error, "there is no input of kind %u", (unsigned)input->kind);
    if (ls_input_has_player(input->kind) && input->player >= schema->max_players)
        return REFUSE(error, "there is no player %u: `%s` has seats 0 to %u", input->player,
                      schema->game, schema->max_players - 1);
    switch (input->kind) {
    case LS_INPUT_JOIN:
        return check_name(input->value, error);
    case LS_INPUT_JOIN_WITH:
        return check_join_with(schema, input, error);
    case LS_INPUT_LINK:
        return input->subject <= 1 || REFUSE(error, "a link is either lost or back");
    case LS_INPUT_LEAVE:
        return true;
    case LS_INPUT_HELD:
        return check_value(schema, schema->input, LS_ROLE_INPUT, input->value, error);
    case LS_INPUT_ORDER:
        return check_value(
            schema, input->subject < schema->type_count ? &schema->types[input->subject] : NULL,
            LS_ROLE_ORDER, input->value, error);
    case LS_INPUT_SETTINGS:
        return check_value(schema, schema->settings, LS_ROLE_SETTINGS, input->value, error);
    case LS_INPUT_POLICY:
        return input->subject <= LS_POLICY_BEST_EFFORT ||
               REFUSE(error, "there is no policy %u", input->subject);
    default:
        return input->subject < schema->job_count ||
               REFUSE(error, "`%s` has no job %u", schema->game, input->subject);
    }
}

bool ls_inputs_add(ls_inputs *inputs, const ls_input *input, ls_error *error) {
    if (!check(inputs->schema, input, error))
        return false;
    size_t size = has_value(input->kind) ? input->value.size : 0;
    if (inputs->count == LS_MAX_TICK_INPUTS || inputs->values.size + size > LS_MAX_TICK_INPUT_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "a tick holds at most %d inputs and %d MiB of values",
                       LS_MAX_TICK_INPUTS, LS_MAX_TICK_INPUT_BYTES >> 20);
    LS_RESERVE(inputs->entries, inputs->capacity, inputs->count + 1);
    // What a kind does not use is dropped, so that equal lists have equal bytes.
    inputs->entries[inputs->count++] =
        (entry){.number = has_number(input->kind) ? input->number : 0,
                .offset = (uint32_t)inputs->values.size,
                .size = (uint32_t)size,
                .subject = has_subject(input->kind) ? input->subject : 0,
                .kind = (uint8_t)input->kind,
                .player = ls_input_has_player(input->kind) ? input->player : 0};
    // The value may be one of this list's own, which growing would move.
    size_t own_offset = (uintptr_t)input->value.data - (uintptr_t)inputs->values.data;
    bool is_own = own_offset < inputs->values.size;
    ls_buffer_reserve(&inputs->values, size);
    ls_write_bytes(&inputs->values, is_own ? inputs->values.data + own_offset : input->value.data,
                   size);
    return true;
}

// Packs the value into the list's scratch buffer, and returns its layout or NULL.
static const ls_layout *pack(ls_inputs *inputs, ls_role role, ls_value value, ls_error *error) {
    const ls_layout *layout = ls_schema_match(inputs->schema, value.type, error);
    if (!layout)
        return NULL;
    if (layout->role != role) {
        ls_error_set(error, LS_ERROR_INVALID, "`%s` has the role %s, not %s", layout->name,
                     ls_role_name(layout->role), ls_role_name(role));
        return NULL;
    }
    const void *native = value.data ? value.data : layout->native_defaults;
    if (!ls_value_packs_whole(layout, native, error))
        return NULL;
    inputs->scratch.size = 0;
    ls_value_pack(layout, native, ls_buffer_extend(&inputs->scratch, layout->size));
    return layout;
}

static bool add_native(ls_inputs *inputs, ls_input input, ls_role role, ls_value value,
                       ls_error *error) {
    const ls_layout *layout = pack(inputs, role, value, error);
    if (!layout)
        return false;
    input.subject = layout->id;
    input.value = ls_buffer_bytes(&inputs->scratch);
    return ls_inputs_add(inputs, &input, error);
}

bool ls_inputs_add_join(ls_inputs *inputs, ls_player player, const ls_join *join, ls_error *error) {
    size_t size = join->layout ? join->layout->size : 0;
    if (!check_name(join->name, error))
        return false;
    if (join->team < LS_DEFAULT_TEAM || join->team >= LS_MAX_PLAYERS)
        return REFUSE(error, "there is no team %d", join->team);
    if (size > LS_MAX_JOIN_BYTES)
        return REFUSE(error, "a join cannot hold this `%s`", join->layout->name);
    uint8_t bytes[LS_MAX_JOIN_BYTES + LS_MAX_PLAYER_NAME_BYTES];
    if (size)
        memcpy(bytes, join->value, size);
    if (join->name.size)
        memcpy(bytes + size, join->name.data, join->name.size);
    ls_input input = {.player = player,
                      .subject = join->layout ? (uint16_t)(join->layout->id + 1) : 0,
                      .number = (uint64_t)((int64_t)join->team + 1),
                      .value = {bytes, size + join->name.size}};
    input.kind = input.subject || input.number ? LS_INPUT_JOIN_WITH : LS_INPUT_JOIN;
    return ls_inputs_add(inputs, &input, error);
}

bool ls_inputs_join_with(ls_inputs *inputs, ls_player player, const char *name, int team,
                         ls_value value, ls_error *error) {
    ls_join join = {.name = {(const uint8_t *)name, name ? strlen(name) : 0}, .team = team};
    if (value.type || value.data) {
        join.layout = pack(inputs, LS_ROLE_STRUCT, value, error);
        if (!join.layout)
            return false;
        join.value = inputs->scratch.data;
    }
    return ls_inputs_add_join(inputs, player, &join, error);
}

bool ls_inputs_join(ls_inputs *inputs, ls_player player, const char *name, ls_error *error) {
    return ls_inputs_join_with(inputs, player, name, LS_DEFAULT_TEAM, (ls_value){0}, error);
}

bool ls_inputs_link(ls_inputs *inputs, ls_player player, bool connected, ls_error *error) {
    return ls_inputs_add(
        inputs, &(ls_input){.kind = LS_INPUT_LINK, .player = player, .subject = connected}, error);
}

bool ls_inputs_leave(ls_inputs *inputs, ls_player player, ls_error *error) {
    return ls_inputs_add(inputs, &(ls_input){.kind = LS_INPUT_LEAVE, .player = player}, error);
}

bool ls_inputs_hold(ls_inputs *inputs, ls_player player, ls_value input, ls_error *error) {
    return add_native(inputs, (ls_input){.kind = LS_INPUT_HELD, .player = player}, LS_ROLE_INPUT,
                      input, error);
}

bool ls_inputs_order(ls_inputs *inputs, ls_player player, ls_value order, ls_error *error) {
    return add_native(inputs, (ls_input){.kind = LS_INPUT_ORDER, .player = player}, LS_ROLE_ORDER,
                      order, error);
}

bool ls_inputs_settings(ls_inputs *inputs, ls_value settings, ls_error *error) {
    return add_native(inputs, (ls_input){.kind = LS_INPUT_SETTINGS}, LS_ROLE_SETTINGS, settings,
                      error);
}

bool ls_inputs_policy(ls_inputs *inputs, ls_policy policy, ls_error *error) {
    uint16_t subject = (uint16_t)ls_min_u32((uint32_t)policy, UINT16_MAX);
    return ls_inputs_add(inputs, &(ls_input){.kind = LS_INPUT_POLICY, .subject = subject}, error);
}

// A value is its size, then its bytes up to the last that is not zero: an order's list is mostly
// an empty tail.
static void encode_value(ls_buffer *out, ls_bytes value) {
    ls_write_varint(out, value.size);
    while (value.size && !value.data[value.size - 1])
        value.size--;
    ls_write_blob(out, value.data, value.size);
}

void ls_inputs_encode(const ls_inputs *inputs, ls_buffer *out) {
    ls_write_varint(out, ls_inputs_count(inputs));
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        ls_write_u8(out, (uint8_t)input.kind);
        if (ls_input_has_player(input.kind))
            ls_write_u8(out, input.player);
        if (has_subject(input.kind))
            ls_write_varint(out, input.subject);
        if (has_number(input.kind))
            ls_write_varint(out, input.number);
        if (has_value(input.kind))
            encode_value(out, input.value);
    }
}

static ls_input decode_input(ls_reader *reader, ls_buffer *scratch) {
    ls_input input = {.kind = (ls_input_kind)ls_read_u8(reader)};
    if (!ls_input_is_known(input.kind)) // Adding it then refuses it by its number.
        return input;
    if (ls_input_has_player(input.kind))
        input.player = ls_read_u8(reader);
    if (has_subject(input.kind))
        input.subject = (uint16_t)ls_read_varint(reader, UINT16_MAX);
    if (has_number(input.kind))
        input.number = ls_read_varint(reader, UINT64_MAX);
    if (has_value(input.kind)) {
        size_t size = (size_t)ls_read_varint(reader, LS_MAX_INPUT_BYTES);
        ls_bytes kept = ls_read_blob(reader, size);
        reader->failed |= kept.size && !kept.data[kept.size - 1];
        scratch->size = 0;
        memcpy(memset(ls_buffer_extend(scratch, size), 0, size), kept.data, kept.size);
        input.value = ls_buffer_bytes(scratch);
    }
    return input;
}

static bool decode(ls_inputs *inputs, ls_reader *reader, ls_error *error) {
    for (uint64_t left = ls_read_varint(reader, LS_MAX_TICK_INPUTS); left; left--) {
        ls_input input = decode_input(reader, &inputs->scratch);
        if (reader->failed)
            break;
        if (!ls_inputs_add(inputs, &input, error))
            return false;
    }
    return ls_reader_finished(reader) ||
           REFUSE(error, "the inputs are damaged near their byte %zu", reader->offset);
}

bool ls_inputs_decode(ls_inputs *inputs, const void *bytes, size_t size, ls_error *error) {
    ls_reader reader = ls_reader_of(bytes, size);
    ls_inputs_clear(inputs);
    if (decode(inputs, &reader, error))
        return true;
    ls_inputs_clear(inputs);
    return false;
}

const char *ls_policy_name(ls_policy policy) {
    return policy == LS_POLICY_SERIAL          ? "serial"
           : policy == LS_POLICY_DETERMINISTIC ? "deterministic"
                                               : "best-effort";
}

bool ls_policy_parse(const char *name, ls_policy *policy, ls_error *error) {
    for (int each = LS_POLICY_SERIAL; each <= LS_POLICY_BEST_EFFORT; each++) {
        if (!strcmp(name, ls_policy_name((ls_policy)each))) {
            *policy = (ls_policy)each;
            return true;
        }
    }
    return REFUSE(error, "`%.64s` is no policy; use serial, deterministic or best-effort", name);
}
