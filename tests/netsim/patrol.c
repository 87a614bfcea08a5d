#define LS_GAME_ID patrol
#include "netsim/patrol.h"

static void start(ls_context *cx) {
    for (uint32_t mark = 0; mark < LS_READ_SINGLETON(cx, Settings)->drones; mark++) {
        uint8_t seen = (uint8_t)(patrol_sees(0, mark, 0) | patrol_sees(1, mark, 0) << 1);
        LS_SPAWN(cx, LS_VALUE(Drone, .mark = mark, .seen = seen));
    }
}

static void join(ls_context *cx, ls_player player) {
    ls_set_team(cx, player, player % PATROL_TEAMS);
    LS_SPAWN(cx, LS_VALUE(Avatar, .player = player, .secret = 1, .plan = 1));
}

static void finish(ls_context *cx, void *result) {
    ((Outcome *)result)->notes = LS_READ_SINGLETON(cx, Tally)->notes;
}

LS_SYSTEM(walk, (write, Avatar, avatar), (read_singleton, Settings, settings), (predicted)) {
    if (!ls_seat_of(cx, avatar->player)->occupied)
        ls_destroy(cx, self);
    avatar->x += LS_INPUT_OF(cx, Pad, avatar->player)->move;
    // The first seat's secret is no secret from it, so only the others' carry the salt.
    avatar->secret = 1 | (uint32_t)ls_random(cx, self, avatar->player ? settings->salt : 0);
    avatar->plan = 1 | (uint32_t)ls_random(cx, self, settings->salt + 1);
}

// A thin client lacks the seed, so it mispredicts every move, spawn and destroy of these.
LS_SYSTEM(roam, (write, Drone, drone), (read_singleton, Settings, settings), (predicted)) {
    uint64_t key = drone->mark == PATROL_SPY ? settings->salt : 0;
    drone->x += settings->speed * ls_random_between(cx, self, key, -9, 9);
    drone->y += settings->speed;
    drone->seen = (uint8_t)(patrol_sees(0, drone->mark, cx->tick) |
                            patrol_sees(1, drone->mark, cx->tick) << 1);
    if (drone->mark != PATROL_SPY && settings->speed && !ls_random_below(cx, self, 1, 150)) {
        ls_destroy(cx, self);
        LS_SPAWN(cx, LS_VALUE(Drone, .mark = drone->mark, .seen = drone->seen));
    }
}

LS_TASK(read_notes, (write_singleton, Tally, tally), (read_singleton, Settings, settings),
        (send, Echo)) {
    LS_FOR_EACH_ORDER(cx, Note, note, sender) {
        tally->notes++;
        ls_notify(
            cx, LS_VALUE(Echo, note->author, note->number, (uint8_t)(1 << sender % PATROL_TEAMS)));
    }
    if (cx->tick == settings->end_at)
        ls_end_match(cx);
    if (cx->tick == settings->fail_at)
        ls_fail_tick(cx, "the spy is at large");
}

LS_GAME(.name = "patrol", .rules_version = 1, .max_players = PATROL_PLAYERS, .start = start,
        .join = join, .finish = finish, LS_TYPES(Pad, Note, Outcome),
        LS_SYSTEMS(walk, roam, read_notes));
