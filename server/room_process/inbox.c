// Reads the front process's messages, and passes each to the room.
#include "base/memory.h"
#include "os/clock.h"
#include "os/timespec.h"
#include "room_process/internal.h"
#include "schema/json.h"
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { READ_BYTES = 16 << 10 };
// A flood of messages must not keep the room from its tick.
enum { MOST_BYTES_A_RUN = 4 << 20 };

static void connect_peer(ls_room_process *process, const ls_room_message *message,
                         uint64_t now_ns) {
    ls_owned_hello owned;
    LS_ASSERT(message->body.size == sizeof owned);
    memcpy(&owned, message->body.data, sizeof owned);
    owned.hello.resume.data = owned.resume;
    process->had_hello = true;
    process->had_client |= ls_room_connect(process->room, message->peer, &owned.hello, &owned.grant,
                                           (uint32_t)message->number, now_ns);
}

// Tries the changes on a copy of the room's settings, so that one bad value changes none.
static bool settings_fit(const ls_room_process *process, ls_bytes pairs, ls_error *error) {
    const uint8_t *settings = ls_room_settings(process->room);
    if (!settings)
        return true;
    const ls_layout *layout = process->plan->schema->settings;
    uint8_t *copy = memcpy(ls_allocate(1, layout->size), settings, layout->size);
    const char *key = (const char *)pairs.data, *end = key + pairs.size;
    bool fit = true;
    for (const char *value; fit && key < end; key = value + strlen(value) + 1) {
        value = key + strlen(key) + 1;
        fit = ls_value_assign(layout, key, value, copy, error);
    }
    free(copy);
    return fit;
}

static bool change_settings(ls_room *room, const char *pairs, const char *end, ls_error *error) {
    for (const char *key = pairs, *value; key < end; key = value + strlen(value) + 1) {
        value = key + strlen(key) + 1;
        if (!ls_room_set(room, key, value, error))
            return false;
    }
    return true;
}

static bool kick(ls_room *room, ls_bytes body, ls_error *error) {
    ls_kick request;
    LS_ASSERT(body.size == sizeof request);
    memcpy(&request, body.data, sizeof request);
    return ls_room_kick(room, &request, error);
}

static bool apply_admin_request(ls_room *room, const ls_room_message *message, uint64_t now_ns,
                                ls_error *error) {
    const char *text = (const char *)message->body.data;
    switch (message->kind) {
    case LS_ROOM_MESSAGE_PAUSE:
        return ls_room_pause(room, message->detail, now_ns, error);
    case LS_ROOM_MESSAGE_KICK:
        return kick(room, message->body, error);
    case LS_ROOM_MESSAGE_SET:
        return change_settings(room, text, text + message->body.size, error);
    default:
        LS_ASSERT(message->kind == LS_ROOM_MESSAGE_END);
        ls_room_end(room, text, now_ns);
        return true;
    }
}

static void reply(ls_room_process *process, uint64_t request, ls_reply_kind kind, const char *why) {
    if (request)
        ls_outbox_post(process, &(ls_room_message){LS_ROOM_MESSAGE_REPLY, (int32_t)kind,
                                                   .number = request, .body = ls_terminated(why)});
}

static void reply_with_settings(ls_room_process *process, uint64_t request) {
    const uint8_t *settings = ls_room_settings(process->room);
    ls_buffer json = {0};
    if (settings)
        ls_json_write_value(&json, process->plan->schema->settings, settings);
    reply(process, request, LS_REPLY_DONE, settings ? (const char *)json.data : "{}");
    ls_buffer_free(&json);
}

static void answer_request(ls_room_process *process, const ls_room_message *message,
                           uint64_t now_ns) {
    ls_error error = {0};
    ls_reply_kind kind = LS_REPLY_DONE;
    if (message->kind == LS_ROOM_MESSAGE_SET && !settings_fit(process, message->body, &error))
        kind = LS_REPLY_INVALID;
    else if (!apply_admin_request(process->room, message, now_ns, &error))
        kind = LS_REPLY_DECLINED;
    reply(process, message->number, kind, error.message);
}

