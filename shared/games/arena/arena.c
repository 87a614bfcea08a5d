// Arena: a top-down shooter. This file has the order of a tick, and how a match ends.
#include "arena.h"

LS_QUERY(scorers, (read, Ship, ship));

static Outcome leader(ls_context *cx) {
    Outcome best = {.winner = -1};
    LS_FOR_EACH_BATCH(cx, scorers, rows)
        for (uint32_t i = 0; i < rows.count; i++) {
            Outcome next = {rows.ship.player[i], rows.ship.score[i]};
            if (best.winner < 0 || next.score > best.score ||
                (next.score == best.score && next.winner < best.winner))
                best = next;
        }
    return best;
}

LS_TASK(check_score_limit, (read_singleton, Rules, rules), (lookup, Ship)) {
    if (rules->score_limit && leader(cx).score >= rules->score_limit)
        ls_end_match(cx);
}

static void finish(ls_context *cx, void *result) { *(Outcome *)result = leader(cx); }

// clang-format off
LS_GAME(.name = "arena", .rules_version = 1, .tick_rate_hz = TICKS_PER_SECOND,
        .hints = "bounds=-48,-48,48,48 view=40 grid=4 follow "
                 "colours=#38bdf8,#a3e635,#fef08a,#f8fafc,#34d399,#4f6df5,#a5f3fc,#16a34a "
                 "help=\"WASD to fly, mouse to aim, click to fire. Gems score, stars arm you.\"",
        .join = arena_join, .leave = arena_leave, .finish = finish, LS_TYPES(Pad, Outcome),
        LS_SYSTEMS(launch_drones, scatter_pickups, respawn,
                   fly, fire, Pilots, steer_drones, drift,
                   Targets, strike, collide, damage_ships, damage_drones, collect_bounties,
                   Loot, claim_pickups, award_pickups, use_pickups,
                   expire, check_score_limit));
// clang-format on
