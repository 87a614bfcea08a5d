#include "replay/outline.h"

#include "schema/json.h"
#include <inttypes.h>

typedef struct outline {
    ls_buffer *out;
    uint32_t marks, seat_marks, fault_marks, omitted;
    char names[LS_MAX_PLAYERS][LS_MAX_PLAYER_NAME_BYTES + 1];
} outline;

// Leaves the mark's object open. False if `count`, that of its kind of mark, is at the limit.
static bool begin_mark(outline *to, uint32_t *count, const char *kind, uint64_t tick) {
    if (count && (*count)++ >= LS_MAX_MARKS) {
        to->omitted++;
        return false;
    }
    ls_write_format(to->out, "%s{\"kind\":\"%s\",\"tick\":%" PRIu64, to->marks++ ? "," : "", kind,
                    tick);
    return true;
}

static void mark_seats(outline *to, const ls_recording_event *event) {
    for (uint32_t i = 0; i < ls_inputs_count(event->inputs); i++) {
        ls_input input = ls_inputs_at(event->inputs, i);
        bool joins = ls_input_is_join(input.kind);
        if (!joins && input.kind != LS_INPUT_LEAVE)
            continue;
        char *name = to->names[input.player];
        if (joins) {
            ls_bytes given = ls_join_of(ls_inputs_schema(event->inputs), &input).name;
            memset(name, 0, sizeof to->names[0]);
            if (given.size)
                memcpy(name, given.data, ls_min_size(given.size, LS_MAX_PLAYER_NAME_BYTES));
        }
        if (!begin_mark(to, &to->seat_marks, joins ? "join" : "leave", event->tick))
            continue;
        ls_write_format(to->out, ",\"player\":%u", input.player);
        ls_json_write_text_key(to->out, "name", name);
        ls_write_text(to->out, "}");
    }
}

// The ticks between `tick` and `until` cannot be shown. `until` is 0 where none follows them.
static void mark_loss(outline *to, const char *kind, uint64_t tick, uint64_t until,
                      const char *message) {
    if (!begin_mark(to, &to->fault_marks, kind, tick))
        return;
    if (until)
        ls_write_format(to->out, ",\"until\":%" PRIu64, until);
    if (message)
        ls_json_write_text_key(to->out, "message", message);
    ls_write_text(to->out, "}");
}

static void mark_end(outline *to, const ls_recording_summary *summary, const ls_error *damage) {
    if (damage->status != LS_OK) // Damage that stopped the survey has its mark already.
        return;
    if (summary->match_ticks > summary->tick)
        mark_loss(to, "gap", summary->tick, 0, NULL);
    begin_mark(to, NULL, summary->complete ? "end" : "cut", summary->tick);
    if (summary->complete)
        ls_json_write_text_key(to->out, "result", summary->result ? summary->result : "");
    ls_write_text(to->out, "}");
}

void ls_outline_write_marks(ls_recording_reader *reader, const ls_recording_summary *summary,
                            const ls_error *damage, ls_buffer *out) {
    outline to = {.out = out};
    ls_write_text(out, "\"marks\":[");
    ls_recording_seek(reader, NULL);
    ls_recording_event event = {0};
    uint64_t tick = 0;
    uint32_t next_keyframe = 0;
    while (event.kind != LS_RECORDED_END && event.kind != LS_RECORDED_CUT) {
        ls_error error;
        if (!ls_recording_next(reader, &event, &error)) {
            // With an index, reading can go on from the next keyframe.
            while (next_keyframe < summary->keyframe_count &&
                   summary->keyframes[next_keyframe].tick <= tick)
                next_keyframe++;
            const ls_keyframe *keyframe = next_keyframe < summary->keyframe_count
                                              ? &summary->keyframes[next_keyframe++]
                                              : NULL;
            mark_loss(&to, "damage", tick, keyframe ? keyframe->tick : 0, error.message);
            if (!keyframe)
                break;
            ls_recording_seek(reader, keyframe);
            event = (ls_recording_event){0};
        } else if (event.kind == LS_RECORDED_INPUTS) {
            mark_seats(&to, &event);
        } else if (event.kind == LS_RECORDED_HASH || event.kind == LS_RECORDED_MARK) {
            if (event.kind == LS_RECORDED_MARK && event.keyframe.after_gap)
                mark_loss(&to, "gap", event.keyframe.gap_begins, event.tick, NULL);
            tick = event.tick;
        }
    }
    mark_end(&to, summary, damage);
    ls_write_format(out, "],\"omitted\":%u", to.omitted);
    ls_recording_seek(reader, NULL);
}
