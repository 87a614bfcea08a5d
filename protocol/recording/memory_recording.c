#include "base/memory.h"
#include "recording/writer.h"

struct ls_memory_recording {
    ls_recording_sink sink;
    ls_recording_writer *writer;
    ls_keyframe_packer *packer;
    ls_buffer bytes;
    uint32_t keyframe_ticks;
    uint64_t tick, hash;
};

static void take_inputs(void *self, const ls_inputs *inputs) {
    ls_memory_recording *recording = self;
    ls_recording_write_inputs(recording->writer, inputs, &recording->bytes);
}

static bool take_hash(void *self, uint64_t tick, uint64_t hash) {
    ls_memory_recording *recording = self;
    const ls_recording_summary *written = ls_recording_written(recording->writer);
    recording->tick = tick;
    recording->hash = hash;
    if (!written->started) {
        if (tick)
            ls_recording_write_gap(recording->writer, &recording->bytes);
        return true;
    }
    if (!written->step_pending)
        return false;
    ls_recording_write_hash(recording->writer, hash, &recording->bytes);
    return tick % recording->keyframe_ticks == 0;
}

static void take_keyframe(void *self, ls_buffer *snapshot) {
    ls_memory_recording *recording = self;
    ls_recording_write_mark(recording->writer, recording->tick, recording->hash, snapshot->size,
                            &recording->bytes);
    ls_keyframe_packer_begin(recording->packer, ls_buffer_bytes(snapshot));
    for (bool last = false; !last;) {
        ls_bytes chunk = ls_keyframe_packer_next(recording->packer, &last);
        ls_recording_write_chunk(recording->writer, chunk, last, &recording->bytes);
    }
    ls_buffer_free(snapshot);
}

static void take_account(void *self, const ls_account_entry *entry) {
    ls_memory_recording *recording = self;
    ls_recording_write_account(recording->writer, entry, &recording->bytes);
}

static bool never_failing(void *self LS_UNUSED) { return false; }

ls_memory_recording *ls_memory_recording_create(const ls_recording_header *header,
                                                uint32_t keyframe_ticks) {
    ls_memory_recording *recording = LS_NEW(ls_memory_recording);
    recording->sink = (ls_recording_sink){recording,     take_inputs,   take_hash,
                                          take_keyframe, never_failing, .account = take_account};
    recording->writer = ls_recording_writer_create(header->schema);
    recording->packer = ls_keyframe_packer_create();
    recording->keyframe_ticks = keyframe_ticks ? keyframe_ticks : LS_DEFAULT_KEYFRAME_TICKS;
    ls_recording_write_header(recording->writer, header, &recording->bytes);
    return recording;
}

void ls_memory_recording_destroy(ls_memory_recording *recording) {
    if (!recording)
        return;
    ls_recording_writer_destroy(recording->writer);
    ls_keyframe_packer_destroy(recording->packer);
    ls_buffer_free(&recording->bytes);
    ls_free(recording);
}

const ls_recording_sink *ls_memory_recording_sink(ls_memory_recording *recording) {
    return &recording->sink;
}

void ls_memory_recording_end(ls_memory_recording *recording, const char *result) {
    ls_recording_write_end(recording->writer, recording->tick, result, &recording->bytes);
}

ls_bytes ls_memory_recording_bytes(const ls_memory_recording *recording) {
    return ls_buffer_bytes(&recording->bytes);
}

void ls_memory_recording_take(ls_memory_recording *recording, ls_buffer *out) {
    ls_write_bytes(out, recording->bytes.data, recording->bytes.size);
    recording->bytes.size = 0;
}
