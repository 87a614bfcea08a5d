// The macros that a client or an embedder uses, for scripts/check_headers.py to compile without GNU
// extensions, as C and as C++.
#include <lockstep/client.h>
#include <lockstep/local.h>
#include <lockstep/world.h>

LS_STRUCT(Slot, (u8, kind), (bool, full), (f64, weight));
LS_COMPONENT(Ship, (u8, player, LS_OWNER), (vec2, at, LS_HINT("position")), (nested(Slot), hold),
             (array(i16, 3), ammo, LS_OWNER_ONLY), (list(entity, 4), escorts), (text(16), name));
LS_TAG(Docked);
LS_SINGLETON(Score, (u64, total, LS_SUM), (f32, pace, LS_SERVER_ONLY));
LS_SETTINGS(Rules, (fixed, speed, LS_RANGE(0, LS_FIXED(9)), LS_DEFAULT(LS_FIXED(1.5))));
LS_INPUT(Pad, (i8, move_x), (i32, aim));
LS_ORDER(Buy, (u32, item));
LS_ORDER(Pass);
LS_NOTICE(Boom, (i64, size));
LS_EVENT(Hit, (u16, damage));
LS_RESULT(Outcome, (u8, winner));

bool use_client(ls_client *client, ls_entity entity, ls_value notice) {
    Ship ship;
    Score score;
    Outcome outcome;
    Pad pad;
    ls_client_options options = ls_client_defaults();
    options.simulator = LS_SIMULATE;
    return options.simulator && LS_CLIENT_GET(client, entity, Ship, &ship) &&
           LS_CLIENT_SINGLETON(client, Score, &score) &&
           LS_CLIENT_RESULT(client, Outcome, &outcome) &&
           LS_CLIENT_PENDING_INPUT(client, 0, Pad, &pad) &&
           LS_CLIENT_VALUE_AS(client, notice, Boom) &&
           ls_client_hold(client, LS_VALUE(Pad, 1, 2), NULL);
}

bool use_world(ls_world *world, ls_entity entity) {
    Ship ship;
    Outcome outcome;
    if (!LS_WORLD_GET(world, entity, Ship, &ship))
        return false;
    LS_APPEND(ship.escorts, entity);
    LS_REMOVE_AT(ship.escorts, 0);
    LS_SET_TEXT(ship.name, "Argo");
    ls_value values[] = {LS_VALUE_AT(Ship, &ship), LS_DEFAULTS(Docked)};
    return ls_world_spawn(world, values, 2, NULL) && LS_VALUE_AS(values[0], Ship) &&
           LS_WORLD_SINGLETON(world, Score) && LS_WORLD_RESULT(world, Outcome, &outcome, NULL);
}
