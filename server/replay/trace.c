#include "replay/trace.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/reader.h"
#include "base/text.h"
#include "base/versions.h"
#include "os/file.h"
#include "recording/inflation.h"
#include "schema/data.h"
#include "snapshot/snapshot.h"
#include <zstd.h>

#define REFUSE(error, ...) LS_FAIL(error, LS_ERROR_INVALID, __VA_ARGS__)
#define MAGIC "LSTRACE\n"

enum { FORMAT = 1, FORMAT_WITH_DATA = 2, MAGIC_BYTES = 8, END_OF_STAGES = 0xff };
enum { MOST_STAGES = (LS_MAX_SYSTEMS + LS_POINT_COUNT) * LS_MAX_FIXED_STEPS };

typedef struct tracer {
    ls_buffer *out;
    size_t start;
    ZSTD_CCtx *compressor;
    ls_buffer state, next, patch;
    bool too_large;
} tracer;

static void write_text(ls_buffer *out, const char *text) { ls_write_blob(out, text, strlen(text)); }

// What a state shares with the one before it is not inflation.
static size_t least_patch_size(size_t before, size_t after) {
    return (size_t)ls_least_packed_size(after - ls_min_size(before, after));
}

static void compress(tracer *to, ls_bytes state) {
    // The window spans both states, so that whatever did not change is one long match, even where
    // a spawn has shifted it.
    int window_log = 10;
    while (window_log < 30 && (size_t)1 << window_log < to->state.size + state.size)
        window_log++;
    ZSTD_CCtx_setParameter(to->compressor, ZSTD_c_windowLog, window_log);
    ZSTD_CCtx_setParameter(to->compressor, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_refPrefix(to->compressor, to->state.data, to->state.size);
    ls_buffer_reserve(&to->patch, ZSTD_compressBound(state.size));
    to->patch.size =
        ZSTD_compress2(to->compressor, to->patch.data, to->patch.capacity, state.data, state.size);
    LS_ASSERT(!ZSTD_isError(to->patch.size));
    size_t least = least_patch_size(to->state.size, state.size);
    if (to->patch.size < least) {
        size_t padding = ls_max_size(least - to->patch.size, LS_MIN_PADDING_BYTES);
        ls_fill_padding(ls_buffer_extend(&to->patch, padding), padding);
    }
}

static void write_patch(tracer *to, ls_bytes state) {
    to->too_large |= state.size > LS_MAX_EXPANDED_SNAPSHOT_BYTES;
    to->patch.size = 0;
    if (state.size && !to->too_large &&
        (state.size != to->state.size || memcmp(state.data, to->state.data, state.size) != 0))
        compress(to, state);
    ls_write_blob(to->out, to->patch.data, to->patch.size);
}

static void write_world(tracer *to, ls_world *world) {
    ls_buffer state = to->next;
    state.size = 0;
    ls_world_save_unchecked(world, &state);
    write_patch(to, ls_buffer_bytes(&state));
    to->next = to->state;
    to->state = state;
}

static tracer begin(ls_world *world, ls_trace_kind kind, const ls_inputs *inputs,
                    uint64_t recorded_hash, ls_buffer *out) {
    tracer to = {.out = out, .start = out->size, .compressor = ZSTD_createCCtx()};
    LS_ASSERT(to.compressor);
    ls_write_bytes(out, MAGIC, MAGIC_BYTES);
    ls_write_u8(out, ls_world_data(world) ? FORMAT_WITH_DATA : FORMAT);
    ls_write_u8(out, (uint8_t)kind);
    ls_write_u64(out, ls_world_tick(world) + (kind != LS_TRACE_STATE));
    ls_write_u64(out, recorded_hash);
    char build[sizeof((ls_trace *)0)->build];
    ls_describe_build(ls_world_game(world), world, build, sizeof build);
    write_text(out, build);
    ls_schema_encode(ls_world_schema(world), &to.patch);
    ls_write_blob(out, to.patch.data, to.patch.size);
    if (ls_world_data(world))
        write_patch(&to, ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE));
    to.patch.size = 0;
    ls_inputs_encode(inputs, &to.patch);
    ls_write_blob(out, to.patch.data, to.patch.size);
    write_world(&to, world);
    return to;
}

static bool finish(tracer *to, uint64_t hash, const char *failure, ls_bytes other,
                   ls_error *error) {
    ls_buffer *out = to->out;
    ls_write_u8(out, END_OF_STAGES);
    ls_write_u64(out, hash);
    write_text(out, failure);
    write_patch(to, other);
    ls_write_u64(out, ls_hash(out->data + to->start, out->size - to->start));
    ZSTD_freeCCtx(to->compressor);
    ls_buffer_free(&to->state);
    ls_buffer_free(&to->next);
    ls_buffer_free(&to->patch);
    if (!to->too_large)
        return true;
    out->size = to->start;
    return LS_FAIL(error, LS_ERROR_LIMIT, "a trace holds states of at most %u MiB",
                   LS_MAX_EXPANDED_SNAPSHOT_BYTES >> 20);
}

static void write_stage(void *data, ls_world *world, const ls_stage *stage) {
    tracer *to = data;
    ls_write_u8(to->out, (uint8_t)stage->kind);
    ls_write_varint(to->out, stage->substep);
    write_text(to->out, stage->name);
    write_world(to, world);
}

static bool trace_stages(tracer to, ls_world *world, const ls_inputs *inputs, ls_bytes first_result,
                         ls_error *error) {
    ls_world_probe(world, &(ls_probe){.data = &to, .after_stage = write_stage});
    ls_error failure;
    bool stepped = ls_world_step(world, inputs, &failure);
    ls_world_probe(world, NULL);
    return finish(&to, stepped ? ls_world_hash(world) : 0, stepped ? "" : failure.message,
                  first_result, error);
}

