// Gathers what a room sends into one batch, and tracks how much of it each client has yet to get.
#include "base/memory.h"
#include "os/clock.h"
#include "room_process/internal.h"
#include <errno.h>
#include <sys/socket.h>

void ls_outbox_post(ls_room_process *process, const ls_room_message *message) {
    ls_room_message_write(&process->outbox, message);
}

static void forward_log(void *self, ls_log_level level, const char *sentence) {
    ls_outbox_post(self, &(ls_room_message){LS_ROOM_MESSAGE_LOG, (int32_t)level,
                                            .body = ls_terminated(sentence)});
}

static void forward_event(void *self, const char *name, json_t *members, const char *sentence) {
    ls_buffer body = {0};
    ls_write_bytes(&body, name, strlen(name) + 1);
    ls_write_bytes(&body, sentence, strlen(sentence) + 1);
    ls_write_json_line(&body, members);
    ls_write_u8(&body, 0);
    ls_outbox_post(self, &(ls_room_message){LS_ROOM_MESSAGE_EVENT, .body = ls_buffer_bytes(&body)});
    ls_buffer_free(&body);
}

void ls_outbox_open(ls_room_process *process) {
    ls_write_u32(&process->outbox, 0);
    process->logger = ls_logger_create_forwarding(
        &(ls_log_forwarding){.self = process, .log = forward_log, .event = forward_event});
}

void ls_outbox_free(ls_room_process *process) {
    ls_logger_destroy(process->logger);
    ls_buffer_free(&process->outbox);
    ls_buffer_free(&process->scratch);
    free(process->backlogs);
}

bool ls_outbox_is_empty(const ls_room_process *process) {
    return process->outbox.size == LS_ROOM_BATCH_HEAD_BYTES;
}

static void post_report(ls_room_process *process) {
    if (process->recording_begun && process->config->record_folder && !process->report.closed) {
        process->scratch.size = 0;
        ls_room_save_handover(process->room, &process->scratch);
        ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_HANDOVER,
                                                   .body = ls_buffer_bytes(&process->scratch)});
    }
    ls_outbox_post(
        process, &(ls_room_message){LS_ROOM_MESSAGE_REPORT, .number = process->kept_read,
                                    .body = {(uint8_t *)&process->report, sizeof process->report}});
    process->kept_read = 0;
    process->report.counts = (ls_room_counts){0};
}

void ls_outbox_send(ls_room_process *process) {
    ls_buffer *outbox = &process->outbox;
    if (process->room)
        post_report(process);
    // The front process treats a batch that is too large as a fault of this room.
    ls_store_le(outbox->data, ls_min_u64(outbox->size - LS_ROOM_BATCH_HEAD_BYTES, UINT32_MAX),
                LS_ROOM_BATCH_HEAD_BYTES);
    for (size_t at = 0; at < outbox->size;) {
        ssize_t sent = send(process->channel, outbox->data + at, outbox->size - at, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            break; // The front process has gone, and the next read says so.
        at += sent > 0 ? (size_t)sent : 0;
    }
    outbox->size = LS_ROOM_BATCH_HEAD_BYTES;
    process->sent_ns = ls_now_ns();
}

// ---- Backlogs.

static ls_peer_backlog *find_backlog(const ls_room_process *process, uint64_t peer) {
    for (uint32_t i = 0; i < process->backlog_count; i++)
        if (process->backlogs[i].peer == peer)
            return &process->backlogs[i];
    return NULL;
}

void ls_outbox_forget_peer(ls_room_process *process, uint64_t peer) {
    ls_peer_backlog *backlog = find_backlog(process, peer);
    if (backlog)
        *backlog = process->backlogs[--process->backlog_count];
}

void ls_outbox_update_backlog(ls_room_process *process, const ls_room_message *message) {
    ls_peer_backlog *backlog = find_backlog(process, message->peer);
    if (!backlog)
        return;
    backlog->posted -= ls_min_size(backlog->posted, (size_t)message->number);
    backlog->queued = (size_t)message->detail;
    if (!backlog->posted && !backlog->queued)
        ls_outbox_forget_peer(process, message->peer);
}

static size_t backlog_of(void *self, uint64_t peer) {
    const ls_peer_backlog *backlog = find_backlog(self, peer);
    return backlog ? backlog->posted + backlog->queued : 0;
}

static void add_backlog(ls_room_process *process, uint64_t peer, size_t bytes) {
    ls_peer_backlog *backlog = find_backlog(process, peer);
    if (!backlog) {
        LS_RESERVE(process->backlogs, process->backlog_capacity, process->backlog_count + 1);
        backlog = &process->backlogs[process->backlog_count++];
        *backlog = (ls_peer_backlog){.peer = peer};
    }
    backlog->posted += bytes;
}

static void send_to_peer(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    if (ls_channel_is_reliable(channel))
        add_backlog(self, peer, bytes.size);
    ls_outbox_post(self,
                   &(ls_room_message){LS_ROOM_MESSAGE_SEND, (int32_t)channel, peer, .body = bytes});
}

static void close_peer(void *self, uint64_t peer, ls_bye_code code LS_UNUSED) {
    ls_outbox_forget_peer(self, peer);
    ls_outbox_post(self, &(ls_room_message){LS_ROOM_MESSAGE_CLOSE, .peer = peer});
}

ls_room_host ls_outbox_room_host(ls_room_process *process) {
    return (ls_room_host){.self = process,
                          .send = send_to_peer,
                          .close = close_peer,
                          .backlog = backlog_of,
                          .profile_now_ns = ls_now_ns};
}
