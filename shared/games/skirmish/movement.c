// How units move. These systems only change velocities: the kit's physics then slides the bodies
// along walls and lets them push one another. Nothing here reads what a hero's player cannot see.
#include "skirmish.h"

#define DASH_SPEED LS_FIXED(27)

LS_SYSTEM(read_pads, (read, Hero, hero), (write, Intent, intent), (without, Bot), (predicted)) {
    // On a predicting client, the other heroes keep the intent that they were last seen to have.
    if (!ls_input_known(cx, hero->player))
        return;
    const Pad *pad = LS_INPUT_OF(cx, Pad, hero->player);
    ls_vec2 move = ls_vec2_normalise(ls_vec2_of(pad->move_x, pad->move_y));
    *intent = (Intent){move, pad->aim, pad->fire, pad->rocket, pad->dash, .kick = pad->kick};
}

LS_SYSTEM(face, (write, Intent, intent), (predicted)) {
    intent->facing = (uint8_t)(intent->aim >> 8);
}

// The body's drag takes away what this adds once the unit has its top speed. Ground that costs a
// path twice as much halves that speed.
LS_SYSTEM(run, (read, Intent, intent), (read, Unit, unit), (read, Position, position),
          (write, ls_body, body), (without, Wreck), (predicted)) {
    const ls_scene scene = level(cx, 0);
    ls_fixed speed = per_tick(stats_of(cx, unit->kind)->speed) /
                     ls_max32(tile_under(&scene, position->at).cost, 1);
    body->velocity =
        ls_vec2_add(body->velocity, ls_vec2_scale(intent->move, ls_fixed_mul(speed, body->drag)));
}

// A hero dashes the way that it runs, or from a stand the way that it aims.
LS_SYSTEM(dash, (read, Intent, intent), (read, Unit, unit), (write, Dash, timer),
          (write, ls_body, body), (without, Wreck), (predicted)) {
    if (!intent->dash || cx->tick < timer->ready_at)
        return;
    timer->ready_at = after(cx, stats_of(cx, unit->kind)->dash_wait);
    bool runs = intent->move.x || intent->move.y;
    body->velocity =
        along(runs ? (uint16_t)ls_vec2_angle(intent->move) : intent->aim, per_tick(DASH_SPEED));
}

LS_SYSTEM(take_pushes, (receive, Push, pushes), (write, ls_body, body), (predicted)) {
    for (uint32_t i = 0; i < pushes.count; i++)
        body->velocity = ls_vec2_add(body->velocity, pushes.items[i].velocity);
}