bool ls_trace_step(ls_world *world, const ls_inputs *inputs, uint64_t recorded_hash,
                   ls_bytes first_result, ls_buffer *out, ls_error *error) {
    return trace_stages(begin(world, LS_TRACE_STEP, inputs, recorded_hash, out), world, inputs,
                        first_result, error);
}

bool ls_trace_undeclared_write(ls_world *world, const ls_inputs *inputs, uint64_t recorded_hash,
                               ls_buffer *out, ls_error *error) {
    return trace_stages(begin(world, LS_TRACE_WRITE, inputs, recorded_hash, out), world, inputs,
                        (ls_bytes){NULL, 0}, error);
}

bool ls_trace_state(ls_world *world, ls_bytes recorded_snapshot, uint64_t recorded_hash,
                    ls_buffer *out, ls_error *error) {
    tracer to = begin(world, LS_TRACE_STATE, NULL, recorded_hash, out);
    return finish(&to, ls_world_hash(world), "", recorded_snapshot, error);
}

// The text came from another machine, and is made safe to print.
static void read_text(ls_reader *reader, char *text, size_t capacity) {
    ls_bytes bytes = ls_read_blob(reader, capacity - 1);
    memcpy(text, bytes.data, bytes.size);
    text[bytes.size] = '\0';
    ls_make_printable(text);
}

static void read_stages(ls_reader *reader, ls_trace *trace) {
    uint32_t capacity = 0;
    for (uint8_t kind; (kind = ls_read_u8(reader)) != END_OF_STAGES && !reader->failed;) {
        LS_RESERVE(trace->stages, capacity, trace->stage_count + 1);
        ls_trace_stage *stage = &trace->stages[trace->stage_count++];
        stage->label.kind = (ls_stage_kind)kind;
        stage->label.substep = (uint32_t)ls_read_varint(reader, LS_MAX_FIXED_STEPS);
        read_text(reader, stage->label.name, sizeof stage->label.name);
        stage->patch = ls_read_blob(reader, reader->size);
        reader->failed |= kind > LS_STAGE_PLAYBACK || trace->stage_count > MOST_STAGES;
    }
}

bool ls_trace_read(ls_bytes bytes, ls_trace *trace, ls_error *error) {
    *trace = (ls_trace){0};
    if (bytes.size < MAGIC_BYTES + 9 || memcmp(bytes.data, MAGIC, MAGIC_BYTES) != 0)
        return REFUSE(error, "this is not a trace; `lockstep verify` writes one where a recording "
                             "diverges");
    ls_reader reader = ls_reader_of(bytes.data, bytes.size - 8);
    ls_read_bytes(&reader, MAGIC_BYTES);
    if (ls_hash(reader.data, reader.size) != ls_load_le(reader.data + reader.size, 8))
        return REFUSE(error, "the trace is damaged or cut short; copy it again, as binary");
    uint8_t format = ls_read_u8(&reader);
    if (!ls_version_is_known(format, LS_TRACE_FORMAT))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the trace has format %u, and this build reads up to %d", format,
                       LS_TRACE_FORMAT);
    trace->kind = (ls_trace_kind)ls_read_varint(&reader, LS_TRACE_WRITE);
    trace->tick = ls_read_u64(&reader);
    trace->recorded_hash = ls_read_u64(&reader);
    read_text(&reader, trace->build, sizeof trace->build);
    ls_bytes schema = ls_read_blob(&reader, reader.size);
    if (format == FORMAT_WITH_DATA)
        trace->data = ls_read_blob(&reader, reader.size);
    trace->inputs = ls_read_blob(&reader, reader.size);
    trace->state = ls_read_blob(&reader, reader.size);
    read_stages(&reader, trace);
    trace->hash = ls_read_u64(&reader);
    read_text(&reader, trace->failure, sizeof trace->failure);
    trace->other = ls_read_blob(&reader, reader.size);
    if (!ls_reader_finished(&reader) || !trace->kind)
        return REFUSE(error, "the trace is malformed near its byte %zu", reader.offset);
    trace->schema = ls_schema_decode(schema, error);
    return trace->schema != NULL;
}

bool ls_trace_load(const char *path, ls_trace *trace, ls_error *error) {
    *trace = (ls_trace){0};
    ls_buffer file = {0};
    bool loaded =
        ls_read_file(path, LS_MAX_TRACE_BYTES, &file, error) &&
        (ls_trace_read(ls_buffer_bytes(&file), trace, error) || LS_FAIL_WITHIN(error, "%s", path));
    trace->file = file;
    return loaded;
}

void ls_trace_free(ls_trace *trace) {
    ls_buffer_free(&trace->file);
    ls_schema_destroy(trace->schema);
    free(trace->stages);
}

bool ls_trace_apply(ls_bytes patch, ls_buffer *state, ls_error *error) {
    if (!patch.size)
        return true;
    unsigned long long size = ZSTD_getFrameContentSize(patch.data, patch.size);
    if (size > LS_MAX_EXPANDED_SNAPSHOT_BYTES ||
        patch.size < least_patch_size(state->size, (size_t)size))
        return REFUSE(error, "a state in the trace is damaged or too large");
    ls_buffer next = {0};
    ZSTD_DCtx *expander = ZSTD_createDCtx();
    LS_ASSERT(expander);
    ZSTD_DCtx_refPrefix(expander, state->data, state->size);
    size_t made = ZSTD_decompressDCtx(expander, ls_buffer_extend(&next, (size_t)size), (size_t)size,
                                      patch.data, patch.size);
    ZSTD_freeDCtx(expander);
    ls_buffer_free(state);
    *state = next;
    return made == size || REFUSE(error, "a state in the trace is damaged");
}
