// Guns, which hit at once, and rockets, which fly. Both pass through the shooter's own team. They
// write to no other entity, and send Damage and Push events instead.
#include "skirmish.h"

#define ROCKET_SPEED LS_FIXED(16)
#define ROCKET_RADIUS LS_FIXED(0.15)
#define ROCKET_LIFE LS_FIXED(1)
#define BLAST_RADIUS LS_FIXED(2.2)
// The speeds that a hit adds to a body.
#define SHOT_PUSH LS_FIXED(1)
#define BLAST_PUSH LS_FIXED(16)
enum { MAX_BLAST_HITS = 32 };

// Returns the bit of the team that was hurt, which may see what hurt it.
static uint8_t strike(ls_context *cx, ls_entity target, Damage damage, ls_vec2 push) {
    Unit unit;
    ls_send(cx, target, LS_VALUE(Push, push));
    if (!LS_GET(cx, target, Unit, &unit))
        return 0;
    ls_send(cx, target, LS_VALUE_AT(Damage, &damage));
    return team_bit(unit.team);
}

// Units are hit where the player saw them. The ball is hit where it is, since clients predict it.
static ls_hit trace_shot(ls_context *cx, uint8_t team, ls_vec2 from, ls_vec2 to, ls_fixed rewind) {
    ls_scene present = targets_of(cx, team);
    if (!rewind)
        return ls_ray_cast(&present, from, to);
    ls_scene past = {.ignores = present.ignores};
    LS_SCENE_USE_HISTORY(&past, cx, Past, rewind);
    present.ignores |= LS_LAYER(UNITS + Team_blue) | LS_LAYER(UNITS + Team_red);
    const ls_hit cover = ls_ray_cast(&present, from, to), unit = ls_ray_cast(&past, from, to);
    return unit.kind && unit.distance < cover.distance ? unit : cover;
}

LS_SYSTEM(shoot, (read, Intent, intent), (read, Unit, unit), (read, Position, position),
          (read, Visibility, visibility), (write, Gun, gun), (maybe, Hero, hero), (without, Wreck),
          (near, Colliders), (lookup, Past), (lookup, ls_collider), (lookup, Unit), (send, Damage),
          (send, Push), (send, Shot), (predicted)) {
    if (!intent->fire || cx->tick < gun->ready_at)
        return;
    const Stats *stats = stats_of(cx, unit->kind);
    gun->ready_at = after(cx, stats->gun_wait);
    // A predicting thin client has no history, and aims at units where it predicts them.
    const bool rewinds = hero && ls_has(cx, self, LS_TYPE(Past));
    const ls_vec2 end = ls_vec2_add(position->at, along(intent->aim, stats->gun_range));
    const ls_hit hit = trace_shot(cx, unit->team, position->at, end,
                                  rewinds ? LS_INPUT_OF(cx, Pad, hero->player)->rewind : 0);
    // A view has no masks, so the shooter's own team is named as well.
    Shot shot = {position->at, hit.at, unit->team, visibility->teams | team_bit(unit->team), self};
    if (hit.entity)
        shot.teams |= strike(cx, hit.entity, (Damage){self, stats->gun_damage},
                             along(intent->aim, per_tick(SHOT_PUSH)));
    ls_notify(cx, LS_VALUE_AT(Shot, &shot));
}

LS_SYSTEM(remember, (write, Past, past), (read, Position, position), (with, ls_collider)) {
    LS_REMEMBER(cx, Past, past, position->at, position->jumps);
}

LS_SYSTEM(launch_rockets, (read, Intent, intent), (read, Unit, unit), (read, Position, position),
          (write, Launcher, launcher), (without, Wreck), (predicted)) {
    if (!intent->rocket || cx->tick < launcher->ready_at)
        return;
    const Stats *stats = stats_of(cx, unit->kind);
    launcher->ready_at = after(cx, stats->rocket_wait);
    LS_SPAWN(cx, LS_VALUE(Position, .at = position->at), LS_VALUE(Visibility, team_bit(unit->team)),
             LS_VALUE(Rocket, unit->team, intent->aim, self, stats->rocket_damage,
                      after(cx, ROCKET_LIFE)));
}

// A rocket is a cast and not a body, so that no speed takes it through a target. A hit ends its
// life.
LS_SYSTEM(fly_rockets, (write, Rocket, rocket), (write, Position, position), (near, Colliders),
          (lookup, ls_collider), (predicted)) {
    const ls_scene scene = targets_of(cx, rocket->team);
    const ls_convex shape = ls_circle(ROCKET_RADIUS);
    const ls_vec2 to = ls_vec2_add(position->at, along(rocket->heading, per_tick(ROCKET_SPEED)));
    const ls_hit hit = ls_shape_cast(&scene, &shape, position->at, to);
    position->at = hit.at;
    if (hit.kind)
        rocket->until = cx->tick;
}

// Walls and glass shelter what is behind them.
LS_SYSTEM(explode_rockets, (read, Rocket, rocket), (read, Position, position),
          (read, Visibility, visibility), (near, Colliders), (lookup, ls_collider), (lookup, Unit),
          (lookup, Position), (send, Damage), (send, Push), (send, Blast), (predicted)) {
    if (cx->tick < rocket->until)
        return;
    const ls_scene targets = targets_of(cx, rocket->team), cover = level(cx, BOTH_GOALS);
    const ls_convex shape = ls_circle(BLAST_RADIUS);
    Blast blast = {position->at, BLAST_RADIUS, visibility->teams | team_bit(rocket->team)};
    ls_hit hits[MAX_BLAST_HITS];
    const uint32_t count = ls_overlap_all(&targets, &shape, blast.at, hits, MAX_BLAST_HITS);
    for (uint32_t i = 0; i < count; i++) {
        const ls_vec2 there = position_of(cx, hits[i].entity);
        if (ls_line_of_sight(&cover, blast.at, there))
            blast.teams |= strike(cx, hits[i].entity, (Damage){rocket->shooter, rocket->damage},
                                  ls_vec2_scale(direction(blast.at, there), per_tick(BLAST_PUSH)));
    }
    ls_notify(cx, LS_VALUE_AT(Blast, &blast));
    ls_destroy(cx, self);
}
