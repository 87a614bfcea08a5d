#define LS_GAME_ID herd
#include "netsim/herd.h"

enum { POSTS = 20, LIFE_TICKS = 300 };

static uint8_t seen_at(uint32_t mark, uint64_t tick) {
    return (uint8_t)(herd_sees(0, mark, tick) | herd_sees(1, mark, tick) << 1);
}

static void spawn_beast(ls_context *cx, uint32_t mark, uint32_t salt, uint64_t tick) {
    uint64_t bits = ls_mix64(tick << 32 ^ mark ^ (mark % HERD_SPY_EVERY ? 0 : salt << 20));
    Place place = {{(int32_t)((uint32_t)bits % (HERD_SIDE * LS_FIXED_ONE)),
                    (int32_t)((bits >> 32) % (HERD_SIDE * LS_FIXED_ONE))}};
    Beast beast = {mark, seen_at(mark, tick)};
    Fleece fleece = {{(uint16_t)mark, [79] = (uint16_t)tick}};
    if (mark % 7 == 0 && mark < 70)
        LS_SPAWN(cx, LS_VALUE_AT(Beast, &beast));
    else if (mark % 5 == 1)
        LS_SPAWN(cx, LS_VALUE_AT(Beast, &beast), LS_VALUE_AT(Place, &place),
                 LS_VALUE_AT(Fleece, &fleece));
    else
        LS_SPAWN(cx, LS_VALUE_AT(Beast, &beast), LS_VALUE_AT(Place, &place));
}

static void start(ls_context *cx) {
    const Pasture *pasture = LS_READ_SINGLETON(cx, Pasture);
    for (uint32_t mark = 0; mark < pasture->beasts; mark++)
        spawn_beast(cx, mark, pasture->salt, 0);
    for (int post = 0; post < POSTS; post++)
        LS_SPAWN(cx, LS_VALUE(Post, (int16_t)(post * 100), (float)(post * 7 % POSTS * 100)));
}

static void join(ls_context *cx, ls_player player) {
    ls_set_team(cx, player, player % HERD_TEAMS);
    LS_SPAWN(cx, LS_VALUE(Herder, player, player + 1u),
             LS_VALUE(Place, .at = {LS_FIXED(100), player * LS_FIXED(10)}));
}

LS_SYSTEM(follow, (read, Herder, herder), (write, Place, place), (predicted)) {
    place->at.x += LS_INPUT_OF(cx, Whistle, herder->player)->move * 4099;
}

static bool is_moving(ls_context *cx) { return LS_READ_SINGLETON(cx, Pasture)->moving; }

LS_SYSTEM(graze, (read, Beast, beast), (write, Place, place), (read_singleton, Pasture, pasture)) {
    if (!is_moving(cx))
        return;
    uint64_t key = beast->mark % HERD_SPY_EVERY ? 0 : pasture->salt;
    place->at.x += ls_random_between(cx, self, key, -LS_FIXED_ONE, LS_FIXED_ONE);
    place->at.y += ((int32_t)(beast->mark % 9) - 4) * 3000;
}

LS_SYSTEM(age, (write, Beast, beast), (read_singleton, Pasture, pasture)) {
    if (!is_moving(cx))
        return;
    beast->seen = seen_at(beast->mark, cx->tick);
    if ((cx->tick + beast->mark * 13) % LIFE_TICKS == 0) {
        ls_destroy(cx, self);
        spawn_beast(cx, beast->mark, pasture->salt, cx->tick);
    }
}

LS_SYSTEM(shear, (read, Beast, beast), (with, Fleece), (read_singleton, Pasture, pasture)) {
    if (pasture->moving && (cx->tick + beast->mark) % 100 == 0)
        ls_disable(cx, self, LS_TYPE(Fleece));
}

LS_GAME(.name = "herd", .rules_version = 1, .max_players = 8, .hints = "max_area=400",
        .start = start, .join = join, LS_TYPES(Whistle, Post),
        LS_SYSTEMS(follow, graze, age, shear));
