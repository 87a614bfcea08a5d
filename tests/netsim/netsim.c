#include "netsim/netsim.h"

#include "base/hash.h"
#include "base/memory.h"
#include "message/datagram.h"
#include "sim/inspect.h"

enum { KEYFRAME_TICKS = 64, MAX_CALLS_AT_ONE_TIME = 100000 };

uint32_t netsim_now_ms(const netsim *sim) { return (uint32_t)(sim->net.now_ns / ls_ms_to_ns(1)); }

// ---- The server's end.

static wire *wire_of(const netsim *sim, uint64_t peer) {
    wire *on = sim->net.wires;
    while (on->id != peer)
        on = on->older;
    return on;
}

static void note_tick(client *who, ls_channel channel, ls_bytes bytes) {
    ls_update update;
    ls_message message;
    ls_arena arena = {0};
    uint64_t tick = 0;
    if (channel == LS_CHANNEL_DATAGRAM) {
        LS_ASSERT(ls_update_decode(bytes, &update, NULL));
        tick = update.tick;
    } else if (who->plan.spectate) {
        LS_ASSERT(ls_message_decode(bytes, &arena, &message, NULL));
        tick = message.kind == LS_MESSAGE_PHASE        ? message.phase.tick
               : message.kind == LS_MESSAGE_NOTICES    ? message.notices.tick
               : message.kind == LS_MESSAGE_SNAPSHOT   ? message.snapshot.tick
               : message.kind == LS_MESSAGE_TICK       ? message.tick.tick
               : message.kind == LS_MESSAGE_INSPECTION ? message.inspection.tick
                                                       : 0;
        ls_arena_free(&arena);
    }
    who->sent_ticks += tick > who->newest_tick;
    who->newest_tick = ls_max_u64(who->newest_tick, tick);
}

static ls_bytes leak_seed(const netsim *sim, ls_bytes bytes, ls_buffer *changed) {
    ls_message message;
    ls_arena arena = {0};
    LS_ASSERT(ls_message_decode(bytes, &arena, &message, NULL));
    if (message.kind == LS_MESSAGE_WELCOME && message.welcome.predicts)
        message.welcome.public_seed = sim->world.seed;
    ls_message_encode(&message, changed);
    ls_arena_free(&arena);
    return ls_buffer_bytes(changed);
}

static void server_send(void *self, uint64_t peer, ls_channel channel, ls_bytes bytes) {
    netsim *sim = self;
    wire *on = wire_of(sim, peer);
    client *who = on->owner;
    if (!on->open[TO_SERVER])
        netsim_fail(sim, "the room sent to a peer that it had lost");
    if (channel == LS_CHANNEL_DATAGRAM) {
        if (bytes.size > link_datagram_bytes(on->model))
            netsim_fail(sim, "a datagram of %zu bytes is over the MTU", bytes.size);
        who->datagram_hash = ls_mix_in(who->datagram_hash, ls_hash(bytes.data, bytes.size));
    } else {
        who->control_hash = ls_mix_in(who->control_hash, ls_hash(bytes.data, bytes.size));
    }
    ls_buffer changed = {0};
    if (sim->sabotage == SABOTAGE_LEAK_SEED && channel == LS_CHANNEL_CONTROL)
        bytes = leak_seed(sim, bytes, &changed);
    netsim_check_sent(who, bytes);
    note_tick(who, channel, bytes);
    who->bytes += bytes.size;
    if (sim->sabotage == SABOTAGE_LOSE_STATE && sim->ending && channel == LS_CHANNEL_DATAGRAM) {
        ls_update update;
        ls_update_decode(bytes, &update, NULL);
        bytes.size -= update.state.size;
    }
    network_send(&sim->net, on, TO_CLIENT, channel, bytes);
    ls_buffer_free(&changed);
    who->most_backlog = ls_max_size(who->most_backlog, on->backlog[TO_CLIENT]);
    if (who->most_backlog > sim->backlog_bound)
        netsim_fail(sim, "client %u's queue grew to %zu bytes", who->author, who->most_backlog);
}

static void server_close(void *self, uint64_t peer, ls_bye_code code LS_UNUSED) {
    netsim *sim = self;
    network_close(&sim->net, wire_of(sim, peer), TO_CLIENT, true);
}

