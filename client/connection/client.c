// A client's life cycle and its callbacks.
#include "base/memory.h"
#include "base/sized.h"
#include "connection/internal.h"
#include "state_mirror/mirror.h"

#define FAREWELL_NS (300 * LS_NS_PER_MS)
#define STALL_NS LS_NS_PER_S
#define LONGEST_SLEEP_MS 1000

void ls_client_read_defaults(ls_client_options *options) {
    ls_session_options session = ls_session_defaults();
    ls_client_options ours = {.connect_timeout_ms = session.connect_timeout_ms,
                              .reconnect_timeout_ms = session.reconnect_timeout_ms};
    ls_give_sized(options, &ours, sizeof ours);
}

static void report_notice(ls_client *client, const ls_session_event *event) {
    void *native = ls_reuse(&client->notice, ls_max_u32(event->layout->native_size, 1));
    ls_value_unpack(event->layout, event->packed, native);
    ls_value value = {event->layout->type, native};
    const ls_client_options *options = &client->options;
    static const ls_notice_stage stages[] = {[LS_NOTICE_IS_PREDICTED] = LS_NOTICE_PREDICTED,
                                             [LS_NOTICE_IS_CONFIRMED] = LS_NOTICE_CONFIRMED,
                                             [LS_NOTICE_IS_CANCELLED] = LS_NOTICE_CANCELLED};
    if (event->kind == LS_SESSION_NOTICE)
        options->callbacks.notice(options->user, client, event->tick, value);
    else
        options->predicted_notice(options->user, client, event->notice, stages[event->stage],
                                  event->tick, value);
}

static void prepare_for_schema(ls_client *client) {
    client->matched =
        ls_allocate(ls_session_schema(client->session)->type_count, sizeof *client->matched);
    if (client->options.never_interpolates)
        ls_mirror_keep_history(ls_session_mirror(client->session), 0);
}

static void take_event(void *self, const ls_session_event *event) {
    ls_client *client = self;
    const ls_client_callbacks *on = &client->options.callbacks;
    void *user = client->options.user;
    client->entities_current = false;
    if (event->kind == LS_SESSION_JOINED && !client->matched)
        prepare_for_schema(client);
    if (event->kind == LS_SESSION_JOINED && on->joined)
        on->joined(user, client);
    else if (event->kind == LS_SESSION_UPDATED && on->updated)
        on->updated(user, client, event->tick);
    else if (event->kind == LS_SESSION_ENTERED && on->entered)
        on->entered(user, client, event->entity);
    else if (event->kind == LS_SESSION_LEFT && on->left)
        on->left(user, client, event->entity);
    else if (event->kind == LS_SESSION_DESTROYED && on->destroyed)
        on->destroyed(user, client, event->entity);
    else if ((event->kind == LS_SESSION_NOTICE && on->notice) ||
             (event->kind == LS_SESSION_NOTICE_STAGE && client->options.predicted_notice))
        report_notice(client, event);
    else if (event->kind == LS_SESSION_WARNING && on->warning)
        on->warning(user, client, event->text);
    client->entities_current = false;
}

static bool take_options(ls_client *client, const ls_client_options *options, ls_error *error) {
    if (options->simulator && !options->game)
        return LS_FAIL(error, LS_ERROR_INVALID, "a client that simulates needs the `game`");
    if (options->predictor && !options->game)
        return LS_FAIL(error, LS_ERROR_INVALID, "a client that predicts needs the `game`");
    if (options->rules_version && !options->game_name)
        return LS_FAIL(error, LS_ERROR_INVALID, "`rules_version` needs the `game_name`");
    if (!(options->impairment.loss >= 0 && options->impairment.loss <= 1))
        return LS_FAIL(error, LS_ERROR_INVALID, "`impairment.loss` is a share, from 0 to 1");
    client->options = *options;
    client->options.address = client->options.name = client->options.game_name = NULL;
    client->options.server_key = client->options.token = client->options.resume_token = NULL;
    if (client->link.local) {
        client->address = (ls_address){.room = LS_DEFAULT_ROOM};
        return true;
    }
    client->pinned = options->server_key != NULL;
    if (client->pinned && !ls_key_parse(options->server_key, &client->server_key, error))
        return LS_FAIL_WITHIN(error, "the server key");
    return ls_address_parse(options->address, &client->address, error) &&
           ls_endpoints_look_up(client->address.host, client->address.port, &client->endpoints,
                                error);
}

static bool start_session(ls_client *client, const ls_client_options *options, ls_error *error) {
    ls_session_options session = ls_session_defaults();
    const ls_link *link = &client->link;
    session.link = (ls_session_link){client, link->dial, link->hang_up, link->send, take_event};
    session.direct = link->direct;
    session.room = client->address.room;
    session.name = options->name;
    session.token = options->token;
    session.spectate = options->spectate;
    session.own_timeline = options->own_timeline;
    uint8_t resume[LS_MAX_RESUME_BYTES];
    session.resume.data = resume;
    if (options->resume_token &&
        !ls_hex_parse(options->resume_token, resume, sizeof resume, &session.resume.size))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "`resume_token` is not the text that ls_client_resume_token gives");
    session.connect_timeout_ms = options->connect_timeout_ms;
    session.reconnect_timeout_ms = options->reconnect_timeout_ms;
    session.interpolation_delay_ms = options->interpolation_delay_ms;
    session.game = options->game ? options->game->name : options->game_name;
    session.rules_version = options->game ? options->game->rules_version : options->rules_version;
    session.input_delay_ms = options->input_delay_ms;
    if (options->predictor) {
        session.predictor =
            options->predictor->create(options, link->stepped ? NULL : ls_now_ns, error);
        if (!session.predictor)
            return false;
    }
    if (options->simulator) {
        session.simulation = options->simulator->create(options, error);
        if (!session.simulation && session.predictor)
            session.predictor->destroy(session.predictor);
        if (!session.simulation)
            return false;
    }
    client->session = ls_session_create(&session, ls_client_now(client), error);
    if (!client->session)
        return false;
    client->polled_ns = ls_client_now(client);
    client->update_due_ns = ls_session_update(client->session, client->polled_ns);
    if (client->dial_failure.status != LS_OK && error)
        *error = client->dial_failure;
    return client->dial_failure.status == LS_OK;
}

