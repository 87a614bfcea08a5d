// Turns a recording's records into events. record.c checks each record's length and checksum, and
// this file checks their order. Its state is an ls_recording_place: the next offset, the last whole
// tick, whether a tick's inputs still await their hash, and whether a keyframe still awaits chunks.
// Each take_ function checks that its record is allowed in that state, advances the state, and
// fills in an event. A seek resets the state to a keyframe's mark, where the input codec also
// starts afresh. A file that stops inside a record, as after a crash, is cut and reads up to there.
// Any other fault is damage, reported with its offset and the last good tick.
#include "base/reader.h"
#include "recording/reader_state.h"
#include <inttypes.h>

// Far above any real match, and low enough that counting on from it cannot overflow.
#define MAX_TICK (UINT64_C(1) << 62)

bool ls_recording_damaged(const ls_recording_reader *reader, uint64_t offset, ls_error *error) {
    if (!error || error->status == LS_ERROR_SYSTEM)
        return false;
    ls_error cause = *error;
    if (!reader->place.started)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "damaged at offset %" PRIu64 ", before any good tick: %s", offset,
                       cause.message);
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "damaged at offset %" PRIu64 ": %s; the last good tick is %" PRIu64
                   ", and a copy cut at that offset can still be read",
                   offset, cause.message, reader->place.tick);
}

static bool misplaced(const char *what, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "%s is malformed or out of place", what);
}

void ls_recording_seek(ls_recording_reader *reader, const ls_keyframe *keyframe) {
    reader->place = (ls_recording_place){.offset = reader->first_offset};
    if (keyframe) {
        reader->place.offset = keyframe->offset;
        reader->place.keyframe = *keyframe;
        reader->place.sought = true;
    }
}

static bool take_mark(ls_recording_reader *reader, const ls_record *record, bool after_gap,
                      ls_recording_event *event, ls_error *error) {
    ls_recording_place *place = &reader->place;
    ls_reader bytes = ls_reader_of(record->payload.data, record->payload.size);
    ls_keyframe mark = {.offset = record->offset, .after_gap = after_gap};
    mark.tick = ls_read_u64(&bytes);
    mark.hash = ls_read_u64(&bytes);
    mark.gap_begins = after_gap ? place->tick : 0;
    ls_read_u64(&bytes);

    bool fits = false;
    if (place->sought)
        fits = mark.tick == place->keyframe.tick && mark.hash == place->keyframe.hash;
    else if (after_gap)
        fits = mark.tick > place->tick;
    else
        fits = mark.tick == place->tick && !place->step_pending &&
               (!place->started || mark.hash == place->hash);
    if (!fits || !ls_reader_finished(&bytes) || mark.tick > MAX_TICK)
        return misplaced("a keyframe's mark", error);

    *place = (ls_recording_place){.offset = record->end,
                                  .tick = mark.tick,
                                  .hash = mark.hash,
                                  .started = true,
                                  .paused = place->paused && !after_gap,
                                  .keyframe_open = true,
                                  .keyframe = place->sought ? place->keyframe : mark,
                                  .resumes = place->resumes,
                                  .resumed_by = place->resumed_by};
    ls_input_codec_reset(&reader->codec);
    *event = (ls_recording_event){LS_RECORDED_MARK, mark.tick, mark.hash, record->offset,
                                  .keyframe = place->keyframe};
    return true;
}

// The ticks after a gap are of no use without its keyframe, so until that is whole, the file counts
// as cut at the gap.
static ls_record_status take_gap(ls_recording_reader *reader, const ls_record *gap,
                                 ls_recording_event *event, ls_error *error) {
    ls_record mark;
    ls_record_status status = ls_record_read(&reader->window, gap->end, &mark, error);
    if (status != LS_RECORD_WHOLE)
        return status;
    if (mark.kind != LS_RECORD_MARK || mark.payload.size < sizeof(uint64_t)) {
        misplaced("a gap", error);
        return LS_RECORD_BAD;
    }
    uint64_t tick = ls_load_le(mark.payload.data, sizeof tick);
    for (ls_record chunk = mark; status == LS_RECORD_WHOLE && chunk.kind != LS_RECORD_LAST_CHUNK;)
        status = ls_recording_next_chunk(reader, chunk.end, tick, &chunk, error);
    if (status == LS_RECORD_WHOLE)
        status = ls_record_read(&reader->window, gap->end, &mark, error);
    if (status != LS_RECORD_WHOLE)
        return status;
    return take_mark(reader, &mark, true, event, error) ? LS_RECORD_WHOLE : LS_RECORD_BAD;
}

