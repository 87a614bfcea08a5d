#include "recorder/recorder.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/os_error.h"
#include "os/thread.h"
#include "recorder/disk_worker.h"
#include <errno.h>

// Each retry costs a snapshot, so they grow rarer while the disk stays full.
enum { LONGEST_RETRY_S = 32 };

// A seek or a resume repeats the steps since the last keyframe, so by default a new keyframe is
// written after this much time in steps. The least spacing bounds the file, and the share of the
// CPU that compression takes.
#define KEYFRAME_WORK_NS (2 * LS_NS_PER_S)
enum { CLOSEST_KEYFRAME_TICKS = 100 };

// A step and the updates after it may use every core. So a live match's keyframe is compressed only
// as fast as it must be to be done well before the next is due, until no step has come for REST_NS.
// A lower priority would not do, since the tick would wait for a lock that a starved thread holds.
enum { UNPACED_BYTES = 1 << 20 };
#define REST_NS (50 * LS_NS_PER_MS)

// A large snapshot's memory is kept for the next, since fresh pages cost more than the copy does.
enum { KEPT_FROM_BYTES = 4 << 20 };

typedef enum recorder_state {
    RECORDING,
    FAILING,   // Nothing is written until the next retry.
    RECOVERING // After a gap, until its keyframe is written. A failure truncates the gap too.
} recorder_state;

struct ls_recorder {
    ls_recording_sink sink;
    ls_recorder_options options; // Its path is ours.
    uint32_t tick_rate_hz;
    ls_packing_task task;

    pthread_mutex_t lock; // Over all below, and the order of writes.
    pthread_cond_t packed, may_pack;
    ls_file *file; // NULL if it could not be made yet.
    ls_synced_file *synced;
    ls_recording_writer *writer;
    ls_buffer out;
    ls_buffer header;            // Until it has been written.
    ls_recording_summary intact; // Where a failure cuts the file back to.
    recorder_state state;
    uint64_t tick, hash;
    uint64_t keyframe_tick, retry_tick;
    bool follows_work;
    uint64_t step_began_ns, worked_ns, worked_ticks; // The last two count from the last keyframe.
    uint32_t retry_s;
    bool packing, stepping;
    bool is_paced;                    // A step has begun, or ended less than REST_NS ago.
    uint64_t due_bytes, bytes_a_tick; // How much of the snapshot should be compressed by now.
    ls_buffer snapshot;
    uint64_t failures;
    ls_error error;
};

// ---- Writing, and failing to. The lock is held.

static bool fail(ls_recorder *recorder) {
    recorder->failures += recorder->state == RECORDING;
    recorder->state = FAILING;
    recorder->retry_tick = recorder->tick + (uint64_t)recorder->retry_s * recorder->tick_rate_hz;
    recorder->retry_s = ls_min_u32(recorder->retry_s * 2, LONGEST_RETRY_S);
    ls_recording_writer_rewind(recorder->writer, &recorder->intact);
    // If this fails too, the torn record reads as a cut, and a retry shortens the file first.
    if (recorder->file && !recorder->header.size)
        ls_file_truncate(recorder->file, recorder->intact.size, NULL);
    return false;
}

static bool commit(ls_recorder *recorder) {
    // Records go only to an open file that has its header.
    LS_ASSERT(recorder->file && recorder->synced && !recorder->header.size);
    bool written =
        ls_file_append(recorder->file, recorder->out.data, recorder->out.size, &recorder->error);
    recorder->out.size = 0;
    if (!written)
        return fail(recorder);
    ls_synced_file_touch(recorder->synced);
    if (recorder->state == RECORDING)
        recorder->intact = *ls_recording_written(recorder->writer);
    return true;
}

static bool make_file(ls_recorder *recorder) {
    const ls_recorder_options *options = &recorder->options;
    recorder->file =
        ls_file_create(options->path, options->overwrite ? LS_CREATE_FORCE : 0, &recorder->error);
    if (recorder->file)
        recorder->synced = ls_disk_worker_adopt(options->disk_worker, recorder->file);
    return recorder->file != NULL;
}

static bool write_header(ls_recorder *recorder) {
    if (!ls_file_append(recorder->file, recorder->header.data, recorder->header.size,
                        &recorder->error))
        return false;
    ls_buffer_free(&recorder->header);
    return true;
}

// Leaves the file with a header, and nothing past its last intact record.
static bool repair(ls_recorder *recorder) {
    if (!recorder->file && !make_file(recorder))
        return false;
    if (!recorder->header.size)
        return ls_file_truncate(recorder->file, recorder->intact.size, &recorder->error);
    return ls_file_truncate(recorder->file, 0, &recorder->error) && write_header(recorder);
}

