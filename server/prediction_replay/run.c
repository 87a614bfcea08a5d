// One run of an excerpt. The room starts from its snapshot and steps with its inputs, in place of
// those that it seals. The client takes over the player's seat, and gives each of that player's
// recorded inputs at the moment when it would aim it at its recorded tick. A third world is stepped
// to each tick as the client predicts it, and so shows what will really happen.
#include "prediction_replay/internal.h"

#include "message/rewind.h"
#include "os/clock.h"
#include "prediction/prediction.h"
#include "room/room.h"
#include "schema/input_list.h"
#include "session/simulation.h"
#include <lockstep/random.h>

#define ACCOUNT "player"

enum { PEER = 1, DATAGRAM_BYTES = 1150 };

typedef struct excerpt_run {
    const ls_excerpt *excerpt;
    const ls_run_observer *observer;
    ls_prediction_report *report;
    uint64_t now_ns, draws;
    ls_room *room;
    ls_session *session;
    ls_world *truth;
    ls_inputs *inputs;
    const ls_queued *sealed, *given,
        *foreseen; // The last tick of the room, the client and `truth`.
    uint8_t held[LS_MAX_HELD_BYTES];
    ls_fifo to_room, to_client; // `when` is the time of arrival, and `kind` the channel.
    ls_buffer arrived;
    bool dialled, joined;
    uint64_t tick_time_ns, samples, ticks_ahead;
    uint64_t settled_tick;         // Measuring starts here, a second after the first prediction.
    ls_prediction_stats unsettled; // Until then.
} excerpt_run;

// ---- The link.

static void post(excerpt_run *run, ls_fifo *queue, ls_channel channel, ls_bytes bytes) {
    const ls_prediction_replay_options *options = &run->excerpt->options;
    if (channel != LS_CHANNEL_DATAGRAM || ls_mix_in(0, run->draws++) % 100 >= options->loss_percent)
        ls_fifo_push(queue,
                     (ls_queued){.when = run->now_ns + ls_ms_to_ns(options->round_trip_ms) / 2,
                                 .kind = channel},
                     bytes);
}

static uint64_t next_arrival_ns(const ls_fifo *queue) {
    return queue->count ? ls_fifo_first(queue)->when : UINT64_MAX;
}

// Moves a message that is due into `arrived`.
static bool take(excerpt_run *run, ls_fifo *queue, ls_channel *channel) {
    if (next_arrival_ns(queue) > run->now_ns)
        return false;
    const ls_queued *message = ls_fifo_first(queue);
    *channel = (ls_channel)message->kind;
    run->arrived.size = 0;
    ls_write_bytes(&run->arrived, ls_queued_bytes(message).data, message->size);
    ls_fifo_pop(queue);
    return true;
}

// ---- The room.

static void send_to_client(void *self, uint64_t peer LS_UNUSED, ls_channel channel,
                           ls_bytes bytes) {
    post(self, &((excerpt_run *)self)->to_client, channel, bytes);
}

static void close_peer(void *self LS_UNUSED, uint64_t peer LS_UNUSED, ls_bye_code code LS_UNUSED) {}

// A room lists a held input only when it changes. The bots of `run` repeat theirs in every tick,
// which a simulating client would take for a wrong guess.
static void replace_inputs(void *self, ls_inputs *inputs) {
    excerpt_run *run = self;
    bool has_input[UINT8_MAX + 1] = {false};
    LS_ASSERT(ls_excerpt_next(run->excerpt, &run->sealed, run->inputs));
    ls_inputs_clear(inputs);
    for (uint32_t i = 0; i < ls_inputs_count(run->inputs); i++) {
        ls_input input = ls_inputs_at(run->inputs, i);
        const uint8_t *held = input.kind == LS_INPUT_HELD && !has_input[input.player]
                                  ? ls_world_held(ls_room_world(run->room), input.player)
                                  : NULL;
        has_input[input.player] = true;
        if (!held || memcmp(held, input.value.data, input.value.size) != 0)
            LS_ASSERT(ls_inputs_add(inputs, &input, NULL));
    }
}

