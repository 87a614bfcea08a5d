// A local match's recording, in memory or in a file.
#include "local/internal.h"
#include "schema/data.h"

#define MAX_WAITING_BYTES ((size_t)1 << 30)

bool ls_local_recording_begin(ls_local *local, const ls_local_options *options, ls_error *error) {
    if (!options->record_path && !options->record_in_memory)
        return true;
    ls_local_recording *recording = &local->recording;
    ls_world *world = ls_room_world(local->room);
    // A stepped match reads no clock, so the same inputs give it the same bytes.
    ls_recording_header header = {.schema = ls_world_schema(world),
                                  .seed = options->seed,
                                  .settings = ls_room_settings(local->room),
                                  .data = ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE),
                                  .policy = ls_world_policy(world),
                                  .tick_rate_hz = ls_room_get_status(local->room).tick_rate_hz,
                                  .started_unix_s = local->stepped ? 0 : ls_unix_time_ms() / 1000};
    if (options->record_in_memory)
        recording->memory = ls_memory_recording_create(&header, 0);
    const ls_recording_sink *sink = recording->memory
                                        ? ls_memory_recording_sink(recording->memory)
                                        : ls_local_file_create(recording, options->record_path,
                                                               &header, !local->stepped, error);
    if (sink)
        ls_room_record(local->room, sink);
    return sink != NULL;
}

void ls_local_recording_watch(ls_local *local) {
    ls_local_recording *recording = &local->recording;
    if (recording->memory && ls_memory_recording_bytes(recording->memory).size > MAX_WAITING_BYTES)
        ls_room_end(local->room, "1 GiB of its recording was never taken", local->now_ns);
    ls_room_status room = ls_room_get_status(local->room);
    if (recording->finished || room.phase != LS_PHASE_ENDED)
        return;
    recording->finished = true;
    // After a failure it stops at the inputs of the tick that failed, which can then be run again.
    if (recording->memory && !room.failed)
        ls_memory_recording_end(recording->memory, *room.result ? room.result : NULL);
    ls_local_file_finish(recording, room.failed ? NULL : room.result);
}

void ls_local_take_recording(ls_local *local, ls_buffer *out) {
    if (local && out && local->recording.memory)
        ls_memory_recording_take(local->recording.memory, out);
}
