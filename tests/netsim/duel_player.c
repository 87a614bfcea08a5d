#include "netsim/duel_player.h"

#include "base/memory.h"
#include "schema/values.h"

ls_predictor *duel_predictor(const duel_player *player) {
    return ls_session_predictor(player->who->session);
}

static const ls_layout *layout_of(const duel_player *player, const ls_type *type) {
    return ls_schema_find(ls_session_schema(player->who->session), type->name);
}

bool duel_read(const duel_player *player, ls_entity entity, const ls_type *type, void *value) {
    uint8_t packed[64];
    ls_predictor *predictor = duel_predictor(player);
    if (!predictor->read(predictor, entity, layout_of(player, type), packed))
        return false;
    ls_value_unpack(ls_schema_find(player->who->sim->schema, type->name), packed, value);
    return true;
}

ls_entity duel_pilot_of(const duel_player *player, ls_player seat) {
    Pilot pilot;
    for (uint32_t i = 0; i < player->seen_count; i++)
        if (duel_read(player, player->seen[i], LS_TYPE(Pilot), &pilot) && pilot.player == seat)
            return player->seen[i];
    return LS_NO_ENTITY;
}

double duel_drawn_x(const duel_player *player, ls_entity entity) {
    double x = 0;
    ls_predictor *predictor = duel_predictor(player);
    if (!predictor->interpolate(
            predictor, &entity, 1,
            &(ls_blending){layout_of(player, LS_TYPE(Spot)), (uint32_t[]){0}, 1, &x}))
        netsim_fail(player->who->sim, "an entity could not be drawn");
    return x;
}

static void take_presence(duel_player *player, const ls_session_event *event) {
    netsim *sim = player->who->sim;
    uint32_t index = 0;
    while (index < player->seen_count && player->seen[index] != event->entity)
        index++;
    bool enters = event->kind == LS_SESSION_ENTERED;
    if (enters != (index == player->seen_count) || index == DUEL_MAX_SEEN) {
        netsim_fail(sim, "an entity %s twice", enters ? "entered" : "left");
        return;
    }
    if (enters)
        player->seen[player->seen_count++] = event->entity;
    else
        player->seen[index] = player->seen[--player->seen_count];
    Spot spot;
    Bolt bolt;
    Pilot pilot;
    if (!duel_read(player, event->entity, LS_TYPE(Spot), &spot))
        netsim_fail(sim, "an entity could not be read in its callback");
    if (duel_read(player, event->entity, LS_TYPE(Pilot), &pilot) &&
        pilot.player == player->who->status->player)
        player->pilot = event->entity;
    if (!duel_read(player, event->entity, LS_TYPE(Bolt), &bolt))
        return;
    player->bolts_entered += enters;
    player->bolts_left += event->kind == LS_SESSION_LEFT;
    player->bolts_destroyed += event->kind == LS_SESSION_DESTROYED;
    if (enters && bolt.shooter == player->pilot) {
        player->own_entered++;
        player->own_bolt = event->entity;
    }
}

static void take_event(void *user, const ls_session_event *event) {
    duel_player *player = user;
    if (event->kind == LS_SESSION_NOTICE) {
        bool is_bang = strcmp(event->layout->name, "Bang") == 0;
        (is_bang ? player->bangs : player->echoes)[event->packed[0]]++;
        player->oldest_notice_tick = ls_min_u64(player->oldest_notice_tick, event->tick);
    } else if (event->kind == LS_SESSION_NOTICE_STAGE) {
        player->stages[event->stage]++;
        if (player->notice_stages[event->notice % DUEL_MAX_SEEN]++ !=
            (event->stage != LS_NOTICE_IS_PREDICTED))
            netsim_fail(player->who->sim, "a notice's stages came out of turn");
    } else if (player->who->plan.predict &&
               (event->kind == LS_SESSION_ENTERED || event->kind == LS_SESSION_LEFT ||
                event->kind == LS_SESSION_DESTROYED)) {
        take_presence(player, event);
    }
}