static bool take_inputs(ls_recording_reader *reader, const ls_record *record,
                        ls_recording_event *event, ls_error *error) {
    ls_recording_place *place = &reader->place;
    if (!place->started || place->step_pending)
        return misplaced("a tick's record of inputs", error);
    if (!ls_input_codec_read(&reader->codec, record->payload, reader->inputs, error))
        return false;
    place->step_pending = true;
    place->paused = false;
    place->offset = record->end;
    *event = (ls_recording_event){LS_RECORDED_INPUTS, place->tick + 1, .offset = record->offset,
                                  .inputs = reader->inputs};
    return true;
}

static bool take_hash(ls_recording_place *place, const ls_record *record, ls_recording_event *event,
                      ls_error *error) {
    if (!place->step_pending || record->payload.size != sizeof place->hash)
        return misplaced("a tick's hash", error);
    place->step_pending = false;
    place->tick++;
    place->hash = ls_load_le(record->payload.data, sizeof place->hash);
    place->offset = record->end;
    *event =
        (ls_recording_event){LS_RECORDED_HASH, place->tick, place->hash, .offset = record->offset};
    return true;
}

static bool take_chunk(ls_recording_place *place, const ls_record *record,
                       ls_recording_event *event, ls_error *error) {
    if (!place->keyframe_open || record->payload.size < sizeof place->tick ||
        ls_load_le(record->payload.data, sizeof place->tick) != place->keyframe.tick)
        return misplaced("a keyframe's chunk", error);
    place->keyframe_open = record->kind == LS_RECORD_CHUNK;
    place->offset = record->end;
    *event = (ls_recording_event){LS_RECORDED_KEYFRAME, place->keyframe.tick, place->keyframe.hash,
                                  record->offset, .keyframe = place->keyframe};
    return true;
}

static bool take_pause(ls_recording_place *place, const ls_record *record, ls_error *error) {
    if (place->step_pending || record->payload.size != 1 || record->payload.data[0] > 1)
        return misplaced("a pause", error);
    place->paused = record->payload.data[0];
    place->offset = record->end;
    return true;
}

static bool take_end(ls_recording_reader *reader, const ls_record *record,
                     ls_recording_event *event, ls_error *error) {
    const ls_recording_place *place = &reader->place;
    ls_recording_summary index = {0};
    bool read = ls_recording_read_index(record, &index, error);
    bool agrees = index.tick == place->tick && index.hash == place->hash &&
                  index.started == place->started && index.step_pending == place->step_pending;
    *event = (ls_recording_event){LS_RECORDED_END, place->tick, place->hash, record->offset,
                                  .match_ticks = index.match_ticks};
    ls_recording_summary_free(&index);
    if (read && record->end != reader->window.source.size)
        return LS_FAIL(error, LS_ERROR_INVALID, "there are bytes after the index");
    return read && (agrees || misplaced("the index", error));
}

static bool take_record(ls_recording_reader *reader, const ls_record *record,
                        ls_recording_event *event, ls_error *error) {
    switch (record->kind) {
    case LS_RECORD_INPUTS:
        return take_inputs(reader, record, event, error);
    case LS_RECORD_HASH:
        return take_hash(&reader->place, record, event, error);
    case LS_RECORD_MARK:
        return take_mark(reader, record, false, event, error);
    case LS_RECORD_CHUNK:
    case LS_RECORD_LAST_CHUNK:
        return take_chunk(&reader->place, record, event, error);
    case LS_RECORD_RESUME:
        reader->place.offset = record->end;
        reader->place.resumes++;
        reader->place.resumed_by =
            record->payload.size < 8 ? 0 : ls_load_le(record->payload.data, 8);
        reader->place.keyframe_open = false;
        ls_input_codec_reset(&reader->codec);
        return true;
    case LS_RECORD_PAUSE:
        return take_pause(&reader->place, record, error);
    case LS_RECORD_END:
        return take_end(reader, record, event, error);
    default:
        if (record->kind < LS_RECORD_FIRST_EXTENSION)
            return misplaced("a record", error);
        reader->place.offset = record->end;
        return true;
    }
}