ls_client *ls_client_open(const ls_client_options *options, const ls_link *link, ls_error *error) {
    ls_client *client = LS_NEW(ls_client);
    client->link = *link;
    client->seats = ls_allocate(LS_MAX_PLAYERS, sizeof *client->seats);
    if (take_options(client, options, error) && start_session(client, options, error))
        return client;
    ls_client_destroy(client);
    return NULL;
}

ls_client *ls_client_connect(const ls_client_options *given, ls_error *error) {
    static const ls_link network = {.dial = ls_link_dial,
                                    .hang_up = ls_link_hang_up,
                                    .send = ls_link_send,
                                    .receive = ls_link_receive};
    ls_client_options options = ls_client_defaults();
    return ls_take_sized(&options, sizeof options, given, "ls_client_options", error)
               ? ls_client_open(&options, &network, error)
               : NULL;
}

void ls_client_close(ls_client *client) {
    if (!client)
        return;
    ls_session_leave(client->session, ls_client_now(client));
    client->update_due_ns = 0;
}

void ls_client_destroy(ls_client *client) {
    if (!client)
        return;
    ls_interpolator_destroy(client->interpolator);
    if (client->session) {
        client->options.callbacks = (ls_client_callbacks){0};
        client->options.predicted_notice = NULL;
        ls_session_state state = ls_session_get_status(client->session)->state;
        if (state == LS_SESSION_IN_ROOM) {
            ls_client_close(client);
            uint64_t deadline_ns = ls_client_now(client) + FAREWELL_NS;
            // A local link delivers what is queued when it hangs up.
            while (!client->link.local && ls_client_poll(client, NULL) &&
                   ls_client_now(client) < deadline_ns)
                ls_client_wait(client, 10);
        }
        ls_session_destroy(client->session);
    }
    client->link.hang_up(client);
    if (client->link.local)
        client->link.release(client);
    ls_lookup_release(client->lookup);
    ls_buffer *buffers[] = {&client->plaintext, &client->ciphertext, &client->packed,
                            &client->native,    &client->notice,     &client->chosen};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    ls_free(client->entities);
    ls_free(client->seats);
    ls_free(client->matched);
    ls_free(client);
}

bool ls_client_poll(ls_client *client, ls_error *error) {
    if (!LS_GIVEN(client, error))
        return false;
    if (client->polling)
        return LS_FAIL(error, LS_ERROR_INVALID, "a client's callback may not poll it");
    const ls_session_status *status = ls_session_get_status(client->session);
    if (status->state != LS_SESSION_CLOSED) {
        uint64_t now_ns = ls_client_now(client);
        client->stalled = now_ns - client->polled_ns > STALL_NS;
        client->polled_ns = now_ns;
        client->polling = true;
        client->link.receive(client);
        client->update_due_ns = ls_session_update(client->session, ls_client_now(client));
        client->polling = client->entities_current = false;
        if (client->transport && client->unflushed)
            ls_transport_flush(client->transport);
        client->unflushed = false;
    }
    if (status->state != LS_SESSION_CLOSED)
        return true;
    client->link.hang_up(client);
    if (error)
        *error = status->error;
    if (status->error.status != LS_OK && !client->link.local)
        ls_error_prefix(error, "%s:%u", client->address.host, client->address.port);
    return false;
}

intptr_t ls_client_socket(const ls_client *client) {
    return client && client->transport ? ls_transport_status_of(client->transport).descriptor
                                       : LS_NO_SOCKET;
}

int ls_client_descriptor(const ls_client *client) { return (int)ls_client_socket(client); }

uint32_t ls_client_timeout_ms(const ls_client *client) {
    if (!client)
        return 0;
    uint64_t now_ns = ls_client_now(client);
    uint64_t due_ns = client->update_due_ns;
    if (client->link.local)
        due_ns = ls_min_u64(due_ns, client->link.due_ns(client));
    if (due_ns <= now_ns || client->dial_failure.status != LS_OK)
        return 0;
    uint64_t wait_ms = (due_ns - now_ns - 1) / LS_NS_PER_MS + 1;
    return (uint32_t)ls_min_u64(wait_ms, client->transport
                                             ? ls_transport_status_of(client->transport).timeout_ms
                                             : LONGEST_SLEEP_MS);
}

void ls_client_wait(const ls_client *client, uint32_t most_ms) {
    ls_socket_wait(ls_client_socket(client), ls_min_u32(most_ms, ls_client_timeout_ms(client)));
}
