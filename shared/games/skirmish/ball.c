// The ball, which everyone always sees, and the goals.
#include "skirmish.h"

#define KICK_WAIT LS_FIXED(0.4)
#define KICKOFF_WAIT LS_FIXED(2.5)

ls_entity skirmish_spawn_ball(ls_context *cx, ls_vec2 at) {
    return LS_SPAWN(
        cx, LS_VALUE(Ball, BALL_RADIUS), LS_VALUE(Position, .at = at),
        LS_VALUE(ls_collider, ls_circle(BALL_RADIUS), BALL, .ignores = BOTH_GOALS),
        LS_VALUE(ls_body, .mass = LS_FIXED(0.5), .bounce = LS_FIXED(0.7), .drag = LS_FIXED(0.038)));
}

// A kick replaces the ball's velocity, so the ball goes exactly where the hero aims.
LS_SYSTEM(kick, (read, Intent, intent), (read, Unit, unit), (read, Position, position),
          (write, Kick, timer), (without, Wreck), (read_singleton, Pitch, pitch),
          (lookup, Position), (lookup, ls_body), (send, Push), (predicted)) {
    if (!intent->kick || cx->tick < timer->ready_at ||
        ls_vec2_distance(position->at, position_of(cx, pitch->ball)) >
            ls_fixed_add(unit->radius, BALL_RADIUS + KICK_REACH))
        return;
    timer->ready_at = after(cx, KICK_WAIT);
    ls_vec2 wanted = along(intent->aim, per_tick(stats_of(cx, unit->kind)->kick_speed));
    ls_send(cx, pitch->ball, LS_VALUE(Push, ls_vec2_sub(wanted, velocity_of(cx, pitch->ball))));
}

LS_SYSTEM(score_goals, (with, Ball), (read, Position, position), (write_singleton, Score, score),
          (write_singleton, Clock, clock), (send, Goal)) {
    const ls_scene scene = level(cx, 0);
    const uint32_t layers = tile_under(&scene, position->at).layers;
    if (!(layers & BOTH_GOALS) || cx->tick < clock->kickoff_at)
        return;
    const uint8_t team = layers & LS_LAYER(GOALS + Team_red) ? Team_blue : Team_red;
    score->goals[team]++;
    clock->kickoff_at = after(cx, KICKOFF_WAIT);
    ls_notify(cx, LS_VALUE(Goal, position->at, team));
}

LS_SYSTEM(return_ball, (with, Ball), (write, Position, position), (write, ls_body, body),
          (read_singleton, Pitch, pitch), (read_singleton, Clock, clock),
          (group, LS_INITIALIZATION), (predicted)) {
    if (cx->tick != clock->kickoff_at)
        return;
    position->at = pitch->centre;
    position->jumps++;
    body->velocity = ls_vec2_of(0, 0);
}
