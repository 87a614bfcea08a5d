// A tug of war between two teams, for backend.c. It shows what a game gets from a backend: a team
// and a loadout with each join. It also hands an absent player to an AI, and removes a player.
#include <lockstep/game.h>

enum { SEATS = 4 };

LS_SETTINGS(Rules, (i32, rope, LS_RANGE(1, 1000000), LS_DEFAULT(3000)), (bool, may_forfeit));
LS_STRUCT(Loadout, (u8, strength, LS_RANGE(1, 5)), (text(15), boots));
LS_INPUT(Grip, (bool, pull));
LS_ORDER(Forfeit);

// Other players see the boots, but not the strength.
LS_COMPONENT(Puller, (u8, player, LS_OWNER), (u8, strength, LS_OWNER_ONLY), (text(15), boots));
LS_SINGLETON(Field, (i32, knot), (array(u32, SEATS), returns));
LS_RESULT(Outcome, (i8, winning_team), (array(u32, SEATS), returns));

static void join(ls_context *cx, ls_player player) {
    const Loadout *loadout = LS_JOIN_VALUE(cx, Loadout);
    Puller puller = {.player = player, .strength = loadout->strength};
    memcpy(puller.boots, loadout->boots, sizeof puller.boots);
    LS_SPAWN(cx, LS_VALUE_AT(Puller, &puller));
    LS_WRITE_SINGLETON(cx, Field)->returns[player] = 0;
}

LS_QUERY(pullers, (read, Puller, puller));

static void leave(ls_context *cx, ls_player player) {
    LS_FOR_EACH_BATCH(cx, pullers, rows)
        for (uint32_t i = 0; i < rows.count; i++)
            if (rows.puller.player[i] == player)
                ls_destroy(cx, rows.entities[i]);
}

static void count_returns(ls_context *cx, ls_player player, bool connected) {
    LS_WRITE_SINGLETON(cx, Field)->returns[player] += connected;
}

LS_SYSTEM(pull, (read, Puller, puller), (write_singleton, Field, field), (sequential)) {
    // The AI is a simple one: it pulls on every other tick.
    bool pulls = ls_link_lost(cx, puller->player) ? cx->tick % 2 == 0
                                                  : LS_INPUT_OF(cx, Grip, puller->player)->pull;
    if (pulls)
        field->knot += ls_seat_of(cx, puller->player)->team ? puller->strength : -puller->strength;
}

LS_TASK(referee, (read_singleton, Rules, rules), (read_singleton, Field, field)) {
    LS_FOR_EACH_ORDER(cx, Forfeit, forfeit, sender)
        if (rules->may_forfeit)
            ls_remove_player(cx, sender, LS_REMOVAL_BAR);
    if (field->knot >= rules->rope || field->knot <= -rules->rope)
        ls_end_match(cx);
}

static void finish(ls_context *cx, void *result) {
    const Field *field = LS_READ_SINGLETON(cx, Field);
    Outcome *outcome = result;
    outcome->winning_team = (int8_t)(field->knot ? field->knot > 0 : -1);
    memcpy(outcome->returns, field->returns, sizeof outcome->returns);
}

LS_GAME(.name = "tug", .rules_version = 1, .max_players = SEATS, .join = join, .leave = leave,
        .finish = finish, LS_TYPES(Grip, Forfeit, Outcome), LS_SYSTEMS(pull, referee),
        .join_type = LS_TYPE(Loadout), .teams = 2, .link = count_returns);