netsim *duel_start(uint64_t seed) {
    netsim *sim = netsim_create(seed, NULL);
    sim->game = &ls_game_duel;
    sim->options.allow_simulating = true;
    duel_metered = (duel_meter){0};
    netsim_start(sim);
    return sim;
}

duel_player *duel_add_planned(netsim *sim, client_kind kind, client_plan plan) {
    duel_player *player = LS_NEW(duel_player);
    player->oldest_notice_tick = UINT64_MAX;
    plan.predict = kind != PLAIN;
    plan.simulate = kind == SIMULATING;
    plan.on_event = take_event;
    plan.user = player;
    player->who = netsim_add(sim, plan);
    // Seats then follow the order of these calls.
    while (player->who->status->state == LS_SESSION_CONNECTING)
        netsim_run(sim, DUEL_FRAME_MS);
    return player;
}

duel_player *duel_add(netsim *sim, client_kind kind, uint32_t round_trip_ms) {
    return duel_add_planned(sim, kind, (client_plan){.link.round_trip_ms = round_trip_ms});
}

void duel_hold(duel_player *player, Stick stick) {
    uint8_t packed[sizeof stick];
    ls_value_pack(player->who->sim->schema->input, &stick, packed);
    ls_session_hold(player->who->session, packed, NULL);
}

void duel_order(duel_player *player, ls_value order) {
    uint8_t packed[64];
    const ls_layout *layout = layout_of(player, order.type);
    ls_predictor *predictor = duel_predictor(player);
    ls_value_pack(ls_schema_find(player->who->sim->schema, layout->name), order.data, packed);
    if (predictor)
        predictor->to_server(predictor, layout, packed);
    if (!ls_session_order(player->who->session, layout, packed, NULL))
        netsim_fail(player->who->sim, "an order was refused");
}

static void check_converged(netsim *sim, const duel_player *player) {
    ls_world *truth = ls_room_world(sim->room);
    ls_predictor *predictor = duel_predictor(player);
    if (player->seen_count != ls_world_count(truth, NULL) ||
        predictor->stats.tick != ls_world_tick(truth))
        netsim_fail(sim, "client %u has %u entities, and the server %u", player->who->author,
                    player->seen_count, ls_world_count(truth, NULL));
    for (uint32_t i = 0; i < player->seen_count; i++) {
        Spot own, real;
        if (!duel_read(player, player->seen[i], LS_TYPE(Spot), &own) ||
            !LS_WORLD_GET(truth, predictor->server_entity(predictor, player->seen[i]), Spot,
                          &real) ||
            own.at.x != real.at.x || own.at.y != real.at.y)
            netsim_fail(sim, "client %u has an entity that is not the server's",
                        player->who->author);
    }
    const uint32_t *stages = player->stages;
    if (stages[LS_NOTICE_IS_PREDICTED] !=
        stages[LS_NOTICE_IS_CONFIRMED] + stages[LS_NOTICE_IS_CANCELLED])
        netsim_fail(sim, "client %u has a notice that never settled", player->who->author);
    if (ls_session_get_stats(player->who->session).desyncs > player->who->corruptions ||
        player->who->status->error.status != LS_OK)
        netsim_fail(sim, "client %u desynced or failed: %s", player->who->author,
                    player->who->status->error.message);
}

const char *duel_finish(netsim *sim) {
    ls_room_end(sim->room, "test", sim->net.now_ns);
    netsim_run(sim, 5000);
    for (uint32_t i = 0; i < sim->client_count; i++)
        if (sim->clients[i].plan.predict)
            check_converged(sim, sim->clients[i].plan.user);
    return sim->failure;
}

void duel_destroy(netsim *sim) {
    for (uint32_t i = 0; i < sim->client_count; i++)
        ls_free(sim->clients[i].plan.user);
    netsim_destroy(sim);
}