// Writing the gap record also tests the disk, so a disk that is still full costs no snapshot.
static bool open_gap(ls_recorder *recorder) {
    LS_ASSERT(!recorder->packing); // The chunks of an older keyframe must not follow the gap.
    if (!repair(recorder))
        return fail(recorder);
    recorder->state = RECOVERING;
    ls_recording_write_gap(recorder->writer, &recorder->out);
    return commit(recorder);
}

static void end_step(ls_recorder *recorder) {
    recorder->stepping = false;
    recorder->due_bytes += recorder->bytes_a_tick;
    pthread_cond_signal(&recorder->may_pack);
}

static void await_keyframe(ls_recorder *recorder) {
    end_step(recorder); // One that failed has reported no hash.
    recorder->is_paced = false;
    while (recorder->packing)
        pthread_cond_wait(&recorder->packed, &recorder->lock);
}

// ---- The sink.

static bool takes_records(const ls_recorder *recorder) {
    return recorder->state != FAILING && (!recorder->options.starts_from_state ||
                                          ls_recording_written(recorder->writer)->started);
}

static void record_inputs(void *self, const ls_inputs *inputs) {
    ls_recorder *recorder = self;
    pthread_mutex_lock(&recorder->lock);
    // Otherwise an unpaced run could write many ticks before its first keyframe is in the file.
    if (!recorder->options.live && !recorder->intact.keyframe_count)
        await_keyframe(recorder);
    if (takes_records(recorder)) {
        ls_recording_write_inputs(recorder->writer, inputs, &recorder->out);
        commit(recorder);
    }
    recorder->stepping = recorder->is_paced = recorder->options.live;
    recorder->step_began_ns = recorder->follows_work ? ls_now_ns() : 0;
    pthread_mutex_unlock(&recorder->lock);
}

static void count_work(ls_recorder *recorder) {
    if (!recorder->step_began_ns)
        return;
    recorder->worked_ns += ls_now_ns() - recorder->step_began_ns;
    recorder->worked_ticks++;
    recorder->step_began_ns = 0;
}

static bool wants_keyframe(ls_recorder *recorder) {
    bool earned =
        recorder->worked_ns >= KEYFRAME_WORK_NS && recorder->worked_ticks >= CLOSEST_KEYFRAME_TICKS;
    bool due = earned || recorder->tick >= recorder->keyframe_tick;
    if (due && !recorder->options.live)
        await_keyframe(recorder);
    if (recorder->packing)
        return false;
    if (recorder->state == FAILING)
        return recorder->tick >= recorder->retry_tick && open_gap(recorder);
    if (!ls_recording_written(recorder->writer)->started && recorder->tick > 0)
        return open_gap(recorder);
    return due && takes_records(recorder);
}

static bool record_hash(void *self, uint64_t tick, uint64_t hash) {
    ls_recorder *recorder = self;
    pthread_mutex_lock(&recorder->lock);
    recorder->tick = tick;
    recorder->hash = hash;
    count_work(recorder);
    end_step(recorder);
    if (recorder->state != FAILING && ls_recording_written(recorder->writer)->step_pending) {
        ls_recording_write_hash(recorder->writer, hash, &recorder->out);
        commit(recorder);
    }
    if (recorder->state != FAILING && ls_synced_file_failed(recorder->synced, &recorder->error))
        fail(recorder);
    bool wanted = wants_keyframe(recorder);
    pthread_mutex_unlock(&recorder->lock);
    return wanted;
}

static void schedule_keyframe(ls_recorder *recorder, uint64_t last_tick) {
    uint64_t spacing = recorder->options.keyframe_ticks;
    recorder->keyframe_tick = (last_tick / spacing + 1) * spacing;
    recorder->worked_ns = recorder->worked_ticks = 0;
}

static ls_buffer give_spare_buffer(void *self) {
    ls_recorder *recorder = self;
    ls_buffer spare = {0};
    pthread_mutex_lock(&recorder->lock);
    LS_ASSERT(!recorder->packing);
    ls_buffer_swap(&spare, &recorder->snapshot);
    pthread_mutex_unlock(&recorder->lock);
    return spare;
}

static void record_keyframe(void *self, ls_buffer *snapshot) {
    ls_recorder *recorder = self;
    pthread_mutex_lock(&recorder->lock);
    LS_ASSERT(!recorder->packing);
    schedule_keyframe(recorder, recorder->tick);
    ls_recording_write_mark(recorder->writer, recorder->tick, recorder->hash, snapshot->size,
                            &recorder->out);
    if (commit(recorder)) {
        uint32_t spacing = ls_min_u32(recorder->options.keyframe_ticks, CLOSEST_KEYFRAME_TICKS);
        recorder->due_bytes = UNPACED_BYTES;
        recorder->bytes_a_tick = snapshot->size / (spacing - spacing / 4) + 1;
        ls_buffer_swap(&recorder->snapshot, snapshot);
        recorder->packing = true;
        ls_disk_worker_pack(recorder->options.disk_worker, &recorder->task);
    }
    pthread_mutex_unlock(&recorder->lock);
    ls_buffer_free(snapshot);
}