static size_t server_backlog(void *self, uint64_t peer) {
    const netsim *sim = self;
    return sim->sabotage == SABOTAGE_HIDE_BACKLOG ? 0 : wire_of(sim, peer)->backlog[TO_CLIENT];
}

static void server_event(void *self, const ls_room_event *event) {
    netsim *sim = self;
    sim->events[event->kind]++;
    sim->last_event[event->kind] =
        (ls_room_event){event->kind, event->peer, event->player, event->code, event->tick};
    if (event->data.size) {
        sim->event_data.size = 0;
        ls_write_bytes(&sim->event_data, event->data.data, event->data.size);
    }
    if (event->kind == LS_ROOM_FAULT)
        netsim_fail(sim, "the room reported a fault: %s", event->text);
}

static void record_inputs(void *self, const ls_inputs *inputs) {
    netsim *sim = self;
    ls_inputs *none = ls_inputs_create(ls_inputs_schema(inputs));
    bool skip = sim->sabotage == SABOTAGE_SKIP_INPUTS && ls_inputs_count(inputs) == 1 &&
                ls_inputs_at(inputs, 0).kind == LS_INPUT_HELD;
    sim->sink.inputs(sim->sink.self, skip ? none : inputs);
    ls_inputs_destroy(none);
}

static bool record_reached(void *self, uint64_t tick, uint64_t hash) {
    const netsim *sim = self;
    return sim->sink.reached(sim->sink.self, tick, hash);
}

static void record_keyframe(void *self, ls_buffer *snapshot) {
    const netsim *sim = self;
    sim->sink.keyframe(sim->sink.self, snapshot);
}

static void start_recording(netsim *sim) {
    uint8_t settings[LS_MAX_INPUT_BYTES];
    if (sim->schema->settings)
        ls_frame_read_singleton(ls_world_frame(ls_room_world(sim->room)), sim->schema->settings,
                                settings);
    ls_recording_header header = {.schema = sim->schema,
                                  .seed = sim->world.seed,
                                  .settings = settings,
                                  .data = ls_data_bytes(sim->world.data, LS_DATA_WHOLE),
                                  .policy = sim->world.policy,
                                  .tick_rate_hz = ls_room_get_status(sim->room).tick_rate_hz};
    sim->recording = ls_memory_recording_create(&header, KEYFRAME_TICKS);
    sim->sink = *ls_memory_recording_sink(sim->recording);
}

static void open_room(netsim *sim) {
    ls_error error;
    sim->room = ls_room_create(sim->game, &sim->world, &sim->options, sim->net.now_ns, &error);
    if (!sim->room)
        ls_abort(__FILE__, __LINE__, error.message);
    if (!sim->recording)
        start_recording(sim);
    ls_room_record(sim->room, &(ls_recording_sink){sim, record_inputs, record_reached,
                                                   .keyframe = record_keyframe});
    sim->wake_ns = sim->net.now_ns;
}

static ls_bytes tamper(netsim *sim, ls_bytes bytes, ls_buffer *changed) {
    ls_report report;
    if (ls_report_decode(bytes, sizeof(Pad), &report, NULL)) {
        report.copy_count = 0;
        ls_report_encode(&report, sizeof(Pad), changed);
        return ls_buffer_bytes(changed);
    }
    ls_message message;
    if (!ls_message_decode(bytes, NULL, &message, NULL) || message.kind != LS_MESSAGE_ORDER ||
        message.order.sequence != 3)
        return bytes;
    static const uint8_t second_note[] = {0, 2};
    if (sim->sabotage == SABOTAGE_LOSE_ORDER)
        message.order.sequence = 2;
    else
        message.order.value = (ls_bytes){second_note, sizeof second_note};
    ls_message_encode(&message, changed);
    return ls_buffer_bytes(changed);
}

