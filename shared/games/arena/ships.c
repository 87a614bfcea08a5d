// The players' ships. A ship is one entity from join to leave, so it keeps its score as a wreck.
#include "arena.h"

enum { SHIP_BOUNTY = 100, RELOAD_TICKS = 6, RAPID_RELOAD_TICKS = 3, SPREAD_ANGLE = 9 };
#define SPAWN_REACH LS_FIXED(36)

static Hull new_hull(ls_player player) {
    return (Hull){.hp = SHIP_HP, .full = SHIP_HP, .radius = LS_FIXED(0.9), .side = player};
}

void arena_join(ls_context *cx, ls_player player) {
    Hull hull = new_hull(player);
    LS_SPAWN(cx, LS_VALUE(Ship, .player = player, .shielded_until = cx->tick + SHIELD_TICKS),
             LS_VALUE(Position, random_place(cx, LS_NO_ENTITY, UINT64_C(2) * player, SPAWN_REACH)),
             ((ls_value){LS_TYPE(Hull), &hull}), LS_DEFAULTS(Velocity), LS_DEFAULTS(Facing),
             LS_DEFAULTS(Gun));
    // The player may leave in this very tick, and the ship must then exist to be found.
    ls_play_now(cx);
}

LS_QUERY(fleet, (read, Ship, ship));

void arena_leave(ls_context *cx, ls_player player) {
    LS_FOR_EACH_BATCH(cx, fleet, rows)
        for (uint32_t i = 0; i < rows.count; i++)
            if (rows.ship.player[i] == player)
                ls_destroy(cx, rows.entities[i]);
}

LS_SYSTEM(fly, (read, Ship, ship), (write, Position, position), (write, Velocity, velocity),
          (write, Facing, facing), (without, Wreck), (predicted)) {
    // A predicting client's best guess about another player is that they hold their course.
    if (!ls_input_known(cx, ship->player)) {
        position->at = ls_vec2_add(position->at, velocity->per_tick);
        return;
    }
    const Pad *pad = LS_INPUT_OF(cx, Pad, ship->player);
    arena_fly(&position->at, &velocity->per_tick, pad->move_x, pad->move_y);
    facing->angle = pad->aim;
}

LS_SYSTEM(fire, (read, Ship, ship), (read, Position, position), (write, Gun, gun), (without, Wreck),
          (predicted)) {
    const Pad *pad = LS_INPUT_OF(cx, Pad, ship->player);
    if (!pad->fire || cx->tick < gun->loaded_at)
        return;
    gun->loaded_at = cx->tick + (cx->tick < gun->rapid_until ? RAPID_RELOAD_TICKS : RELOAD_TICKS);
    int side_barrels = cx->tick < gun->spread_until;
    for (int barrel = -side_barrels; barrel <= side_barrels; barrel++)
        arena_shoot(cx, self, ship->player, position->at,
                    (uint8_t)(pad->aim + barrel * SPREAD_ANGLE));
}

LS_SYSTEM(damage_ships, (receive, Hit, hits), (write, Ship, ship), (write, Hull, hull),
          (read, Position, position), (send, Bounty), (send, Explosion), (send, ShotDown),
          (predicted)) {
    if (cx->tick < ship->shielded_until)
        return;
    const Hit *fatal = arena_take_hits(cx, hull, position->at, hits);
    if (!fatal)
        return;
    ship->deaths++;
    ls_remove(cx, self, LS_TYPE(Hull));
    ls_add(cx, self, LS_VALUE(Wreck, .until = cx->tick + RESPAWN_TICKS));
    if (fatal->by) {
        ls_send(cx, fatal->by, LS_VALUE(Bounty, SHIP_BOUNTY));
        ls_notify(cx, LS_VALUE(ShotDown, .killer = fatal->side, .victim = ship->player));
    }
}

LS_SYSTEM(collect_bounties, (receive, Bounty, bounties), (write, Ship, ship),
          (write_singleton, Tally, tally)) {
    for (uint32_t i = 0; i < bounties.count; i++)
        ship->score += bounties.items[i].points;
    ship->kills += bounties.count;
    tally->kills += bounties.count;
}

LS_SYSTEM(respawn, (read, Wreck, wreck), (write, Ship, ship), (write_singleton, Tally, tally)) {
    if (cx->tick < wreck->until)
        return;
    Hull hull = new_hull(ship->player);
    ls_remove(cx, self, LS_TYPE(Wreck));
    ls_add(cx, self, (ls_value){LS_TYPE(Hull), &hull});
    ls_set(cx, self, LS_VALUE(Position, random_place(cx, self, 0, SPAWN_REACH)));
    ls_set(cx, self, LS_DEFAULTS(Velocity));
    ls_set(cx, self, LS_DEFAULTS(Gun));
    ship->shielded_until = cx->tick + SHIELD_TICKS;
    tally->respawns++;
}