static void take_message(ls_room_process *process, const ls_room_message *message,
                         uint64_t now_ns) {
    ls_room *room = process->room;
    switch (message->kind) {
    case LS_ROOM_MESSAGE_ROOM_COUNT:
        process->launch.room_count = (uint32_t)message->number;
        break;
    case LS_ROOM_MESSAGE_BACKLOG:
        ls_outbox_update_backlog(process, message);
        break;
    case LS_ROOM_MESSAGE_CONNECT:
        connect_peer(process, message, now_ns);
        break;
    case LS_ROOM_MESSAGE_RECEIVE:
        ls_room_receive(room, message->peer, (ls_channel)message->detail, message->body,
                        message->number);
        break;
    case LS_ROOM_MESSAGE_DISCONNECT:
        ls_outbox_forget_peer(process, message->peer);
        ls_room_disconnect(room, message->peer, now_ns);
        break;
    case LS_ROOM_MESSAGE_ASK:
        ls_room_ask(room, message->peer, message->body);
        break;
    case LS_ROOM_MESSAGE_SUSPEND:
        process->report.suspended = ls_room_get_status(room).phase != LS_PHASE_ENDED;
        ls_room_suspend(room, "the server is shutting down");
        break;
    case LS_ROOM_MESSAGE_READ_SETTINGS:
        reply_with_settings(process, message->number);
        break;
    default:
        answer_request(process, message, now_ns);
    }
}

// Appends to the inbox. Returns how many bytes came, or -1 once the front process has gone.
static ssize_t receive(ls_room_process *process, int flags) {
    ls_buffer *inbox = &process->inbox;
    ls_buffer_reserve(inbox, READ_BYTES);
    ssize_t got = recv(process->channel, inbox->data + inbox->size, READ_BYTES, flags);
    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
    inbox->size += (size_t)got;
    return got;
}

static void drop_read(ls_buffer *inbox, size_t size) {
    inbox->size -= size;
    if (size && inbox->size)
        memmove(inbox->data, inbox->data + size, inbox->size);
}

bool ls_inbox_read_opening(ls_room_process *process, ls_room_message_kind kind, ls_buffer *body) {
    ls_buffer *inbox = &process->inbox, rest = {0};
    ls_reader reader;
    ls_room_message message;
    while (reader = ls_reader_of(inbox->data, inbox->size),
           !ls_room_message_read(&reader, &message))
        if (receive(process, 0) < 0)
            return false;
    LS_ASSERT(message.kind == kind);
    ls_write_bytes(body, message.body.data, message.body.size);
    // The data may be large, and the inbox should not stay that size.
    ls_write_bytes(&rest, reader.data + reader.offset, ls_reader_left(&reader));
    ls_buffer_swap(inbox, &rest);
    ls_buffer_free(&rest);
    return true;
}

ls_inbox_outcome ls_inbox_drain(ls_room_process *process) {
    ls_inbox_outcome outcome = {0};
    ssize_t got;
    do {
        got = receive(process, MSG_DONTWAIT);
        outcome.bytes += got > 0 ? (size_t)got : 0;
        uint64_t now_ns = ls_now_ns();
        ls_reader reader = ls_reader_of(process->inbox.data, process->inbox.size);
        for (ls_room_message message; ls_room_message_read(&reader, &message);) {
            process->kept_read += ls_room_message_is_kept(&message);
            outcome.changed |=
                message.kind == LS_ROOM_MESSAGE_CONNECT || ls_room_message_is_request(&message);
            take_message(process, &message, now_ns);
        }
        drop_read(&process->inbox, reader.offset);
    } while (got == READ_BYTES && outcome.bytes < MOST_BYTES_A_RUN);
    outcome.closed = got < 0;
    return outcome;
}

void ls_inbox_await(const ls_room_process *process, uint64_t deadline_ns) {
    uint64_t now_ns = ls_now_ns();
    struct timespec timeout = ls_timespec_of(deadline_ns - ls_min_u64(deadline_ns, now_ns));
    (void)ppoll(&(struct pollfd){.fd = process->channel, .events = POLLIN}, 1, &timeout, NULL);
}