static void server_receive(netsim *sim, const packet *got) {
    wire *on = got->on;
    ls_bytes bytes = {got->bytes, got->size};
    ls_buffer changed = {0};
    ls_hello hello;
    ls_bye_code code;
    if (!sim->room) {
        network_close(&sim->net, on, TO_CLIENT, false);
    } else if (got->kind == PACKET_CLOSED) {
        on->open[TO_SERVER] = false;
        ls_room_disconnect(sim->room, on->id, sim->net.now_ns);
    } else if (on->has_hello) {
        if (sim->sabotage == SABOTAGE_REPEAT_ORDER || sim->sabotage == SABOTAGE_LOSE_ORDER)
            bytes = tamper(sim, bytes, &changed);
        ls_room_receive(sim->room, on->id, got->channel, bytes, sim->net.now_ns);
    } else if (got->channel == LS_CHANNEL_CONTROL) {
        on->has_hello = ls_hello_decode(bytes, &hello, &code, NULL);
        if (on->has_hello)
            ls_room_connect(sim->room, on->id, &hello, NULL, link_datagram_bytes(on->model),
                            sim->net.now_ns);
        else
            network_close(&sim->net, on, TO_CLIENT, true);
    }
    ls_buffer_free(&changed);
    if (got->channel == LS_CHANNEL_CONTROL || sim->options.wait_for_inputs)
        sim->wake_ns = sim->net.now_ns;
}

bool netsim_pause(netsim *sim, bool paused) {
    return ls_room_pause(sim->room, paused, sim->net.now_ns, NULL);
}

void netsim_kill_server(netsim *sim) {
    sim->saved.size = 0;
    ls_world_save(ls_room_world(sim->room), &sim->saved);
    ls_room_destroy(sim->room);
    sim->room = NULL;
    for (wire *on = sim->net.wires; on; on = on->older)
        on->open[TO_SERVER] = false;
    for (uint32_t i = 0; i < sim->client_count; i++)
        sim->clients[i].may_miss_echoes = true;
}

void netsim_resume_server(netsim *sim) {
    sim->world.snapshot = sim->saved.data;
    sim->world.snapshot_size = sim->saved.size;
    sim->world.settings_json = NULL;
    sim->options.epoch++;
    open_room(sim);
}

// ---- The clients' ends.

static void client_dial(void *self) {
    client *who = self;
    who->on = network_dial(&who->sim->net, &who->plan.link, who);
}

static void client_hang_up(void *self) {
    client *who = self;
    network *net = &who->sim->net;
    network_close(net, who->on, TO_SERVER, !network_loses(net, who->on->model, net->now_ns));
}

void netsim_inject(client *who, ls_channel channel, ls_bytes bytes) {
    network_send(&who->sim->net, who->on, TO_SERVER, channel, bytes);
}

void netsim_inject_message(client *who, const ls_message *message) {
    ls_buffer bytes = {0};
    ls_message_encode(message, &bytes);
    netsim_inject(who, LS_CHANNEL_CONTROL, ls_buffer_bytes(&bytes));
    ls_buffer_free(&bytes);
}

static void client_send(void *self, ls_channel channel, ls_bytes bytes) {
    client *who = self;
    if (channel == LS_CHANNEL_DATAGRAM && bytes.size > link_datagram_bytes(&who->plan.link))
        netsim_fail(who->sim, "a report of %zu bytes is over the MTU", bytes.size);
    netsim_inject(who, channel, bytes);
}

static void client_event(void *self, const ls_session_event *event) {
    client *who = self;
    if (who->plan.on_event)
        who->plan.on_event(who->plan.user, event);
    else if (!who->plan.link.garble_percent[TO_CLIENT])
        netsim_check_event(who, event);
}

void netsim_revive_client(client *who) {
    netsim *sim = who->sim;
    ls_session_options options = ls_session_defaults();
    options.link = (ls_session_link){who, client_dial, client_hang_up, client_send, client_event};
    options.spectate = who->plan.spectate;
    options.game = who->plan.game;
    options.input_delay_ms = who->plan.input_delay_ms;
    options.rules_version = who->plan.rules_version;
    options.resume = (ls_bytes){who->token, who->token_size};
    options.connect_timeout_ms = options.reconnect_timeout_ms;
    if (who->plan.simulate)
        options.simulation = ls_simulation_create(sim->game, NULL, who->plan.desync_hooks, NULL);
    if (who->plan.predict)
        options.predictor =
            ls_predictor_create(who->plan.predicted_game ? who->plan.predicted_game : sim->game,
                                &who->plan.prediction, NULL);
    who->session = ls_session_create(&options, sim->net.now_ns, NULL);
    who->status = ls_session_get_status(who->session);
    who->wake_ns = who->act_ns = sim->net.now_ns;
}

void netsim_kill_client(client *who) {
    who->token_size = who->status->resume.size;
    memcpy(who->token, who->status->resume.data, who->token_size);
    who->may_miss_echoes = true;
    network_close(&who->sim->net, who->on, TO_SERVER, false);
    ls_session_destroy(who->session);
    who->session = NULL;
    who->status = NULL;
}

