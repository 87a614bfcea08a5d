// A room's loop: read the inbox, do what is due, send one batch, and sleep until the next deadline.
#include "room_process/room_process.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/process_template.h"
#include "os/thread.h"
#include "room_process/internal.h"
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

// With many rooms, deadlines are rounded up to a grid, so that ticks and their sends come in runs.
#define GRID_FROM_ROOMS 16
#define GRID_MOST_NS (4 * LS_NS_PER_MS)
// With this many rooms, each has left the cache by its next tick.
#define COLD_FROM_ROOMS 8
// A room with nothing to say still reports this often, to show that it is alive.
#define REPORT_NS (50 * LS_NS_PER_MS)
// A room that gets this much in one run reads more as it comes, before the channel fills.
#define BUSY_INBOX_BYTES (32 << 10)

static void count_progress(ls_room_process *process, const ls_room_status *status,
                           uint64_t cost_ns) {
    ls_room_report *report = &process->report;
    const ls_room_status *counted = &report->room;
    ls_room_counts *counts = &report->counts;
    counts->late_ticks += status->late_ticks - counted->late_ticks;
    counts->late_inputs += status->late_inputs - counted->late_inputs;
    counts->orders += status->orders - counted->orders;
    counts->desyncs += status->desyncs - counted->desyncs;
    counts->view_mismatches += status->view_mismatches - counted->view_mismatches;
    if (status->tick != counted->tick) {
        counts->ticked = 1;
        counts->tick_ns = cost_ns;
        process->entity_ticks += status->entities;
        report->entities_mean = process->entity_ticks / ++process->ticks_run;
        ls_executor_count_step(process, cost_ns);
        if (process->accounts_changed)
            ls_events_post_accounts(process);
    }
    report->room = *status;
}

static void post_failure(ls_room_process *process, ls_status status, const char *why) {
    ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_FAILED, (int32_t)status,
                                               .body = ls_terminated(why)});
}

static void conclude(ls_room_process *process, const ls_room_status *status) {
    ls_room_report *report = &process->report;
    report->closed = true;
    if (status->failed) {
        // The front process sets the recording aside, and reports the end.
        ls_room_recording_close(process, NULL);
        post_failure(process, LS_ERROR_GAME, status->reason);
        return;
    }
    if (report->suspended)
        ls_room_recording_add_keyframe(process);
    // A complete recording is never resumed, so the result must be on disk before it is.
    ls_events_file_result(process, status);
    ls_room_recording_close(process, report->suspended ? NULL : status->result);
    ls_events_report_end(process, status);
}

// Returns when the room is next due.
static uint64_t advance(ls_room_process *process) {
    uint64_t began_ns = ls_now_ns();
    uint64_t due_ns = ls_room_advance(process->room, began_ns);
    uint64_t now_ns = ls_now_ns();
    ls_room_status status = ls_room_get_status(process->room);
    count_progress(process, &status, now_ns - began_ns);
    ls_room_recording_watch(process, now_ns);
    if (!process->report.closed && (status.phase == LS_PHASE_ENDED || status.finished))
        conclude(process, &status);
    if (!ls_outbox_is_empty(process) || process->report.counts.ticked || process->kept_read ||
        status.finished || now_ns >= process->sent_ns + REPORT_NS)
        ls_outbox_send(process);
    return due_ns;
}

static uint64_t on_grid(const ls_room_process *process, uint64_t due_ns) {
    if (process->launch.room_count < GRID_FROM_ROOMS || due_ns <= ls_now_ns())
        return due_ns;
    uint64_t grid_ns =
        ls_min_u64(GRID_MOST_NS, LS_NS_PER_S / 8 / process->report.room.tick_rate_hz);
    return (due_ns + grid_ns - 1) / grid_ns * grid_ns;
}

