#define LS_GAME_ID duel
#include "netsim/duel.h"

duel_meter duel_metered;

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_VALUE(Pilot, .player = player), LS_DEFAULTS(Reload),
             LS_VALUE(Spot, .at = {0, player * LS_FIXED(100)}));
}

LS_SYSTEM(steer, (write, Pilot, pilot), (write, Spot, spot), (predicted)) {
    const Stick *stick = LS_INPUT_OF(cx, Stick, pilot->player);
    spot->at.x += stick->move * LS_FIXED(0.125);
    pilot->lean = stick->lean;
    LS_FOR_EACH_ORDER(cx, Shove, shove, sender) {
        spot->at.x += shove->victim == pilot->player ? shove->by * LS_FIXED_ONE : 0;
        spot->warps += shove->victim == pilot->player && shove->warp;
    }
    LS_FOR_EACH_ORDER(cx, Stun, stun, sender)
        if (stun->victim == pilot->player)
            pilot->stunned_until = cx->tick + DUEL_STUN_TICKS;
    LS_FOR_EACH_ORDER(cx, Dare, dare, sender)
        pilot->dared |= dare->victim == pilot->player;
}

LS_SYSTEM(shoot, (write, Pilot, pilot), (write, Reload, reload), (read, Spot, spot), (send, Bang),
          (send, Echoed), (predicted)) {
    const Stick *stick = LS_INPUT_OF(cx, Stick, pilot->player);
    uint32_t bolts = stick->tap || stick->burst;
    if (stick->salvo && cx->tick >= reload->until) {
        reload->until = cx->tick + DUEL_RELOAD_TICKS;
        bolts++;
    }
    LS_FOR_EACH_ORDER(cx, Fire, fire, sender)
        bolts += sender == pilot->player ? fire->bolts : 0;
    if (bolts == 13 && !pilot->dared)
        ls_fail_tick(cx, "thirteen bolts");
    if (!bolts || cx->tick < pilot->stunned_until)
        return;
    pilot->shots++;
    Pilot after = *pilot;
    for (uint32_t barrel = 0; barrel < bolts; barrel++)
        after.last_bolt =
            LS_SPAWN(cx, LS_VALUE(Spot, .at = spot->at),
                     LS_VALUE(Bolt, self, (uint8_t)barrel, cx->tick + DUEL_BOLT_TICKS));
    ls_set(cx, self, LS_VALUE_AT(Pilot, &after));
    ls_notify(cx, LS_VALUE(Bang, pilot->player, spot->at));
    ls_notify(cx, LS_VALUE(Echoed, pilot->player));
}

LS_SYSTEM(fly, (read, Bolt, bolt), (write, Spot, spot), (predicted)) {
    spot->at.y += LS_FIXED(0.5);
    bool popped = false;
    LS_FOR_EACH_ORDER(cx, Pop, pop, sender)
        popped |= pop->bolt == self;
    if (popped || cx->tick >= bolt->until)
        ls_destroy(cx, self);
}

LS_TASK(take_time, (sequential), (predicted)) { duel_metered.cpu_ns += duel_metered.step_cost_ns; }

LS_TASK(present, (group, LS_PRESENTATION)) { duel_metered.presentations++; }

LS_STRUCT(Errand, (u8, number));

static void extract_errand(ls_context *cx) { LS_JOB_ITEM(cx, Errand)->number = 1; }
static void run_errand(const ls_chunk *chunk LS_UNUSED) { duel_metered.jobs_executed++; }

static const ls_job errand = {
    .item = LS_TYPE(Errand), .extract = extract_errand, .execute = run_errand, .max_age_ticks = 4};
LS_JOB(errands, &errand, (sequential));

LS_GAME(.name = "duel", .rules_version = 1, .max_players = DUEL_PLAYERS, .join = join,
        LS_TYPES(Stick, Fire, Stun, Shove, Pop, Dare),
        LS_SYSTEMS(steer, shoot, fly, take_time, errands, present));
