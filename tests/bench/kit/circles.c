// Each circle accelerates in a direction of its own, which changes every 64 ticks.
#include "circles.h"

#include "base/error.h"
#include <lockstep/kit.h>
#include <math.h>

#define RADIUS LS_FIXED(0.5)

LS_SETTINGS(Pace, (i32, steps));
LS_COMPONENT(Position, (vec2, at));

static const uint8_t FLOOR[CIRCLES_SIDE * CIRCLES_SIDE];

static ls_scene walls(void) {
    return (ls_scene){.map = LS_TILEMAP(FLOOR, sizeof FLOOR, CIRCLES_SIDE, LS_FIXED_ONE)};
}

static void start(ls_context *cx) {
    const ls_fixed spacing = CIRCLES_SIDE * LS_FIXED_ONE / 100;
    for (int32_t i = 0; i < CIRCLES; i++)
        LS_SPAWN(cx, LS_VALUE(Position, {i % 100 * spacing + RADIUS, i / 100 * spacing + RADIUS}),
                 LS_VALUE(ls_collider, .shape = ls_circle(RADIUS)),
                 LS_VALUE(ls_body, .mass = LS_FIXED_ONE, .friction = LS_FIXED(0.1),
                          .drag = LS_FIXED(0.05) / LS_READ_SINGLETON(cx, Pace)->steps));
}

LS_SYSTEM(steer, (write, ls_body, body), (read_singleton, Pace, pace), (group, LS_FIXED_STEP)) {
    const uint32_t index = ls_entity_index(self);
    const uint64_t bits = ls_mix64((uint64_t)index << 32 | (cx->tick + index) / 64);
    const ls_vec2 push = ls_vec2_from_angle((ls_fixed)(bits & 0xffff));
    const int32_t divisor = 128 * pace->steps * pace->steps;
    body->velocity = ls_vec2_add(body->velocity, ls_vec2_of(push.x / divisor, push.y / divisor));
}

LS_PHYSICS(physics, Position, at, RADIUS, walls(), (group, LS_FIXED_STEP));
LS_QUERY(places, (read, Position, position));

static const ls_game PLAIN = {LS_GAME_HEADER, .name = "circles", .start = start,
                              LS_SYSTEMS(steer, LS_PHYSICS_SYSTEMS(physics))};

ls_world *circles_world(const ls_executor *executor, uint32_t fixed_steps) {
    static ls_game games[LS_MAX_FIXED_STEPS + 1];
    games[fixed_steps] = PLAIN, games[fixed_steps].fixed_steps = fixed_steps;
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = executor;
    ls_world_options options = ls_world_defaults();
    options.tuning = &tuning, options.settings = LS_VALUE(Pace, (int32_t)fixed_steps);
    ls_world *world = ls_world_create(&games[fixed_steps], &options, NULL);
    LS_ASSERT(world);
    return world;
}

void circles_overlap(ls_world *world, double *mean, double *deepest) {
    static ls_vec2 at[CIRCLES];
    uint32_t batch_count, count = 0, pairs = 0;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &places, NULL), &batch_count);
    for (uint32_t i = 0; i < batch_count; i++) {
        const places_rows rows = places_rows_of(&batches[i]);
        for (uint32_t row = 0; row < rows.count; row++)
            at[count++] = ls_vec2_of(rows.position.at.x[row], rows.position.at.y[row]);
    }
    LS_ASSERT(count == CIRCLES);
    *mean = *deepest = 0;
    for (uint32_t i = 0; i < count; i++) {
        LS_ASSERT(ls_min32(at[i].x, at[i].y) >= RADIUS);
        LS_ASSERT(ls_max32(at[i].x, at[i].y) <= CIRCLES_SIDE * LS_FIXED_ONE - RADIUS);
        for (uint32_t j = 0; j < i; j++)
            if (ls_vec2_distance_squared(at[i], at[j]) < ls_fixed_squared(2 * RADIUS)) {
                const double depth = 1 - ls_fixed_to_double(ls_vec2_distance(at[i], at[j]));
                pairs++, *mean += depth, *deepest = fmax(*deepest, depth);
            }
    }
    LS_ASSERT(pairs > CIRCLES / 10);
    *mean /= pairs;
}
