// Armies: two teams of up to half a million units. This file has the order of a tick, and how a
// match ends.
#include "armies.h"

static void join(ls_context *cx, ls_player player) { ls_set_team(cx, player, player % TEAMS); }

LS_TASK(check_victory, (read_singleton, Strength, strength)) {
    if (!strength->units[0] || !strength->units[1])
        ls_end_match(cx);
}

static void finish(ls_context *cx, void *result) {
    const uint32_t *units = LS_READ_SINGLETON(cx, Strength)->units;
    Victory victory = {-1, {units[0], units[1]}};
    if (units[0] != units[1])
        victory.team = units[0] > units[1] ? 0 : 1;
    *(Victory *)result = victory;
}

// clang-format off
LS_GAME(.name = "armies", .rules_version = 1, .tick_rate_hz = 30,
        .hints = "help=\"Drag to select, right-click to move, F to attack, R to rally.\"",
        .start = armies_deploy, .join = join, .finish = finish,
        LS_TYPES(Muster, Move, Attack, Rally, Victory, Sword, Bow, Lance, Burning, Inspired),
        LS_SYSTEMS(Crowd, jostle, take_orders, obey,
                   fight, apply_effects, suffer,
                   navigate, accelerate, march,
                   take_census, look_around, reveal,
                   review_routes, find_paths, check_victory));
// clang-format on