static void record_pause(void *self, bool paused) {
    ls_recorder *recorder = self;
    pthread_mutex_lock(&recorder->lock);
    if (takes_records(recorder)) {
        ls_recording_write_pause(recorder->writer, paused, &recorder->out);
        commit(recorder);
    }
    pthread_mutex_unlock(&recorder->lock);
}

static void record_account(void *self, const ls_account_entry *entry) {
    ls_recorder *recorder = self;
    pthread_mutex_lock(&recorder->lock);
    if (takes_records(recorder)) {
        ls_recording_write_account(recorder->writer, entry, &recorder->out);
        commit(recorder);
    }
    pthread_mutex_unlock(&recorder->lock);
}

static bool is_failing(void *self) {
    ls_recorder_health health;
    ls_recorder_read_health(self, &health);
    return health.failing;
}

// ---- On the disk worker's thread.

static bool write_chunk(ls_recorder *recorder, ls_bytes chunk, bool last) {
    pthread_mutex_lock(&recorder->lock);
    LS_ASSERT(recorder->packing);
    if (recorder->state != FAILING) {
        ls_recording_write_chunk(recorder->writer, chunk, last, &recorder->out);
        if (commit(recorder) && last) {
            recorder->state = RECORDING;
            recorder->intact = *ls_recording_written(recorder->writer);
            recorder->retry_s = 1;
        }
    }
    bool written = recorder->state != FAILING;
    pthread_mutex_unlock(&recorder->lock);
    return written;
}

static void await_turn(ls_recorder *recorder, size_t packed_bytes) {
    pthread_mutex_lock(&recorder->lock);
    // A first keyframe, or one that closes a gap, uses all the time between steps.
    bool is_urgent = recorder->state != RECORDING || !recorder->intact.keyframe_count;
    while (recorder->is_paced && packed_bytes >= recorder->due_bytes) {
        if (recorder->stepping)
            pthread_cond_wait(&recorder->may_pack, &recorder->lock);
        else if (is_urgent || !ls_condition_wait_until(&recorder->may_pack, &recorder->lock,
                                                       ls_now_ns() + REST_NS))
            recorder->is_paced = recorder->stepping;
    }
    pthread_mutex_unlock(&recorder->lock);
}

static void pack_keyframe(void *self, ls_keyframe_packer *packer) {
    ls_recorder *recorder = self;
    ls_keyframe_packer_begin(packer, ls_buffer_bytes(&recorder->snapshot));
    for (bool last = false; !last;) {
        await_turn(recorder, ls_keyframe_packer_progress(packer));
        ls_bytes chunk = ls_keyframe_packer_next(packer, &last);
        if (!write_chunk(recorder, chunk, last))
            break;
    }
    if (recorder->snapshot.size < KEPT_FROM_BYTES)
        ls_buffer_free(&recorder->snapshot);
    recorder->snapshot.size = 0;
    pthread_mutex_lock(&recorder->lock);
    recorder->packing = false;
    pthread_cond_signal(&recorder->packed);
    pthread_mutex_unlock(&recorder->lock);
}

// ---- Life cycle.

static ls_recorder *new_recorder(const ls_recorder_options *options, const ls_schema *schema,
                                 uint32_t tick_rate_hz) {
    ls_recorder *recorder = LS_NEW(ls_recorder);
    recorder->sink =
        (ls_recording_sink){recorder,   record_inputs, record_hash,    record_keyframe,
                            is_failing, record_pause,  record_account, give_spare_buffer};
    recorder->options = *options;
    recorder->options.path = ls_copy_text(options->path);
    recorder->follows_work = !options->keyframe_ticks;
    if (recorder->follows_work)
        recorder->options.keyframe_ticks = LS_DEFAULT_KEYFRAME_TICKS;
    recorder->tick_rate_hz = tick_rate_hz ? tick_rate_hz : schema->tick_rate_hz;
    recorder->task = (ls_packing_task){.run = pack_keyframe, .self = recorder};
    recorder->writer = ls_recording_writer_create(schema);
    recorder->retry_s = 1;
    pthread_mutex_init(&recorder->lock, NULL);
    ls_condition_init(&recorder->packed);
    ls_condition_init(&recorder->may_pack);
    return recorder;
}

