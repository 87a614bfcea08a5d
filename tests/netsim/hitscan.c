#include "netsim/hitscan.h"

#include "message/rewind.h"
#include "netsim/gallery.h"
#include "netsim/netsim.h"
#include "schema/values.h"
#include "session/interpolation.h"

enum { FRAME_MS = 16, WARM_MS = 4000, MEAN_RUN_FRAMES = 25 };

typedef struct range {
    hitscan_plan plan;
    netsim *sim;
    client *shooter, *runner;
    ls_interpolator *interpolator;
    bool runs_left;
    hitscan_result result;
} range;

static void send(const range *at, client *who, ls_value value) {
    uint8_t packed[LS_MAX_HELD_BYTES];
    ls_value_pack(ls_schema_find(at->sim->schema, value.type->name), value.data, packed);
    const ls_layout *type = ls_schema_find(ls_session_schema(who->session), value.type->name);
    LS_ASSERT(type->role == LS_ROLE_INPUT
                  ? ls_session_hold(who->session, packed, NULL)
                  : ls_session_order(who->session, type, packed, NULL) != 0);
    ls_session_update(who->session, at->sim->net.now_ns);
}

static void play_frames(range *at, uint32_t count) {
    for (; count; count--) {
        at->runs_left ^= !network_draw(&at->sim->net, MEAN_RUN_FRAMES);
        send(at, at->runner, LS_VALUE(Trigger, .left = at->runs_left));
        netsim_run(at->sim, FRAME_MS);
        ls_session_update(at->shooter->session, at->sim->net.now_ns);
    }
}

// Where the shooter's screen has the target.
static ls_vec2 drawn_target(const range *at, double *moment) {
    ls_session *session = at->shooter->session;
    const ls_mirror *mirror = ls_session_mirror(session);
    const ls_layout *type = ls_schema_find(ls_session_schema(session), "Runner");
    ls_world *world = ls_session_world(session);
    const ls_entity target = ls_mirror_next(ls_session_mirror(at->runner->session), LS_NO_ENTITY);
    ls_predictor *predictor = ls_session_predictor(session);
    if (world && !predictor) {
        Runner runner;
        LS_ASSERT(ls_world_get(world, target, LS_TYPE(Runner), &runner));
        *moment = (double)at->shooter->status->tick;
        return runner.at;
    }
    double place[2];
    const ls_blending what = {type, (const uint32_t[]){0, 1}, 2, place};
    *moment = ls_session_others_tick(session);
    LS_ASSERT(predictor ? predictor->interpolate(predictor, &target, 1, &what)
                        : ls_interpolate(at->interpolator, mirror, &target, 1, *moment, &what));
    return ls_vec2_of((ls_fixed)(place[0] * LS_FIXED_ONE), (ls_fixed)(place[1] * LS_FIXED_ONE));
}

static void fire(range *at, uint32_t tick_frames) {
    double moment;
    ls_vec2 aim = drawn_target(at, &moment);
    if (at->plan.drawn_error_ticks != 0)
        ls_session_set_drawn_tick(at->shooter->session, moment + at->plan.drawn_error_ticks);
    if (at->plan.aims_between)
        aim.x = (ls_fixed)network_draw(&at->sim->net, 8 * LS_FIXED_ONE) - LS_FIXED(4);
    if (at->plan.gives_orders)
        send(at, at->shooter, LS_VALUE(Snipe, .aim = aim));
    else
        send(at, at->shooter, LS_VALUE(Trigger, .aim = aim, .fire = true));
    ls_session_set_drawn_tick(at->shooter->session, -1);
    play_frames(at, 2 * tick_frames);
    send(at, at->shooter, LS_VALUE(Trigger, .aim = aim));
    play_frames(at, 2 * tick_frames + network_draw(&at->sim->net, 2 * tick_frames));
}

static void note_rewind(void *data, uint64_t tick LS_UNUSED, const ls_input *input) {
    range *at = data;
    const ls_schema *schema = at->sim->schema;
    if (input->player || (input->kind != LS_INPUT_HELD && input->kind != LS_INPUT_ORDER))
        return;
    const ls_layout *type =
        input->kind == LS_INPUT_HELD ? schema->input : ls_schema_find(schema, "Snipe");
    double ticks = ls_rewind_of(type, input->value.data);
    if (ticks > at->result.most_rewind_ticks)
        at->result.most_rewind_ticks = ticks;
}

hitscan_result hitscan_run(hitscan_plan plan) {
    range at = {.plan = plan, .sim = netsim_create(plan.seed, plan.settings)};
    netsim *sim = at.sim;
    uint32_t rate_hz = plan.tick_rate_hz ? plan.tick_rate_hz : 30;
    sim->game = &ls_game_gallery;
    sim->options.tick_rate_hz = rate_hz;
    sim->options.allow_simulating = true;
    netsim_start(sim);
    at.shooter = netsim_add(
        sim,
        (client_plan){.link = plan.link, .simulate = plan.simulates, .predict = plan.predicts});
    netsim_run(sim, WARM_MS);
    at.runner = netsim_add(sim, (client_plan){.link = {.round_trip_ms = 20}});
    netsim_run(sim, WARM_MS);
    LS_ASSERT(at.shooter->status->player == 0 && at.runner->status->player == 1);
    LS_ASSERT(plan.predicts == (ls_session_predictor(at.shooter->session) != NULL));
    at.interpolator = ls_interpolator_create(ls_session_schema(at.shooter->session));
    play_frames(&at, 1);
    for (uint32_t shot = 0; shot < plan.shots; shot++)
        fire(&at, 1 + 1000 / rate_hz / FRAME_MS);
    netsim_run(sim, 2000);

    memcpy(at.result.failure, netsim_finish(sim), sizeof sim->failure);
    netsim_visit_inputs(sim, note_rewind, &at);
    const Shots *shots = ls_world_singleton(ls_room_world(sim->room), LS_TYPE(Shots));
    at.result.fired = shots->fired;
    at.result.hits = shots->hits;
    at.result.late_inputs = ls_room_get_status(sim->room).late_inputs;
    ls_interpolator_destroy(at.interpolator);
    netsim_destroy(sim);
    return at.result;
}
