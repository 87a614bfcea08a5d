// The workload that the whole tick is measured on.
#include "crowd.h"

LS_SINGLETON_WITH(Field, LS_HIDDEN, (i32, size));
// The pushes are unsigned so that their sums wrap.
LS_STRUCT(Felt, (u32, push_x), (u32, push_y), (i32, nearest, LS_DEFAULT(SIGHT_SQUARED)));

LS_INDEX(Near, (place, Position, x, y), (carry, Side, team), (cell, SIGHT), (coarse, COARSE_BITS),
         (sort_rows, TICKS_A_SORT));

LS_SWEEP(feel, Near, Felt, SIGHT) {
    int32_t weight = ls_max32(PUSH_SQUARED - offset.distance_squared, 0) >> 2;
    result->push_x += (uint32_t)(offset.x * weight);
    result->push_y += (uint32_t)(offset.y * weight);
    int32_t enemy = self->team != other->team ? offset.distance_squared : SIGHT_SQUARED;
    result->nearest = ls_min32(result->nearest, enemy);
}

LS_SIMD_SYSTEM(act, (swept, Felt, felt), (write, Position, at), (write, Walk, walk),
               (write, Fight, fight), (write, Unit, unit), (read_singleton, Field, field)) {
    int32_t size = field->size;
    int32_t tx = (walk->goal_x - at->x) >> COARSE_BITS, ty = (walk->goal_y - at->y) >> COARSE_BITS;
    int32_t length = ls_max32(1, (int32_t)ls_isqrt32((uint32_t)(tx * tx + ty * ty)));
    if (length < ARRIVED) {
        walk->goal_x = crowd_goal(at->x, crowd_roll(walk->rng), size);
        walk->rng = crowd_roll(crowd_roll(walk->rng));
        walk->goal_y = crowd_goal(at->y, walk->rng, size);
    }
    walk->vx += ((ls_divide32(tx * SPEED, length) - walk->vx) >> 3) + ((int32_t)felt->push_x >> 10);
    walk->vy += ((ls_divide32(ty * SPEED, length) - walk->vy) >> 3) + ((int32_t)felt->push_y >> 10);
    at->x = ls_clamp32(at->x + walk->vx, 0, size - 1);
    at->y = ls_clamp32(at->y + walk->vy, 0, size - 1);

    fight->nearest = felt->nearest;
    if (fight->cooldown-- == 0) {
        fight->cooldown = TICKS_A_HIT - 1;
        unit->hp -= 64 - (felt->nearest >> 12);
    }
    unit->hp += unit->hp <= 0 ? FULL_HP : 0;
}

LS_PREFAB(recruit, (Unit, .hp = FULL_HP), (Position), (Side), (Walk),
          (Fight, .nearest = SIGHT_SQUARED));
LS_QUERY(recruits, (write, Unit, unit), (write, Position, at), (write, Side, side),
         (write, Walk, walk), (write, Fight, fight));

// In bulk and then in place, so that no unit is held twice, as a command and as a row.
static void start(ls_context *cx) {
    const Crowd *crowd = LS_READ_SINGLETON(cx, Crowd);
    LS_WRITE_SINGLETON(cx, Field)->size = crowd_size(crowd->units);
    ls_instantiate(cx, &recruit, (uint32_t)crowd->units);
    ls_play_now(cx);
    int32_t id = 0;
    LS_FOR_EACH_BATCH(cx, recruits, rows)
        for (uint32_t row = 0; row < rows.count; row++, id++) {
            Position at;
            Walk walk;
            crowd_start(crowd, id, &at, &walk);
            Position_store(&rows.at, row, &at);
            Walk_store(&rows.walk, row, &walk);
            rows.unit.id[row] = id;
            rows.side.team[row] = id % 2;
            rows.fight.cooldown[row] = id % TICKS_A_HIT;
        }
}

LS_GAME(.name = "crowd", .rules_version = 1, .start = start, LS_TYPES(Crowd),
        LS_SYSTEMS(Near, feel, act));