static bool release(ls_recorder *recorder, bool whole, ls_error *error) {
    if (whole && !recorder->options.live)
        whole = ls_file_sync(recorder->file, &recorder->error);
    if (!whole && error)
        *error = recorder->error;
    // A file of ours that never got a tick would only fail a later check of its folder.
    if (recorder->file && !recorder->intact.started && !recorder->options.overwrite)
        (void)ls_remove_file(recorder->options.path);
    if (recorder->synced)
        ls_disk_worker_release(recorder->synced, !recorder->options.live);
    ls_recording_writer_destroy(recorder->writer);
    ls_buffer_free(&recorder->snapshot);
    ls_buffer_free(&recorder->out);
    ls_buffer_free(&recorder->header);
    pthread_cond_destroy(&recorder->packed);
    pthread_cond_destroy(&recorder->may_pack);
    pthread_mutex_destroy(&recorder->lock);
    ls_free((void *)recorder->options.path);
    ls_free(recorder);
    return whole;
}

ls_recorder *ls_recorder_create(const ls_recorder_options *options,
                                const ls_recording_header *header, ls_error *error) {
    ls_recorder *recorder = new_recorder(options, header->schema, header->tick_rate_hz);
    ls_recording_write_header(recorder->writer, header, &recorder->header);
    recorder->intact = *ls_recording_written(recorder->writer);
    if (make_file(recorder) && write_header(recorder))
        return recorder;
    if (options->live && (recorder->file || ls_is_disk_trouble(errno))) {
        fail(recorder);
        return recorder;
    }
    release(recorder, false, error);
    return NULL;
}

ls_recorder *ls_recorder_continue(const ls_recorder_options *options, ls_file *file,
                                  const ls_schema *schema, uint32_t tick_rate_hz,
                                  const ls_recording_summary *summary) {
    ls_recorder *recorder = new_recorder(options, schema, tick_rate_hz);
    recorder->file = file;
    recorder->synced = ls_disk_worker_adopt(options->disk_worker, file);
    recorder->intact = *summary;
    recorder->tick = summary->tick;
    if (summary->keyframe_count)
        schedule_keyframe(recorder, summary->keyframes[summary->keyframe_count - 1].tick);
    ls_recording_write_resume(recorder->writer, summary, &recorder->out);
    if (repair(recorder)) {
        commit(recorder);
    } else {
        recorder->out.size = 0;
        fail(recorder);
    }
    return recorder;
}

const ls_recording_sink *ls_recorder_sink(ls_recorder *recorder) { return &recorder->sink; }

void ls_recorder_read_health(ls_recorder *recorder, ls_recorder_health *health) {
    pthread_mutex_lock(&recorder->lock);
    // The gap before a saved state has no error behind it.
    bool starting = recorder->options.starts_from_state && recorder->error.status == LS_OK;
    health->failing = recorder->state != RECORDING && !starting;
    health->tick = recorder->intact.tick;
    health->hash = recorder->intact.hash;
    health->bytes = recorder->intact.size;
    health->keyframes = recorder->intact.keyframe_count;
    health->failures = recorder->failures;
    health->error = recorder->error;
    pthread_mutex_unlock(&recorder->lock);
}

void ls_recorder_await_keyframe(ls_recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    await_keyframe(recorder);
    pthread_mutex_unlock(&recorder->lock);
}

void ls_recorder_hasten_keyframe(ls_recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    await_keyframe(recorder);
    const ls_recording_summary *written = ls_recording_written(recorder->writer);
    uint32_t count = written->keyframe_count;
    if (!count || written->keyframes[count - 1].tick < recorder->tick)
        recorder->keyframe_tick = 0;
    // A disk that has failed gets one more try, if there is a gap to close.
    if (recorder->intact.tick < recorder->tick)
        recorder->retry_tick = 0;
    pthread_mutex_unlock(&recorder->lock);
}

bool ls_recorder_finish(ls_recorder *recorder, const char *result, ls_error *error) {
    pthread_mutex_lock(&recorder->lock);
    await_keyframe(recorder);
    bool whole = recorder->state == RECORDING;
    // Even then the end is worth a try, since a match without one would be resumed.
    if (whole || repair(recorder)) {
        ls_recording_write_end(recorder->writer, recorder->tick, result, &recorder->out);
        whole = commit(recorder) && whole;
    }
    pthread_mutex_unlock(&recorder->lock);
    return release(recorder, whole, error);
}

bool ls_recorder_suspend(ls_recorder *recorder, ls_error *error) {
    pthread_mutex_lock(&recorder->lock);
    await_keyframe(recorder);
    bool whole = recorder->state == RECORDING;
    pthread_mutex_unlock(&recorder->lock);
    return release(recorder, whole, error);
}
