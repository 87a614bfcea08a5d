// Who plays each hero. A player who joins takes one over from the AI, which gets it back while
// their link is lost, and when they leave.
#include "skirmish.h"

static Hero unseated(uint8_t team, uint8_t kind, ls_vec2 home) {
    static const char *const names[TEAMS][HEROES_PER_TEAM] = {
        {"Blue soldier", "Blue scout", "Blue heavy"}, {"Red soldier", "Red scout", "Red heavy"}};
    Hero hero = {.player = LS_NO_PLAYER, .home = home};
    LS_SET_TEXT(hero.name, names[team % TEAMS][kind % HEROES_PER_TEAM]);
    return hero;
}

void skirmish_spawn_hero(ls_context *cx, const Spawn *spawn, uint8_t kind) {
    const Hero hero = unseated(spawn->team, kind, spawn->at);
    ls_entity unit = skirmish_spawn_unit(cx, spawn->team, kind, spawn->at);
    ls_add(cx, unit, LS_VALUE_AT(Hero, &hero));
    ls_add(cx, unit, LS_DEFAULTS(Bot));
    ls_add(cx, unit, LS_DEFAULTS(Launcher));
    ls_add(cx, unit, LS_DEFAULTS(Dash));
    ls_add(cx, unit, LS_DEFAULTS(Kick));
}

typedef struct found_hero {
    ls_entity entity;
    Hero hero;
    Unit unit;
} found_hero;

LS_QUERY(heroes, (with, Hero));

// Of the heroes whose player this is, the best match for a team, and then for a kind.
static found_hero find_hero(ls_context *cx, ls_player player, uint8_t team, uint8_t kind) {
    found_hero best = {LS_NO_ENTITY}, next;
    int best_fit = -1;
    LS_FOR_EACH(cx, heroes, entity) {
        next.entity = entity;
        if (!LS_GET(cx, entity, Hero, &next.hero) || !LS_GET(cx, entity, Unit, &next.unit))
            continue;
        int fit = 2 * (next.unit.team == team) + (next.unit.kind == kind);
        if (next.hero.player == player && fit > best_fit)
            best = next, best_fit = fit;
    }
    return best;
}

static found_hero hero_of(ls_context *cx, ls_player player) { return find_hero(cx, player, 0, 0); }

// There are as many heroes as seats, so a player whose team is full gets one of the other team.
void skirmish_join(ls_context *cx, ls_player player) {
    const ls_seat *seat = ls_seat_of(cx, player);
    const uint8_t kind = LS_JOIN_VALUE(cx, Loadout)->hero;
    found_hero found = find_hero(cx, LS_NO_PLAYER, seat->team, kind);
    if (!found.entity)
        return;
    ls_set_team(cx, player, found.unit.team);
    found.hero.player = player;
    if (seat->name[0])
        LS_SET_TEXT(found.hero.name, seat->name);
    LS_PUT(cx, found.entity, Hero, &found.hero);
    ls_disable(cx, found.entity, LS_TYPE(Bot));
    if (kind == found.unit.kind)
        return;
    // Joining again must not heal.
    Health health = {0};
    LS_GET(cx, found.entity, Health, &health);
    const int16_t full = stats_of(cx, kind)->health;
    health.hp = (int16_t)ls_divide32(health.hp * full + health.full - 1, health.full);
    health.full = full;
    skirmish_equip(cx, found.entity, found.unit.team, kind);
    ls_set(cx, found.entity, LS_VALUE_AT(Health, &health));
    // The player may leave in this very tick, and that hook reads the kind.
    ls_play_now(cx);
}

void skirmish_leave(ls_context *cx, ls_player player) {
    const found_hero found = hero_of(cx, player);
    const Hero hero = unseated(found.unit.team, found.unit.kind, found.hero.home);
    LS_PUT(cx, found.entity, Hero, &hero);
    ls_enable(cx, found.entity, LS_TYPE(Bot));
}

void skirmish_link(ls_context *cx, ls_player player, bool connected) {
    (connected ? ls_disable : ls_enable)(cx, hero_of(cx, player).entity, LS_TYPE(Bot));
}

// A hero goes home when its wait is over, and all of them do for a kickoff.
LS_SYSTEM(respawn, (read, Hero, hero), (read, Unit, unit), (write, Position, position),
          (maybe, Wreck, wreck), (read_singleton, Clock, clock), (group, LS_INITIALIZATION),
          (predicted)) {
    if (cx->tick != clock->kickoff_at && !(wreck && cx->tick >= wreck->until))
        return;
    position->at = hero->home;
    position->jumps++;
    skirmish_equip(cx, self, unit->team, unit->kind);
    ls_set(cx, self, LS_VALUE(Route, .goal = hero->home));
    ls_enable(cx, self, LS_TYPE(ls_collider));
    ls_remove(cx, self, LS_TYPE(Wreck));
}
