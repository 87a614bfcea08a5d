// The rules. They may depend on the world and the inputs alone: keep no state in C variables.
#include "game.h"

#define SPEED LS_FIXED(0.25)

static void start(ls_context *cx) {
    const Rules *rules = LS_READ_SINGLETON(cx, Rules);
    for (uint32_t i = 0; i < rules->coins; i++) {
        Position at = random_position(cx, LS_NO_ENTITY, i);
        LS_SPAWN(cx, LS_VALUE(Position, at.x, at.y), LS_VALUE(Coin, .worth = 1));
    }
}

static void join(ls_context *cx, ls_player player) {
    Position at = random_position(cx, LS_NO_ENTITY, player);
    LS_SPAWN(cx, LS_VALUE(Position, at.x, at.y), LS_VALUE(Player, .seat = player, .score = 0));
}

LS_QUERY(all_players, (read, Player, player));

static void leave(ls_context *cx, ls_player player) {
    LS_FOR_EACH_BATCH(cx, all_players, rows) {
        for (uint32_t i = 0; i < rows.count; i++)
            if (rows.player.seat[i] == player)
                ls_destroy(cx, rows.entities[i]);
    }
}

// A system runs for each entity that has its components, which become its parameters.
// The page runs a `predicted` one too, ahead of the server, so that a key shows at once.
LS_SYSTEM(steer, (read, Player, player), (write, Position, at), (predicted)) {
    const Pad *pad = LS_INPUT_OF(cx, Pad, player->seat);
    at->x = ls_clamp32(at->x + pad->move_x * SPEED, 0, FIELD_SIZE);
    at->y = ls_clamp32(at->y + pad->move_y * SPEED, 0, FIELD_SIZE);
}

// A coin pays the nearest player in reach, and another appears somewhere else.
LS_SYSTEM(collect, (read, Coin, coin), (read, Position, at), (near, Players), (send, Reward)) {
    Players_hit taker = LS_NEAREST(cx, Players, at->x, at->y, REACH, NULL, NULL);
    if (taker.entity == LS_NO_ENTITY)
        return;
    ls_send(cx, taker.entity, LS_VALUE(Reward, .points = coin->worth));
    ls_destroy(cx, self);
    Position next = random_position(cx, self, 0);
    LS_SPAWN(cx, LS_VALUE(Position, next.x, next.y), LS_VALUE(Coin, .worth = coin->worth));
}

LS_SYSTEM(score, (write, Player, player), (receive, Reward, rewards)) {
    for (uint32_t i = 0; i < rewards.count; i++)
        player->score += rewards.items[i].points;
}

// clang-format off
LS_GAME(.name = "GAME_NAME",
        .rules_version = 1, // Raise it with every change to the rules.
        .tick_rate_hz = 30,
        .hints = "bounds=0,0,30,30 grid=5 help=\"Arrow keys or WASD. Collect the coins.\"",
        .start = start,
        .join = join,
        .leave = leave,
        LS_TYPES(Rules, Pad),
        LS_SYSTEMS(steer, Players, collect, score));
// clang-format on
