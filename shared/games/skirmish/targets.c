// How the AI shoots, for bots and minions alike. It needs a moment to react, and its aim wavers.
#include "skirmish.h"

typedef struct shooter {
    ls_context *cx;
    ls_scene cover;
    ls_vec2 at;
    uint8_t team;
} shooter;

static bool can_be_shot(const Colliders_hit *other, const void *argument) {
    const shooter *from = argument;
    Unit unit;
    Visibility visibility;
    return LS_GET(from->cx, other->entity, Unit, &unit) && unit.team != from->team &&
           LS_GET(from->cx, other->entity, Visibility, &visibility) &&
           visibility.teams & team_bit(from->team) &&
           ls_line_of_sight(&from->cover, from->at, ls_vec2_of(other->x, other->y));
}

LS_SYSTEM(fight, (write, Target, target), (write, Intent, intent), (read, Unit, unit),
          (read, Position, position), (any, Bot), (any, Minion), (without, Wreck),
          (read_singleton, Rules, rules), (near, Colliders), (lookup, Unit), (lookup, Visibility)) {
    const shooter from = {cx, level(cx, BOTH_GOALS), position->at, unit->team};
    const Colliders_hit enemy = LS_NEAREST(cx, Colliders, from.at.x, from.at.y,
                                           stats_of(cx, unit->kind)->gun_range, can_be_shot, &from);
    const int32_t clumsiness = 11 - rules->bot_skill;
    if (enemy.entity != target->enemy)
        *target = (Target){enemy.entity, after(cx, clumsiness * LS_FIXED(0.07))};
    intent->fire = enemy.entity && cx->tick >= target->reacts_at;
    intent->rocket = intent->fire && ls_has(cx, enemy.entity, LS_TYPE(Hero)) &&
                     ls_random_below(cx, self, 0, TICKS_PER_SECOND) == 0;
    if (enemy.entity) {
        const ls_fixed phase = (ls_fixed)((cx->tick + 7ULL * ls_entity_index(self)) % 23);
        const ls_fixed waver =
            ls_fixed_mul(ls_sin(phase * LS_FIXED(1.0 / 23)), clumsiness * LS_DEGREES(1.5));
        const ls_vec2 toward = ls_vec2_sub(ls_vec2_of(enemy.x, enemy.y), from.at);
        intent->aim = (uint16_t)(ls_vec2_angle(toward) + waver);
    } else if (intent->move.x || intent->move.y) {
        intent->aim = (uint16_t)ls_vec2_angle(intent->move);
    }
}
