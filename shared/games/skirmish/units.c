// What heroes and minions share: a body, a gun and health.
#include "skirmish.h"

#define RESPAWN_WAIT LS_FIXED(5)
#define HEAL_WAIT LS_FIXED(4)

ls_entity skirmish_spawn_unit(ls_context *cx, uint8_t team, uint8_t kind, ls_vec2 at) {
    ls_entity unit =
        LS_SPAWN(cx, LS_VALUE(Position, .at = at), LS_VALUE(Visibility, team_bit(team)),
                 LS_VALUE(Route, .goal = at), LS_DEFAULTS(Target), LS_DEFAULTS(Intent),
                 LS_DEFAULTS(Gun), LS_DEFAULTS(Unit), LS_DEFAULTS(Health), LS_DEFAULTS(ls_collider),
                 LS_DEFAULTS(ls_body), LS_DEFAULTS(Past));
    skirmish_equip(cx, unit, team, kind);
    return unit;
}

void skirmish_equip(ls_context *cx, ls_entity unit, uint8_t team, uint8_t kind) {
    const Stats *stats = stats_of(cx, kind);
    ls_set(cx, unit, LS_VALUE(Unit, team, kind, stats->radius, stats->sight));
    ls_set(cx, unit, LS_VALUE(Health, .hp = stats->health, .full = stats->health));
    ls_set(
        cx, unit,
        LS_VALUE(ls_collider, .shape = ls_circle(stats->radius), .layer = (uint8_t)(UNITS + team)));
    ls_set(cx, unit, LS_VALUE(ls_body, .mass = stats->mass, .drag = LS_FIXED(0.25)));
}

static void announce_kill(ls_context *cx, ls_entity by, const Hero *victim) {
    Hero killer = {.name = "A minion"};
    LS_GET(cx, by, Hero, &killer);
    Kill kill;
    LS_SET_TEXT(kill.killer, killer.name);
    LS_SET_TEXT(kill.victim, victim->name);
    ls_notify(cx, LS_VALUE_AT(Kill, &kill));
}

// Damage arrives in serial order, so the same shooter gets the kill on any number of threads.
LS_SYSTEM(take_damage, (receive, Damage, hits), (write, Health, health), (read, Unit, unit),
          (read, Position, position), (read, Visibility, visibility), (maybe, Hero, hero),
          (lookup, Hero), (write_singleton, Score, score), (send, Blast), (send, Kill)) {
    const Damage *last = hits.items;
    for (uint32_t i = 0; i < hits.count && health->hp > 0; i++) {
        last = &hits.items[i];
        health->hp = (int16_t)ls_max32(health->hp - last->amount, 0);
    }
    health->heals_at = after(cx, HEAL_WAIT);
    if (health->hp > 0)
        return;
    ls_notify(cx, LS_VALUE(Blast, position->at, ls_fixed_mul(unit->radius, LS_FIXED(3)),
                           visibility->teams));
    if (!hero) {
        ls_destroy(cx, self);
        return;
    }
    score->kills[!unit->team]++;
    announce_kill(cx, last->by, hero);
    ls_disable(cx, self, LS_TYPE(ls_collider));
    ls_add(cx, self, LS_VALUE(Wreck, after(cx, RESPAWN_WAIT)));
}

LS_SYSTEM(heal, (write, Health, health), (with, Hero), (without, Wreck)) {
    if (cx->tick >= health->heals_at && health->hp < health->full)
        health->hp++;
}