client *netsim_add(netsim *sim, client_plan plan) {
    LS_ASSERT(sim->client_count < NETSIM_CLIENTS);
    client *who = &sim->clients[sim->client_count];
    *who = (client){.sim = sim, .plan = plan, .author = (uint8_t)sim->client_count++};
    who->view = LS_VIEWPOINT_PUBLIC;
    // A simulating client does not run the ticks that it was away for.
    who->may_miss_echoes = plan.simulate;
    netsim_revive_client(who);
    return who;
}

void netsim_hold(client *who, int8_t move) {
    ls_session_hold(who->session, (const uint8_t *)&move, NULL);
    who->wake_ns = who->sim->net.now_ns;
}

bool netsim_note(client *who, uint32_t cargo) {
    const ls_schema *schema = ls_session_schema(who->session);
    if (!schema || !ls_schema_find(schema, "Note"))
        return false;
    Note note = {who->author, who->notes_given + 1, {cargo, {0}}};
    for (uint32_t i = 0; i < cargo; i++)
        note.cargo.items[i] = i + 1;
    uint8_t packed[sizeof note];
    ls_value_pack(ls_schema_find(who->sim->schema, "Note"), &note, packed);
    bool taken = ls_session_order(who->session, ls_schema_find(schema, "Note"), packed, NULL) != 0;
    who->notes_given += taken;
    who->wake_ns = who->sim->net.now_ns;
    return taken;
}

void netsim_corrupt(client *who) {
    ls_world *world = ls_session_world(who->session);
    who->corruptions += world && ls_world_apply(world, LS_COMMAND_SET_SINGLETON, NULL, 0,
                                                LS_VALUE(Tally, 999999), NULL);
}

static void client_run(client *who) {
    netsim *sim = who->sim;
    bool acts = who->plan.busy && !sim->calm;
    if (acts && sim->net.now_ns >= who->act_ns) {
        who->act_ns = sim->net.now_ns + ls_ms_to_ns(5 + network_draw(&sim->net, 100));
        netsim_hold(who, (int8_t)((int)network_draw(&sim->net, 11) - 5));
        if (!network_draw(&sim->net, 3))
            netsim_note(who, network_draw(&sim->net, 10) ? 0 : network_draw(&sim->net, 151));
    }
    double drawn = ls_session_render_tick(who->session);
    who->wake_ns = ls_session_update(who->session, sim->net.now_ns);
    if (acts)
        who->wake_ns = ls_min_u64(who->wake_ns, who->act_ns);
    double next = ls_session_render_tick(who->session);
    if ((next < drawn && !who->status->replay && !sim->options.spectator_delay_ms) ||
        next > (double)who->status->tick)
        netsim_fail(sim, "client %u drew tick %f after %f", who->author, next, drawn);
}

static void client_receive(client *who, const packet *got) {
    uint64_t now_ns = who->sim->net.now_ns;
    ls_bytes bytes = {got->bytes, got->size};
    ls_update update;
    if (got->kind == PACKET_OPENED) {
        ls_session_link_up(who->session, link_datagram_bytes(&who->plan.link), now_ns);
    } else if (got->kind == PACKET_CLOSED) {
        got->on->open[TO_CLIENT] = false;
        ls_session_link_down(who->session, "the link closed", now_ns);
    } else {
        if (got->channel == LS_CHANNEL_DATAGRAM && ls_update_decode(bytes, &update, NULL))
            who->arriving_tick = update.tick;
        ls_session_receive(who->session, got->channel, bytes, now_ns);
        netsim_check_mirror(who);
    }
    who->wake_ns = now_ns;
}

// ---- Time.

static uint64_t after_stall(span stall, uint64_t time_ns) {
    return span_holds(stall, time_ns) ? ls_ms_to_ns(stall.until_ms) : time_ns;
}

static void deliver(netsim *sim) {
    packet *got = network_take(&sim->net);
    client *who = got->on->owner;
    uint64_t awake_ns =
        after_stall(got->way == TO_SERVER ? sim->stall : who->plan.stall, sim->net.now_ns);
    if (awake_ns > sim->net.now_ns) {
        network_put_off(&sim->net, got, awake_ns);
        return;
    }
    if (got->on->open[got->way] && got->way == TO_SERVER)
        server_receive(sim, got);
    else if (got->on->open[got->way])
        client_receive(who, got);
    free(got);
}