static bool open_room(excerpt_run *run, ls_error *error) {
    const ls_excerpt *excerpt = run->excerpt;
    ls_world_options world = ls_excerpt_world_options(excerpt);
    ls_room_options options = ls_room_defaults();
    ls_account_entry account = {.seat = excerpt->options.player, .account = ACCOUNT};
    options.host = (ls_room_host){
        .self = run, .send = send_to_client, .close = close_peer, .replace_inputs = replace_inputs};
    options.accounts = (ls_accounts){&account, 1, 1};
    options.tick_rate_hz = excerpt->options.tick_rate_hz;
    options.last_tick = excerpt->last_tick;
    options.orders_per_tick = LS_MAX_ORDER_BUDGET;
    options.allow_simulating = true;
    run->truth = ls_world_create(excerpt->game, &world, error);
    run->room =
        run->truth ? ls_room_create(excerpt->game, &world, &options, run->now_ns, error) : NULL;
    return run->room != NULL;
}

static uint64_t run_room(excerpt_run *run) {
    for (ls_channel channel; take(run, &run->to_room, &channel); run->joined = true) {
        ls_hello hello;
        ls_bye_code code;
        if (run->joined)
            ls_room_receive(run->room, PEER, channel, ls_buffer_bytes(&run->arrived), run->now_ns);
        else if (ls_hello_decode(ls_buffer_bytes(&run->arrived), &hello, &code, NULL))
            ls_room_connect(run->room, PEER, &hello, &(ls_join_grant){.account = ACCOUNT},
                            DATAGRAM_BYTES, run->now_ns);
    }
    return ls_room_advance(run->room, run->now_ns);
}

// ---- The client.

static void dial(void *self) { ((excerpt_run *)self)->dialled = true; }
static void hang_up(void *self LS_UNUSED) {}

static void send_to_room(void *self, ls_channel channel, ls_bytes bytes) {
    post(self, &((excerpt_run *)self)->to_room, channel, bytes);
}

static void count_notice(void *self, const ls_session_event *event) {
    const excerpt_run *run = self;
    // The end of the excerpt cancels the notices whose ticks it cuts off.
    if (event->kind != LS_SESSION_NOTICE_STAGE || event->stage == LS_NOTICE_IS_PREDICTED ||
        event->tick < run->settled_tick || event->tick > run->excerpt->last_tick)
        return;
    run->report->predicted[event->layout->id]++;
    run->report->cancelled[event->layout->id] += event->stage == LS_NOTICE_IS_CANCELLED;
}

static bool open_session(excerpt_run *run, ls_error *error) {
    const ls_excerpt *excerpt = run->excerpt;
    ls_session_options options = ls_session_defaults();
    options.link = (ls_session_link){run, dial, hang_up, send_to_room, count_notice};
    options.reconnect_timeout_ms = 0;
    // With no clock it predicts as far as a fast machine would, so both runs are the same.
    options.predictor = ls_predictor_create(
        excerpt->game, &(ls_predictor_options){.probe = run->observer->predicted_probe}, error);
    if (!options.predictor)
        return false;
    if (excerpt->options.simulate)
        LS_ASSERT(options.simulation = ls_simulation_create(excerpt->game, NULL, NULL, NULL));
    run->session = ls_session_create(&options, run->now_ns, error);
    return run->session != NULL;
}

// The client fills in a rewind by itself. This makes it come to the recorded one.
static void see_as_recorded(excerpt_run *run, const ls_layout *type, const uint8_t *value,
                            uint64_t tick) {
    if (type->rewind)
        ls_session_set_drawn_tick(run->session, (double)tick - ls_rewind_of(type, value));
}

static void give_inputs(excerpt_run *run) {
    const ls_schema *schema = ls_session_schema(run->session);
    uint64_t aim = ls_session_aim(run->session);
    while ((run->given ? run->given->when : run->excerpt->first_tick) < aim &&
           ls_excerpt_next(run->excerpt, &run->given, run->inputs))
        for (uint32_t i = 0; i < ls_inputs_count(run->inputs); i++) {
            ls_input input = ls_inputs_at(run->inputs, i);
            if (input.player != run->excerpt->options.player)
                continue;
            if (input.kind == LS_INPUT_HELD)
                memcpy(run->held, input.value.data, input.value.size);
            // Earlier orders were applied while the client was joining.
            if (input.kind != LS_INPUT_ORDER || run->given->when < aim)
                continue;
            see_as_recorded(run, &schema->types[input.subject], input.value.data, aim);
            (void)ls_session_order(run->session, &schema->types[input.subject], input.value.data,
                                   NULL);
        }
    if (schema->input) {
        see_as_recorded(run, schema->input, run->held, aim);
        (void)ls_session_hold(run->session, run->held, NULL);
    }
}

