// A frame as JSON. snapshot_from_json.c reads it back.
#include "schema/json.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>

typedef struct writer {
    const ls_frame *frame;
    ls_buffer *out;
    ls_buffer value; // Packed, on its way to text.
    ls_text_sink *sink;
    void *sink_data;
    size_t size_after_sink;
    bool stopped;
} writer;

// Starts the next item of a list. False once the sink has said to stop.
static bool next_item(writer *to, bool is_first) {
    if (to->sink && !to->stopped && to->out->size - to->size_after_sink >= LS_TEXT_SINK_BYTES) {
        to->stopped = !to->sink(to->sink_data, to->out);
        to->size_after_sink = to->out->size;
    }
    if (!is_first)
        ls_write_text(to->out, ",");
    return !to->stopped;
}

static uint8_t *room_for(writer *to, const ls_layout *layout) {
    to->value.size = 0;
    return ls_buffer_extend(&to->value, layout->size);
}

static void write_named_value(writer *to, const ls_layout *layout) {
    ls_json_write_string(to->out, layout->name);
    ls_write_u8(to->out, ':');
    ls_json_write_value(to->out, layout, to->value.data);
}

static void write_entity(writer *to, const ls_frame_table *table, uint32_t row) {
    ls_write_text(to->out, "{\"id\":");
    ls_json_write_entity(to->out, ls_frame_u64(to->frame, table->entities, row));
    for (uint32_t i = 0; i < table->component_count; i++) {
        const ls_frame_component *component = &table->components[i];
        ls_frame_read_component(to->frame, component, row, room_for(to, component->layout));
        ls_write_u8(to->out, ',');
        write_named_value(to, component->layout);
    }
    bool any_disabled = false;
    for (uint32_t i = 0; i < table->component_count; i++) {
        if (ls_frame_enabled(to->frame, &table->components[i], row))
            continue;
        ls_write_text(to->out, any_disabled ? "," : ",\"disabled\":[");
        ls_json_write_string(to->out, table->components[i].layout->name);
        any_disabled = true;
    }
    ls_write_text(to->out, any_disabled ? "]}" : "}");
}

static void write_singletons(writer *to) {
    const ls_frame *frame = to->frame;
    for (uint32_t id = 0, written = 0; id < frame->schema->type_count; id++) {
        const ls_layout *layout = &frame->schema->types[id];
        if (frame->singletons[id] && next_item(to, !written++) &&
            ls_frame_read_singleton(frame, layout, room_for(to, layout)))
            write_named_value(to, layout);
    }
}

static void write_seat(writer *to, uint32_t player) {
    const ls_seat *seat = &to->frame->seats[player];
    const ls_layout *input = to->frame->schema->input;
    ls_write_text(to->out, "{\"name\":");
    ls_json_write_string(to->out, seat->name);
    ls_write_format(to->out,
                    ",\"occupied\":%s,\"team\":%u,\"occupancy\":%u,\"last_order\":\"%" PRIu64 "\"",
                    ls_json_bool(seat->occupied), seat->team, seat->occupancy, seat->last_order);
    ls_seat_status status = to->frame->seat_statuses[player];
    if (status.link_lost)
        ls_write_text(to->out, ",\"link_lost\":true");
    if (status.removal)
        ls_write_format(to->out, ",\"removal\":%u", status.removal);
    if (input) {
        ls_write_text(to->out, ",\"input\":");
        ls_json_write_value(to->out, input, to->frame->held + player * input->size);
    }
    ls_write_text(to->out, "}");
}

static void write_lists(writer *to) {
    const ls_frame *frame = to->frame;
    ls_write_text(to->out, ",\"seats\":[");
    for (uint32_t i = 0; i < frame->seat_count && next_item(to, !i); i++)
        write_seat(to, i);
    // The ids that spawns will take, last first. With the entities, they give the whole allocator.
    ls_write_text(to->out, "],\"free\":[");
    for (uint32_t i = 0; i < frame->free_count && next_item(to, !i); i++) {
        uint32_t slot = ls_frame_u32(frame, frame->free_slots, i);
        ls_json_write_entity(to->out, slot | (uint64_t)ls_frame_u32(frame, frame->generations, slot)
                                                 << 32);
    }
    ls_write_text(to->out, "],\"pending\":[");
    ls_reader reader = ls_reader_of(frame->pending.data, frame->pending.size);
    while (ls_reader_left(&reader) && next_item(to, !reader.offset))
        ls_json_write_pending(to->out, frame->schema, &reader);
    ls_write_text(to->out, "]");
}

bool ls_snapshot_write_json(const ls_frame *frame, uint64_t hash, ls_buffer *out,
                            ls_text_sink *sink, void *sink_data) {
    writer to = {frame, out, {0}, sink, sink_data, out->size, false};
    // Only an edited state has a tick that a JSON number cannot hold.
    const char *quote = frame->tick >> 53 ? "\"" : "";
    ls_write_format(out, "{\"tick\":%s%" PRIu64 "%s,\"hash\":\"%016" PRIx64 "\",\"entities\":[",
                    quote, frame->tick, quote, hash);
    for (uint32_t i = 0; i < frame->table_count; i++)
        for (uint32_t row = 0; row < frame->tables[i].rows && next_item(&to, !i && !row); row++)
            write_entity(&to, &frame->tables[i], row);
    ls_write_format(out,
                    "],\"game\":\"%s\",\"seed\":\"%" PRIu64
                    "\",\"best_effort\":%s,\"ended\":%s,\"singletons\":{",
                    frame->schema->game, frame->seed, ls_json_bool(frame->best_effort),
                    ls_json_bool(frame->ended));
    write_singletons(&to);
    ls_write_text(out, "}");
    if (frame->schema->has_data)
        ls_write_format(out, ",\"data_hash\":\"%016" PRIx64 "\"", frame->data_hash);
    write_lists(&to);
    ls_write_text(out, "}");
    ls_buffer_free(&to.value);
    return !to.stopped;
}