// Nothing that arrives can bring a free-running tick forward, so such a room sleeps through its
// messages, and reads them all just before it seals the tick.
static void await(ls_room_process *process, uint64_t due_ns, size_t inbox_bytes) {
    if (process->report.room.phase != LS_PHASE_RUNNING || process->config->room.wait_for_inputs ||
        process->config->replay_source || inbox_bytes >= BUSY_INBOX_BYTES) {
        ls_inbox_await(process, due_ns);
        return;
    }
    ls_sleep_until_ns(on_grid(process, due_ns));
    // A big room touches too much for this to pay.
    if (process->launch.room_count >= COLD_FROM_ROOMS && !process->uses_pool)
        ls_room_warm(process->room);
}

static void run_room(ls_room_process *process) {
    for (;;) {
        ls_inbox_outcome inbox = ls_inbox_drain(process);
        if (inbox.closed)
            return;
        if (!process->had_client && !process->plan->keep_open) {
            // A room that refused the client for whom it was opened leaves no recording.
            process->report.unused = process->had_hello;
            if (process->had_hello) {
                ls_outbox_send(process);
                return;
            }
            ls_inbox_await(process, ls_now_ns() + REPORT_NS);
            continue;
        }
        if (!process->recording_begun)
            ls_room_recording_begin(process);
        // If the next tick were recorded and its batch lost, a restart would repeat these messages
        // on a world that already has their effects.
        if (inbox.changed && ls_room_get_status(process->room).phase != LS_PHASE_ENDED)
            ls_outbox_send(process);
        ls_executor_choose(process);
        uint64_t due_ns = advance(process);
        if (process->report.room.finished)
            return;
        await(process, due_ns, inbox.bytes);
    }
}

static void release(ls_room_process *process) {
    ls_room_recording_close(process, NULL);
    ls_disk_worker_destroy(process->disk_worker);
    ls_room_destroy(process->room);
    ls_pool_destroy(process->pool);
    ls_found_game_close(&process->found);
    ls_outbox_free(process);
    ls_buffer_free(&process->inbox);
    ls_buffer_free(&process->data);
    free(process->recording_path);
}

void ls_room_process_run(ls_ipc_channel channel) {
    // Every input passes through the front process, which must not wait its turn behind the rooms.
    ls_thread_lower_priority();
    ls_room_process process = {.channel = channel};
    process.plan = &process.launch.plan;
    process.config = &process.launch.config;
    ls_outbox_open(&process);
    ls_buffer launch = {0};
    ls_schema *schema = NULL;
    if (ls_inbox_read_opening(&process, LS_ROOM_MESSAGE_LAUNCH, &launch) &&
        ls_inbox_read_opening(&process, LS_ROOM_MESSAGE_DATA, &process.data)) {
        ls_error error;
        schema = ls_room_launch_read(ls_buffer_bytes(&launch), &process.launch, &error);
        if (schema && ls_room_process_open(&process, &error)) {
            run_room(&process);
        } else {
            post_failure(&process, error.status, error.message);
            ls_outbox_send(&process);
        }
    }
    release(&process);
    if (schema)
        ls_schema_destroy(schema);
    ls_buffer_free(&launch);
}

// When the machine runs out of memory, the kernel should end a room and not the front process.
static void offer_to_oom_killer(void) {
    static const char most[] = "1000";
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score < 0)
        return;
    ssize_t written LS_UNUSED = write(score, most, strlen(most));
    close(score);
}

int ls_room_process_main(int argc, char **argv) {
    // A terminal or a service manager signals every process. Only the front process acts on it.
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < LS_COUNT_OF(ignored); i++)
        (void)signal(ignored[i], SIG_IGN);
    if (argc != 2 || strlen(argv[1]) != LS_COPY_LABEL_BYTES || !ls_process_attach(NULL))
        return LS_EXIT_UNUSABLE;
    if (!ls_template_serve(argv[1]))
        return LS_EXIT_DONE;
    offer_to_oom_killer();
    ls_room_process_run(LS_PARENT_CHANNEL);
    return LS_EXIT_DONE;
}