static uint64_t run_client(excerpt_run *run) {
    uint64_t begin_ns = ls_now_ns();
    for (ls_channel channel; take(run, &run->to_client, &channel);)
        ls_session_receive(run->session, channel, ls_buffer_bytes(&run->arrived), run->now_ns);
    ls_session_update(run->session, run->now_ns);
    if (run->dialled)
        ls_session_link_up(run->session, DATAGRAM_BYTES, run->now_ns);
    run->dialled = false;
    if (ls_session_get_status(run->session)->tick)
        give_inputs(run);
    uint64_t due_ns = ls_session_update(run->session, run->now_ns);
    run->tick_time_ns += ls_now_ns() - begin_ns;
    return due_ns;
}

static bool observe(excerpt_run *run, ls_error *error) {
    ls_predictor *predictor = ls_session_predictor(run->session);
    ls_prediction_report *report = run->report;
    if (!predictor || !predictor->world(predictor) || predictor->stats.tick > report->last_tick ||
        predictor->stats.tick <= ls_world_tick(run->truth))
        return true;
    while (ls_world_tick(run->truth) < predictor->stats.tick)
        if (!ls_excerpt_next(run->excerpt, &run->foreseen, run->inputs) ||
            !ls_world_step(run->truth, run->inputs, error))
            return false;
    const ls_session_status *status = ls_session_get_status(run->session);
    ls_prediction_stats stats = predictor->stats;
    if (!run->settled_tick)
        run->settled_tick = stats.tick + status->tick_rate_hz;
    if (stats.tick < run->settled_tick) {
        run->unsettled = stats;
        report->first_tick = stats.tick;
    } else {
        run->observer->predicted(run->observer->data, predictor, run->truth);
        run->ticks_ahead += stats.tick - status->tick;
        report->ticks_ahead = (double)run->ticks_ahead / (double)++run->samples;
        report->rollbacks = stats.rollbacks - run->unsettled.rollbacks;
        report->steps = stats.steps - run->unsettled.steps;
        report->withdrawn_spawns = stats.withdrawn_spawns - run->unsettled.withdrawn_spawns;
        report->time_ns += run->tick_time_ns;
        report->worst_tick_ns = ls_max_u64(report->worst_tick_ns, run->tick_time_ns);
    }
    run->tick_time_ns = 0;
    return true;
}

static bool play(excerpt_run *run, ls_error *error) {
    const ls_excerpt *excerpt = run->excerpt;
    const ls_session_status *status = ls_session_get_status(run->session);
    if (excerpt->schema->input)
        memcpy(run->held, ls_world_held(run->truth, excerpt->options.player),
               excerpt->schema->input->size);
    ls_world_probe(run->truth, run->observer->true_probe);
    uint64_t client_due_ns = 0;
    while (status->state != LS_SESSION_CLOSED) {
        uint64_t due_ns = run_room(run);
        if (ls_min_u64(client_due_ns, next_arrival_ns(&run->to_client)) <= run->now_ns)
            client_due_ns = run_client(run);
        if (!observe(run, error))
            return false;
        due_ns = ls_min_u64(
            ls_min_u64(due_ns, client_due_ns),
            ls_min_u64(next_arrival_ns(&run->to_room), next_arrival_ns(&run->to_client)));
        run->now_ns = ls_max_u64(due_ns, run->now_ns + 1);
    }
    // The game may remove the player in the last tick, and a short excerpt ends before the hello.
    if (status->error.status != LS_OK && status->bye != LS_BYE_KICKED &&
        status->bye != LS_BYE_ENDED)
        return LS_FAIL(error, status->error.status, "the client stopped: %s",
                       status->error.message);
    return run->samples ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "the player's %u ticks are over before a client has joined and settled",
                   excerpt->ticks.count);
}

bool ls_run_excerpt(const ls_excerpt *excerpt, const ls_run_observer *observer,
                    ls_prediction_report *report, ls_error *error) {
    excerpt_run run = {excerpt, observer, report, .now_ns = LS_NS_PER_S,
                       .inputs = ls_inputs_create(excerpt->schema)};
    report->last_tick = excerpt->last_tick;
    bool ok = open_room(&run, error) && open_session(&run, error) && play(&run, error);
    ls_session_destroy(run.session);
    ls_room_destroy(run.room);
    ls_world_destroy(run.truth);
    ls_inputs_destroy(run.inputs);
    ls_fifo_clear(&run.to_room);
    ls_fifo_clear(&run.to_client);
    ls_buffer_free(&run.arrived);
    return ok;
}