static void server_run(netsim *sim, uint64_t now_ns) {
    ls_room_warm(sim->room); // Under a sanitizer, this shows that it reads only live memory.
    uint64_t tick = ls_room_get_status(sim->room).tick, sent_ticks = sim->clients[0].sent_ticks;
    sim->wake_ns = ls_room_advance(sim->room, now_ns);
    sim->busy_until_ns =
        now_ns + ls_ms_to_ns(sim->tick_cost_ms) * (ls_room_get_status(sim->room).tick - tick) +
        ls_ms_to_ns(sim->update_cost_ms) * (sim->clients[0].sent_ticks - sent_ticks);
}

// False if nothing happens before `end_ns`. Of things due at once, packets come first.
static bool do_next(netsim *sim, uint64_t end_ns) {
    uint64_t now_ns = sim->net.now_ns, next_ns = network_next_ns(&sim->net);
    uint64_t free_ns = ls_max_u64(sim->busy_until_ns, now_ns);
    uint64_t server_ns =
        sim->room ? after_stall(sim->stall, ls_max_u64(sim->wake_ns, free_ns)) : UINT64_MAX;
    bool server_is_next = server_ns < next_ns;
    next_ns = ls_min_u64(next_ns, server_ns);
    client *next_client = NULL;
    for (client *who = sim->clients; who < sim->clients + sim->client_count; who++) {
        uint64_t wake_ns = after_stall(who->plan.stall, ls_max_u64(who->wake_ns, now_ns));
        if (who->session && wake_ns < next_ns) {
            next_ns = wake_ns;
            next_client = who;
        }
    }
    sim->net.now_ns = ls_min_u64(next_ns, end_ns);
    if (next_ns > end_ns)
        return false;
    if (next_client)
        client_run(next_client);
    else if (server_is_next)
        server_run(sim, next_ns);
    else
        deliver(sim);
    return true;
}

void netsim_run(netsim *sim, uint32_t duration_ms) {
    uint64_t end_ns = sim->net.now_ns + ls_ms_to_ns(duration_ms), then_ns = sim->net.now_ns;
    // The test may have called any of them.
    sim->wake_ns = then_ns;
    for (uint32_t i = 0; i < sim->client_count; i++)
        sim->clients[i].wake_ns = then_ns;
    for (uint32_t calls = 0; do_next(sim, end_ns); then_ns = sim->net.now_ns) {
        calls = sim->net.now_ns == then_ns ? calls + 1 : 0;
        if (calls == MAX_CALLS_AT_ONE_TIME) {
            netsim_fail(sim, "somebody asks to be woken at once, for ever");
            sim->net.now_ns = end_ns;
            return;
        }
    }
}

netsim *netsim_create(uint64_t seed, const char *settings) {
    netsim *sim = LS_NEW(netsim);
    sim->net.seed = ls_mix64(seed);
    sim->game = &ls_game_patrol;
    sim->backlog_bound = 256 << 10;
    sim->world = ls_world_defaults();
    sim->world.seed = seed;
    sim->world.settings_json = settings;
    sim->options = ls_room_defaults();
    sim->options.host =
        (ls_room_host){sim, server_send, server_close, server_backlog, .event = server_event};
    ls_store_le(sim->options.match_id, seed, sizeof seed);
    return sim;
}

void netsim_start(netsim *sim) {
    sim->schema = ls_schema_create(sim->game, NULL);
    open_room(sim);
}

void netsim_start_replay(netsim *sim, const ls_replay_source *replay_source) {
    sim->schema = ls_schema_create(sim->game, NULL);
    sim->room = ls_room_create_replay(replay_source, &sim->options, sim->net.now_ns, NULL);
    LS_ASSERT(sim->room);
}

void netsim_destroy(netsim *sim) {
    for (uint32_t i = 0; i < sim->client_count; i++)
        ls_session_destroy(sim->clients[i].session);
    ls_room_destroy(sim->room);
    if (sim->recording)
        ls_memory_recording_destroy(sim->recording);
    ls_schema_destroy(sim->schema);
    network_free(&sim->net);
    ls_buffer_free(&sim->saved);
    ls_buffer_free(&sim->event_data);
    free(sim);
}