bool ls_recording_next(ls_recording_reader *reader, ls_recording_event *event, ls_error *error) {
    const ls_recording_place *place = &reader->place;
    for (;;) {
        ls_record record = {0};
        ls_record_status status = ls_record_read(&reader->window, place->offset, &record, error);
        if (place->sought && status != LS_RECORD_BAD && record.kind != LS_RECORD_MARK) {
            misplaced("an entry of the index", error);
            status = LS_RECORD_BAD;
        } else if (status == LS_RECORD_WHOLE && record.kind == LS_RECORD_GAP) {
            status = take_gap(reader, &record, event, error);
        } else if (status == LS_RECORD_WHOLE && !take_record(reader, &record, event, error)) {
            status = LS_RECORD_BAD;
        }
        if (status == LS_RECORD_BAD)
            return ls_recording_damaged(reader, place->offset, error);
        if (status == LS_RECORD_CUT) {
            *event = (ls_recording_event){LS_RECORDED_CUT, place->tick, place->hash,
                                          .offset = place->offset};
            return true;
        }
        if (record.kind != LS_RECORD_CHUNK && record.kind != LS_RECORD_RESUME &&
            record.kind != LS_RECORD_PAUSE && record.kind < LS_RECORD_FIRST_EXTENSION)
            return true;
    }
}

static bool read_everything(ls_recording_reader *reader, ls_recording_summary *summary,
                            ls_error *error) {
    ls_recording_event event = {0};
    bool sound = true;
    ls_recording_seek(reader, NULL);
    while (sound && event.kind != LS_RECORDED_END && event.kind != LS_RECORDED_CUT) {
        sound = ls_recording_next(reader, &event, error);
        if (sound && event.kind == LS_RECORDED_KEYFRAME)
            ls_recording_summary_add(summary, &event.keyframe);
    }
    const ls_recording_place *place = &reader->place;
    summary->started = place->started;
    summary->step_pending = place->step_pending;
    summary->paused = place->paused;
    summary->match_ticks = summary->tick = place->tick;
    summary->hash = place->hash;
    summary->size = place->offset;
    summary->resumes = place->resumes;
    summary->resumed_by = place->resumed_by;

    ls_recording_summary index = {0};
    if (sound && event.kind == LS_RECORDED_END && ls_recording_find_index(reader, &index)) {
        summary->complete = true;
        summary->size = index.size;
        summary->match_ticks = index.match_ticks;
        summary->result = index.result;
        index.result = NULL;
        ls_recording_summary_free(&index);
    }
    return sound;
}

bool ls_recording_survey(ls_recording_reader *reader, bool trust_index,
                         ls_recording_summary *summary, ls_error *error) {
    *summary = (ls_recording_summary){0};
    bool sound = (trust_index && ls_recording_find_index(reader, summary)) ||
                 read_everything(reader, summary, error);
    ls_recording_seek(reader, NULL);
    return sound;
}

bool ls_recording_read_accounts(ls_recording_reader *reader, const ls_recording_summary *summary,
                                ls_accounts *accounts, ls_error *error) {
    ls_record record = {.end = reader->first_offset};
    while (record.end < summary->size) {
        ls_record_status status = ls_record_read(&reader->window, record.end, &record, error);
        if (status != LS_RECORD_WHOLE)
            return status == LS_RECORD_CUT;
        ls_account_entry entry;
        if (record.kind == LS_RECORD_ACCOUNT && ls_account_entry_read(record.payload, &entry))
            ls_accounts_put(accounts, &entry);
    }
    return true;
}
