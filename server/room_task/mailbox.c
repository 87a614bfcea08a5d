// The messages of one room task, in both directions. A message that must not be lost is kept until
// the room reports that it has read it, and a restarted room is sent the kept ones again.
#include "base/memory.h"
#include "room_task/internal.h"

// Past this, a room that is not keeping up takes no new connections.
#define MAX_KEPT_BYTES (16 << 20)
// And past this, no datagrams.
#define MAX_UNSENT_BYTES (1 << 20)

void ls_byte_queue_drop(ls_byte_queue *queue, size_t size) {
    queue->first += size;
    size_t left = queue->bytes.size - queue->first;
    if (left > queue->first)
        return;
    if (left)
        memmove(queue->bytes.data, queue->bytes.data + queue->first, left);
    queue->bytes.size = left;
    queue->first = 0;
    if (!left && queue->bytes.capacity > MAX_UNSENT_BYTES)
        ls_buffer_free(&queue->bytes);
}

void ls_mailbox_want_write(ls_room_task *task) {
    ls_supervisor *supervisor = task->supervisor;
    if (task->is_writer)
        return;
    task->is_writer = true;
    task->next_writer = NULL;
    bool first = !supervisor->first_writer;
    *(first ? &supervisor->first_writer : &supervisor->last_writer->next_writer) = task;
    supervisor->last_writer = task;
    if (first)
        supervisor->options.host.wake(supervisor->options.host.self);
}

void ls_mailbox_cancel_write(ls_room_task *task) {
    ls_supervisor *supervisor = task->supervisor;
    if (!task->is_writer)
        return;
    ls_room_task **place = &supervisor->first_writer, *before = NULL;
    for (; *place != task; place = &before->next_writer)
        before = *place;
    *place = task->next_writer;
    if (supervisor->last_writer == task)
        supervisor->last_writer = before;
    task->is_writer = false;
}

void ls_room_task_post(ls_room_task *task, const ls_room_message *message) {
    ls_room_run *run = &task->run;
    task->suspending |= message->kind == LS_ROOM_MESSAGE_SUSPEND;
    if (ls_room_message_is_kept(message))
        ls_room_message_write(&task->kept.bytes, message);
    else if (message->kind == LS_ROOM_MESSAGE_RECEIVE &&
             (!run->open || ls_byte_queue_bytes(&run->unsent).size > MAX_UNSENT_BYTES))
        return;
    if (!run->started)
        return;
    ls_room_message_write(&run->unsent.bytes, message);
    if (!run->blocked)
        ls_mailbox_want_write(task);
}

ls_admission ls_room_task_admit(ls_room_task *task, const ls_room_message *message,
                                bool returning) {
    if (task->report.closed && !returning)
        return LS_ADMISSION_CLOSED;
    if (ls_byte_queue_bytes(&task->kept).size > MAX_KEPT_BYTES)
        return LS_ADMISSION_INBOX_FULL;
    ls_room_task_post(task, message);
    return LS_ADMITTED;
}

void ls_mailbox_prepare(ls_room_task *task) {
    const ls_served_game *game = task->plan.game;
    task->run.told_room_count = task->supervisor->task_count;
    ls_room_launch launch = {.plan = task->plan,
                             .config = task->supervisor->options.config,
                             .loaded_game = game->loaded,
                             .digest = game->digest,
                             .has_module = game->module != 0,
                             .start = ls_buffer_bytes(&game->start),
                             .room_count = task->run.told_room_count,
                             .seen_tick = task->report.room.tick,
                             .handover = ls_buffer_bytes(&task->handover)};
    ls_buffer body = {0}, *unsent = &task->run.unsent.bytes;
    ls_room_launch_write(&launch, &body);
    ls_room_message_write(
        unsent, &(ls_room_message){LS_ROOM_MESSAGE_LAUNCH, .body = ls_buffer_bytes(&body)});
    ls_buffer_free(&body);
    ls_bytes data = task->plan.resume_path ? (ls_bytes){0} : task->plan.data;
    ls_room_message_write(unsent, &(ls_room_message){LS_ROOM_MESSAGE_DATA, .body = data});
    ls_bytes kept = ls_byte_queue_bytes(&task->kept);
    ls_write_bytes(unsent, kept.data, kept.size);
}

static ls_reader kept_messages(const ls_room_task *task) {
    ls_bytes kept = ls_byte_queue_bytes(&task->kept);
    return ls_reader_of(kept.data, kept.size);
}

