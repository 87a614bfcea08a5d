// The ls_link of a local client, and making such a client.
#include "base/sized.h"
#include "local/internal.h"
#include <jansson.h>
#include <stdio.h>

#define MAX_DELAY_MS 10000

static ls_local_link *link_of(const ls_client *client) { return client->link.local; }

static uint64_t now_ns(const ls_client *client) {
    const ls_local_link *link = link_of(client);
    return link->local ? ls_local_now(link->local) : link->final_ns;
}

static uint64_t due_ns(const ls_client *client) {
    const ls_local_link *link = link_of(client);
    const ls_local *local = link->local;
    if (!local || (link->peer && !link->up))
        return 0;
    return local->stepped ? UINT64_MAX
                          : ls_min_u64(local->room_due_ns, ls_local_next_arrival(link));
}

static void dial(void *client) {
    ls_local_link *link = link_of(client);
    link->client = client;
    link->peer = link->local ? ++link->local->peers : 0;
}

static void hang_up(void *client) {
    ls_local_link *link = link_of(client);
    if (link->local && link->joined) {
        ls_local_deliver_to_room(link, UINT64_MAX);
        ls_room_disconnect(link->local->room, link->peer, link->local->now_ns);
    }
    link->peer = 0;
    link->up = link->joined = false;
    ls_fifo_clear(&link->to_room);
    ls_fifo_clear(&link->to_client);
}

static void send_message(void *self, ls_channel channel, ls_bytes bytes) {
    ls_client *client = self;
    ls_local_link *link = link_of(client);
    if (!link->local)
        return;
    client->earlier_bytes_sent += bytes.size;
    // The room's clock stands still between polls, and a direct message must not wait for it.
    ls_local_send_to_room(link, channel, bytes,
                          client->link.direct ? link->local->now_ns : now_ns(client));
}

// A direct link costs nothing, so the match's data and a snapshot come at once, and not over ticks.
static void exchange(ls_local_link *link) {
    ls_local *local = link->local;
    ls_local_deliver_to_room(link, local->now_ns);
    do {
        ls_local_deliver_to_client(link, local->now_ns);
        if (!link->client->link.direct)
            return;
        ls_local_deliver_to_room(link, local->now_ns);
        ls_room_continue_download(local->room, link->peer);
    } while (link->to_client.count);
}

static void receive_from_match(ls_local_link *link) {
    ls_local *local = link->local;
    ls_client *client = link->client;
    if (link->peer && !link->up) {
        link->up = true;
        ls_session_link_up(client->session, ls_local_datagram_bytes(link), now_ns(client));
    }
    if (!local->stepped && !link->is_bot) {
        // Inputs that were given since the last poll go first, to reach a tick that is due now.
        exchange(link);
        if (!client->update_due_ns)
            ls_session_update(client->session, now_ns(client));
        ls_local_run(local);
    }
    // A server keeps the cause from its clients, but here the game is the caller's own.
    if (local->fault_is_new && ls_room_get_status(local->room).failed)
        ls_session_fail(client->session, &local->fault);
    exchange(link);
}

static void receive(ls_client *client) {
    ls_local_link *link = link_of(client);
    if (link->local) {
        link->local->delivering++;
        receive_from_match(link);
        link->local->delivering--;
        return;
    }
    ls_local_deliver_to_client(link, UINT64_MAX);
    ls_error error;
    ls_error_set(&error, LS_ERROR_REFUSED, "the local match has been destroyed");
    ls_session_fail(client->session, &error);
}

// Where the list points at `link`, or for NULL its end.
static ls_local_link **place_of(ls_local *local, const ls_local_link *link) {
    ls_local_link **place = &local->links;
    while (*place != link)
        place = &(*place)->next;
    return place;
}

static void release(ls_client *client) {
    ls_local_link *link = link_of(client);
    if (link->local)
        *place_of(link->local, link) = link->next;
    ls_buffer_free(&link->arrived);
    ls_free(link);
}

// ---- Connecting.

static bool take_join_value(const char *json, ls_join_grant *grant, ls_error *error) {
    json_t *value = json_loads(json, JSON_REJECT_DUPLICATES, NULL);
    size_t size = json_is_object(value)
                      ? json_dumpb(value, grant->value, LS_MAX_JOIN_JSON_BYTES, JSON_COMPACT)
                      : 0;
    json_decref(value);
    return (size && size <= LS_MAX_JOIN_JSON_BYTES) ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "`value_json` must be a JSON object of at most %d bytes",
                   LS_MAX_JOIN_JSON_BYTES);
}

static bool take_join(const ls_local_join *given, ls_join_grant *grant, ls_error *error) {
    ls_local_join join = ls_local_join_defaults();
    if (!ls_take_sized(&join, sizeof join, given, "ls_local_join", error))
        return false;
    if (join.seat < -1 || join.seat >= LS_MAX_PLAYERS)
        return LS_FAIL(error, LS_ERROR_INVALID, "a seat is -1, or 0 to %d, and not %d",
                       LS_MAX_PLAYERS - 1, join.seat);
    if (join.team < -1 || join.team > UINT8_MAX)
        return LS_FAIL(error, LS_ERROR_INVALID, "a team is -1, or 0 to %d, and not %d", UINT8_MAX,
                       join.team);
    *grant = (ls_join_grant){.has_seat = join.seat >= 0,
                             .has_team = join.team >= 0,
                             .seat = (uint8_t)join.seat,
                             .team = (uint8_t)join.team};
    return !join.value_json || take_join_value(join.value_json, grant, error);
}

ls_client *ls_local_connect(ls_local *local, const ls_client_options *given,
                            const ls_local_join *join, ls_error *error) {
    ls_client_options options = ls_client_defaults();
    ls_join_grant grant;
    if (!LS_GIVEN(local, error) ||
        !ls_take_sized(&options, sizeof options, given, "ls_client_options", error) ||
        !take_join(join, &grant, error))
        return NULL;
    ls_client_impairment impairment = options.impairment;
    if (impairment.lag_ms > MAX_DELAY_MS || impairment.jitter_ms > MAX_DELAY_MS) {
        ls_error_set(error, LS_ERROR_INVALID,
                     "a local link's lag and jitter are at most %d ms each", MAX_DELAY_MS);
        return NULL;
    }
    options.token = NULL;
    ls_local_link *link = *place_of(local, NULL) = LS_NEW(ls_local_link);
    *link = (ls_local_link){.local = local, .grant = grant, .impairment = impairment};
    ls_link calls = {.dial = dial,
                     .hang_up = hang_up,
                     .send = send_message,
                     .receive = receive,
                     .local = link,
                     .now_ns = now_ns,
                     .due_ns = due_ns,
                     .release = release,
                     .direct = !impairment.lag_ms && !impairment.jitter_ms && impairment.loss == 0,
                     .stepped = local->stepped};
    ls_client *client = ls_client_open(&options, &calls, error);
    if (client)
        link->client = client;
    return client;
}

ls_client *ls_local_connect_bot(ls_local *local, ls_bot *bot, uint32_t seat, ls_error *error) {
    char name[LS_MAX_PLAYER_NAME_BYTES + 1];
    (void)snprintf(name, sizeof name, "bot %u", seat);
    ls_client_options options = ls_client_defaults();
    options.name = name;
    options.never_interpolates = true;
    options.callbacks = ls_bot_callbacks();
    options.user = bot;
    ls_local_join join = ls_local_join_defaults();
    join.seat = (int)seat;
    ls_client *client = ls_local_connect(local, &options, &join, error);
    if (client)
        link_of(client)->is_bot = true;
    return client;
}
