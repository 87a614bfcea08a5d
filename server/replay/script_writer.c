#include "replay/script.h"
#include "schema/data.h"
#include "schema/json.h"
#include <inttypes.h>

bool ls_script_nests_fields(const ls_layout *order) {
    static const char *const keys[] = {"tick", "player", "order", "sequence", "fields"};
    for (uint32_t i = 0; i < order->member_count; i++)
        for (size_t key = 0; key < LS_COUNT_OF(keys); key++)
            if (strcmp(order->members[i].name, keys[key]) == 0)
                return true;
    return false;
}

void ls_script_write_header(const ls_recording_header *header, uint64_t ticks, ls_buffer *out) {
    const ls_schema *schema = header->schema;
    ls_write_text(out, "{\"game\":");
    ls_json_write_string(out, schema->game);
    ls_write_format(out, ",\"rules_version\":%u,\"seed\":\"%" PRIu64 "\",\"settings\":",
                    schema->rules_version, header->seed);
    if (schema->settings)
        ls_json_write_value(out, schema->settings, header->settings);
    else
        ls_write_text(out, "{}");
    if (schema->has_data)
        ls_write_format(out, ",\"data_hash\":\"%016" PRIx64 "\"", ls_data_hash_of(header->data));
    ls_write_format(out, ",\"policy\":\"%s\",\"tick_rate\":%u,\"ticks\":%" PRIu64 "%s}\n",
                    ls_policy_name(header->policy), header->tick_rate_hz, ticks,
                    schema->job_count ? ",\"scripted_jobs\":true" : "");
}

static void write_join(ls_join join, ls_buffer *out) {
    ls_write_text(out, ",\"join\":true");
    if (join.team != LS_DEFAULT_TEAM)
        ls_write_format(out, ",\"team\":%d", join.team);
    if (join.layout) {
        ls_write_text(out, ",\"value\":");
        ls_json_write_value(out, join.layout, join.value);
    }
    ls_bytes name = join.name;
    if (!name.size)
        return;
    char text[LS_MAX_PLAYER_NAME_BYTES + 1] = {0};
    memcpy(text, name.data, ls_min_size(name.size, LS_MAX_PLAYER_NAME_BYTES));
    ls_write_text(out, ",\"name\":");
    ls_json_write_string(out, text);
}

static void write_order(const ls_layout *layout, const ls_input *order, uint64_t *last,
                        ls_buffer *out) {
    ls_write_text(out, ",\"order\":");
    ls_json_write_string(out, layout->name);
    if (order->number && order->number != *last + 1)
        ls_write_format(out, ",\"sequence\":\"%" PRIu64 "\"", order->number);
    *last = order->number ? order->number : *last + 1;
    if (ls_script_nests_fields(layout)) {
        ls_write_text(out, ",\"fields\":");
        ls_json_write_value(out, layout, order->value.data);
        return;
    }
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        ls_write_text(out, ",");
        ls_json_write_string(out, member->name);
        ls_write_text(out, ":");
        ls_json_write_member(out, member, order->value.data + member->offset);
    }
}

static void write_input(ls_script_writer *writer, const ls_schema *schema, const ls_input *input,
                        ls_buffer *out) {
    if (ls_input_has_player(input->kind))
        ls_write_format(out, ",\"player\":%d", input->player);
    switch (input->kind) {
    case LS_INPUT_JOIN:
    case LS_INPUT_JOIN_WITH:
        writer->last_order[input->player] = 0;
        write_join(ls_join_of(schema, input), out);
        break;
    case LS_INPUT_LINK:
        ls_write_format(out, ",\"link\":%s", ls_json_bool(input->subject));
        break;
    case LS_INPUT_LEAVE:
        ls_write_text(out, ",\"leave\":true");
        break;
    case LS_INPUT_HELD:
        ls_write_text(out, ",\"input\":");
        ls_json_write_value(out, schema->input, input->value.data);
        break;
    case LS_INPUT_ORDER:
        write_order(&schema->types[input->subject], input, &writer->last_order[input->player], out);
        break;
    case LS_INPUT_SETTINGS:
        ls_write_text(out, ",\"settings\":");
        ls_json_write_value(out, schema->settings, input->value.data);
        break;
    case LS_INPUT_POLICY:
        ls_write_format(out, ",\"policy\":\"%s\"", ls_policy_name((ls_policy)input->subject));
        break;
    case LS_INPUT_JOB_MERGE:
    case LS_INPUT_JOB_DROP:
        ls_write_text(out, input->kind == LS_INPUT_JOB_MERGE ? ",\"merge\":" : ",\"drop\":");
        ls_json_write_string(out, schema->jobs[input->subject]);
        ls_write_format(out, ",\"started\":%" PRIu64, input->number);
        break;
    }
}

void ls_script_write_tick(ls_script_writer *writer, uint64_t tick, const ls_inputs *inputs,
                          ls_buffer *out) {
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        ls_write_format(out, "{\"tick\":%" PRIu64, tick);
        write_input(writer, ls_inputs_schema(inputs), &input, out);
        ls_write_text(out, "}\n");
    }
}