bool ls_mailbox_keeps_hello(const ls_room_task *task) {
    ls_reader kept = kept_messages(task);
    for (ls_room_message message; ls_room_message_read(&kept, &message);)
        if (message.kind == LS_ROOM_MESSAGE_CONNECT)
            return true;
    return false;
}

void ls_mailbox_decline(ls_room_task *task, const char *why) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    ls_byte_queue queue = task->kept;
    ls_reader kept = kept_messages(task);
    task->kept = (ls_byte_queue){0}; // The host may post while it takes a reply.
    for (ls_room_message message; ls_room_message_read(&kept, &message);)
        if (ls_room_message_is_request(&message) && message.number)
            host->deliver(host->self, task,
                          &(ls_room_message){LS_ROOM_MESSAGE_REPLY, .number = message.number,
                                             .body = ls_terminated(why)});
    ls_buffer_free(&queue.bytes);
}

// ---- From the room.

static void take_report(ls_room_task *task, const ls_room_message *message) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    ls_reader kept = kept_messages(task);
    ls_room_message read;
    for (uint64_t i = 0; i < message->number && ls_room_message_read(&kept, &read); i++)
        if (read.kind == LS_ROOM_MESSAGE_RECEIVE)
            host->mark_read(host->self, read.peer, ls_room_task_post_size(&read));
    ls_byte_queue_drop(&task->kept, kept.offset);
    task->report = ls_room_report_of(message);
    task->run.open = true;
    task->run.unmeasured_ns += task->report.counts.tick_ns;
    task->resuming = false;
    task->unheard_ms = task->kills_in_a_row = 0;
    host->count(host->self, &task->report.counts);
}

static void take_event(ls_logger *logger, const char *name) {
    const char *sentence = name + strlen(name) + 1, *members = sentence + strlen(sentence) + 1;
    json_t *text = ls_text_json(name);
    ls_log_event(logger, json_string_value(text), json_loads(members, 0, NULL), "%s", sentence);
    json_decref(text);
}

// The task may rename or delete this file, so it takes no path from a process that runs a game.
static void take_recording(ls_room_task *task, const ls_room_message *message) {
    const char *folder = task->supervisor->options.config.record_folder;
    if (!folder || task->plan.resume_path)
        return;
    free(task->recording_path);
    task->recording_path =
        message->detail ? ls_match_recording_path(&task->plan, folder, message->number) : NULL;
}

static void replace(ls_buffer *buffer, ls_bytes bytes) {
    buffer->size = 0;
    ls_write_bytes(buffer, bytes.data, bytes.size);
}

static void take_message(ls_room_task *task, const ls_room_message *message) {
    const ls_room_task_host *host = &task->supervisor->options.host;
    const char *text = (const char *)message->body.data;
    switch (message->kind) {
    case LS_ROOM_MESSAGE_LOG:
        ls_log(host->logger, (ls_log_level)message->detail, "%s", text);
        break;
    case LS_ROOM_MESSAGE_EVENT:
        take_event(host->logger, text);
        break;
    case LS_ROOM_MESSAGE_RECORDING:
        take_recording(task, message);
        break;
    case LS_ROOM_MESSAGE_ACCOUNTS:
        replace(&task->accounts, message->body);
        break;
    case LS_ROOM_MESSAGE_HANDOVER:
        replace(&task->handover, message->body);
        break;
    case LS_ROOM_MESSAGE_REPORT:
        take_report(task, message);
        break;
    case LS_ROOM_MESSAGE_FAILED:
        ls_error_set(&task->run.failure,
                     message->detail == LS_ERROR_GAME ? LS_ERROR_GAME : LS_ERROR_REFUSED, "%s",
                     text);
        break;
    case LS_ROOM_MESSAGE_RESULT:
        replace(&task->outcome, message->body);
        host->deliver(host->self, task, message);
        break;
    default:
        host->deliver(host->self, task, message);
    }
}

bool ls_mailbox_take_batches(ls_room_task *task, ls_reader *stream) {
    ls_room_batch_status status;
    for (ls_reader batch; (status = ls_room_batch_read(stream, &batch)) == LS_ROOM_BATCH_WHOLE;) {
        task->run.silent_ms = 0;
        for (ls_room_message message; ls_room_message_read(&batch, &message);)
            take_message(task, &message);
    }
    return status == LS_ROOM_BATCH_PARTIAL;
}
