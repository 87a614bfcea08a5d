// Skirmish: a ball game with guns, three a side. This file has the order of a tick, and how a match
// ends.
#include "skirmish.h"

#include "default_data.h"

LS_PHYSICS(physics, Position, at, MAX_RADIUS, level(cx, 0), (group, LS_SIMULATION), (predicted));

static uint8_t leader(const Score *score) {
    if (score->goals[Team_blue] == score->goals[Team_red])
        return Winner_nobody;
    return score->goals[Team_blue] > score->goals[Team_red] ? Winner_blue : Winner_red;
}

// If the teams are level when the time is up, the next goal wins.
LS_TASK(keep_time, (read_singleton, Rules, rules), (read_singleton, Score, score),
        (write_singleton, Clock, clock)) {
    uint32_t played = (uint32_t)(cx->tick / TICKS_PER_SECOND);
    bool time_is_up = rules->seconds && played >= rules->seconds;
    clock->time = !rules->seconds ? played : time_is_up ? 0 : rules->seconds - played;
    uint8_t team = leader(score);
    if (team != Winner_nobody &&
        (time_is_up || (rules->goals && score->goals[team] >= rules->goals)))
        ls_end_match(cx);
}

static void finish(ls_context *cx, void *result) {
    const Score *score = LS_READ_SINGLETON(cx, Score);
    *(Outcome *)result = (Outcome){
        leader(score), {score->goals[0], score->goals[1]}, {score->kills[0], score->kills[1]}};
}

// clang-format off
LS_GAME(.name = "skirmish", .rules_version = 1, .tick_rate_hz = TICKS_PER_SECOND,
        .max_players = TEAMS * HEROES_PER_TEAM, .teams = TEAMS, .join_type = LS_TYPE(Loadout),
        .hints = "view=24 follow teams=Blue,Red help=\"WASD to run, mouse to aim, Space to kick "
                 "the ball, click to shoot, right-click for a rocket, Shift to dash.\"",
        .start = skirmish_start, .join = skirmish_join, .leave = skirmish_leave,
        .link = skirmish_link, .finish = finish, .default_data = default_data,
        LS_TYPES(Map, Units, Pad, Outcome),
        LS_SYSTEMS(respawn, return_ball, send_minions,
                   Colliders,
                   read_pads, fight, lead_minions, plan_attacks, play_ball, follow_routes,
                   shoot, launch_rockets, fly_rockets, explode_rockets, kick,
                   face, run, dash, take_pushes, LS_PHYSICS_SYSTEMS(physics),
                   take_damage, heal, score_goals, keep_time,
                   list_observers, reveal, remember));
// clang-format on
