// How the AI plays a hero. The teammate who is nearest to the ball goes for it, the one who is
// nearest to their own goal keeps it, and the third runs ahead.
#include "skirmish.h"

enum { PLAN_TICKS = 5 };
#define SWERVE LS_DEGREES(14)

// For each team, the next corner on the ball's way to the other team's goal.
LS_SINGLETON_WITH(Attacks, LS_HIDDEN, (array(vec2, TEAMS), kick_to));

LS_TASK(plan_attacks, (write_singleton, Attacks, attacks), (read_singleton, Pitch, pitch),
        (lookup, Position)) {
    if (cx->tick % PLAN_TICKS != 1)
        return;
    const ls_scene scene = level(cx, BOTH_GOALS);
    for (int team = 0; team < TEAMS; team++) {
        const ls_path_request request = {position_of(cx, pitch->ball), pitch->goals[!team],
                                         .radius = BALL_RADIUS};
        ls_vec2 corners[2] = {request.to, request.to};
        const uint32_t count = skirmish_find_way(cx, &scene, &request, corners, 2);
        // A corner that is very near says little about the direction.
        const bool skips = count == 2 && ls_vec2_distance(request.from, corners[0]) < LS_FIXED(1);
        attacks->kick_to[team] = corners[skips];
    }
}

typedef enum role { STRIKER, KEEPER, WINGER } role;

LS_QUERY(standing, (read, Unit, unit), (read, Position, position), (with, Hero), (without, Wreck));

// The standing hero of a team that is nearest to a place, apart from one.
static ls_entity nearest(ls_context *cx, uint8_t team, ls_vec2 to, ls_entity except) {
    ls_entity best = LS_NO_ENTITY;
    uint64_t least = UINT64_MAX;
    LS_FOR_EACH_BATCH(cx, standing, rows)
        for (uint32_t i = 0; i < rows.count; i++) {
            const ls_vec2 at = {rows.position.at.x[i], rows.position.at.y[i]};
            const uint64_t squared = ls_vec2_distance_squared(at, to);
            if (rows.unit.team[i] == team && rows.entities[i] != except && squared < least)
                best = rows.entities[i], least = squared;
        }
    return best;
}

static role role_of(ls_context *cx, ls_entity hero, uint8_t team, ls_vec2 ball, ls_vec2 own_goal) {
    const ls_entity striker = nearest(cx, team, ball, LS_NO_ENTITY);
    if (hero == striker)
        return STRIKER;
    return hero == nearest(cx, team, own_goal, striker) ? KEEPER : WINGER;
}

static ls_vec2 offset(ls_vec2 from, ls_vec2 forward, ls_fixed ahead, ls_fixed aside) {
    return ls_vec2_add(from, ls_vec2_rotate(ls_vec2_of(ahead, aside), ls_vec2_angle(forward)));
}

// The direction of a kick: forward, or else the nearest to it that no enemy blocks.
static ls_fixed open_angle(ls_context *cx, uint8_t team, ls_vec2 ball, ls_vec2 forward) {
    ls_scene scene = targets_of(cx, team);
    scene.ignores |= LS_LAYER(BALL);
    const ls_convex shape = ls_circle(BALL_RADIUS);
    const ls_fixed straight = ls_vec2_angle(forward);
    const ls_fixed turn = ls_random_below(cx, LS_NO_ENTITY, team, 2) ? SWERVE : -SWERVE;
    static const int8_t turns[] = {0, 1, -1, 2, -2, 3, -3};
    for (size_t i = 0; i < sizeof turns; i++) {
        const ls_fixed angle = straight + turns[i] * turn;
        const ls_vec2 to = ls_vec2_add(ball, along((uint16_t)angle, LS_FIXED(6)));
        const ls_hit hit = ls_shape_cast(&scene, &shape, ball, to);
        // The path has allowed for the walls that lie straight ahead.
        if (i ? !hit.kind : !hit.entity)
            return angle;
    }
    return straight;
}

LS_SYSTEM(play_ball, (with, Bot), (write, Route, route), (write, Intent, intent),
          (read, Unit, unit), (read, Position, position), (without, Wreck),
          (read_singleton, Pitch, pitch), (read_singleton, Attacks, attacks),
          (read_singleton, Rules, rules), (lookup, Unit), (lookup, Position), (lookup, ls_body),
          (near, Colliders), (lookup, ls_collider)) {
    const ls_vec2 at = position->at, ball = position_of(cx, pitch->ball);
    const ls_vec2 own_goal = pitch->goals[unit->team % TEAMS];
    const ls_vec2 forward = direction(ball, attacks->kick_to[unit->team % TEAMS]);
    const ls_vec2 to_ball = direction(at, ball);
    const ls_fixed distance = ls_vec2_distance(at, ball);
    const ls_fixed side = ls_vec2_cross(to_ball, forward) > 0 ? LS_FIXED(1) : LS_FIXED(-1);
    // From in front of the ball, a kick would hit the kicker.
    const bool is_behind = ls_vec2_dot(to_ball, forward) > 0;

    const role job = role_of(cx, self, unit->team, ball, own_goal);
    if (job == STRIKER) {
        const ls_fixed lead = ls_min32(distance, LS_FIXED(4)) * 2; // In ticks.
        const ls_vec2 soon = ls_vec2_add(ball, ls_vec2_scale(velocity_of(cx, pitch->ball), lead));
        route->goal = offset(soon, forward, LS_FIXED(-0.8), is_behind ? 0 : side);
    } else if (job == KEEPER) {
        route->goal = ls_vec2_lerp(own_goal, ball, LS_FIXED(0.3));
    } else {
        route->goal = offset(ball, forward, LS_FIXED(3), 4 * side);
    }
    intent->dash = job != WINGER && ls_vec2_distance(at, route->goal) > LS_FIXED(5) &&
                   ls_random_below(cx, self, 0, 100) < rules->bot_skill;

    const ls_fixed reach = ls_fixed_add(unit->radius, BALL_RADIUS + KICK_REACH);
    // A kick from the wrong side, now and then, frees a ball that lies against a wall.
    intent->kick = distance <= reach && ls_random_below(cx, self, 1, is_behind ? 3 : 30) == 0;
    if (!intent->kick)
        return;
    const ls_fixed error = (13 - rules->bot_skill) * LS_DEGREES(2);
    const ls_fixed angle =
        is_behind ? open_angle(cx, unit->team, ball, forward) : ls_vec2_angle(to_ball);
    intent->aim = (uint16_t)(angle + ls_random_between(cx, self, 2, -error, error));
    intent->fire = intent->rocket = false;
}
