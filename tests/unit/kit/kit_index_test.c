// Queries against a spatial index give what they give against a plain list of the same shapes.
#include "reference.h"
#include "unit/engine/trial.h"

enum { COUNT = 300, QUERIES = 3000, CAPACITY = 4 };

LS_COMPONENT(Position, (vec2, at));
LS_INDEX(Colliders, (place, Position, at.x, at.y), (cell, ONE), (with, ls_collider));

static ls_obstacle list[COUNT];
static uint32_t differences, hit_count;

static void compare_hits(const ls_hit *indexed, const ls_hit *listed) {
    differences +=
        indexed->kind != (listed->kind ? LS_HIT_ENTITY : LS_HIT_NONE) ||
        indexed->entity != listed->entity ||
        memcmp(&indexed->at, &listed->at, 2 * sizeof(ls_vec2) + 2 * sizeof(ls_fixed)) != 0;
    hit_count += listed->kind != LS_HIT_NONE;
}

LS_TASK(compare, (near, Colliders), (lookup, ls_collider)) {
    uint64_t seed = 2;
    for (int i = 0; i < QUERIES; i++) {
        ls_scene indexed = {.ignores = draw(&seed, 4)};
        indexed.ignored_entity = nth(draw(&seed, COUNT));
        ls_scene listed = indexed;
        listed.obstacles = list, listed.obstacle_count = COUNT;
        LS_SCENE_USE_INDEX(&indexed, cx, Colliders);
        const ls_convex shape = i % 2 ? random_shape(&seed, 3 * ONE) : ls_circle(0);
        const ls_vec2 from = random_vector(&seed, (i % 10 ? 25 : 2000) * ONE);
        const ls_vec2 to = random_vector(&seed, 25 * ONE);
        ls_hit a[CAPACITY] = {ls_shape_cast(&indexed, &shape, from, to)};
        ls_hit b[COUNT] = {ls_shape_cast(&listed, &shape, from, to)};
        compare_hits(a, b);
        const uint32_t count = ls_overlap_all(&indexed, &shape, to, a, CAPACITY);
        const uint32_t all = ls_overlap_all(&listed, &shape, to, b, COUNT);
        differences += count != (all < CAPACITY ? all : CAPACITY);
        for (uint32_t j = 0; j < count; j++)
            compare_hits(&a[j], &b[j]);
    }
}

TEST(an_index_gives_the_hits_and_ties_of_a_list) {
    ls_world *world = open_world(GAME(LS_SYSTEMS(Colliders, compare)), NULL);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < COUNT; i++) {
        list[i].at = random_vector(&seed, 20 * ONE), list[i].shape = random_shape(&seed, ONE);
        list[i].layer = (uint8_t)draw(&seed, 3);
        if (i % 5 == 4) // A tie, between rows that the loop below puts out of order.
            list[i] = list[i - 1];
        list[i].entity =
            SPAWN(world, LS_VALUE(Position, list[i].at),
                  LS_VALUE(ls_collider, .shape = list[i].shape, .layer = list[i].layer));
    }
    for (uint32_t i = 3; i < COUNT; i += 5) {
        apply(world, LS_COMMAND_REMOVE, nth(i), LS_DEFAULTS(Position));
        apply(world, LS_COMMAND_ADD, nth(i), LS_VALUE(Position, list[i].at));
    }
    step(world);
    assert_int_equal(differences, 0);
    assert_true(hit_count > QUERIES);
    // The control: a disabled collider is gone from the index, but not from the list.
    apply(world, LS_COMMAND_DISABLE, nth(0), LS_DEFAULTS(ls_collider));
    step(world);
    assert_true(differences > 0);
    ls_world_destroy(world);
}

static void spawn_giant(ls_context *cx) {
    LS_SPAWN(cx, LS_DEFAULTS(Position), LS_VALUE(ls_collider, .shape = ls_circle(ONE + 1)));
}

TEST(a_collider_that_is_too_large_for_the_index_fails_the_tick) {
    assert_step_fails(GAME(.start = spawn_giant, LS_SYSTEMS(Colliders, compare)), LS_ERROR_GAME,
                      WORDS("compare", "ls_collider", "raise the `cell`"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_gives_the_hits_and_ties_of_a_list),
        cmocka_unit_test(a_collider_that_is_too_large_for_the_index_fails_the_tick),
    };
    return RUN_TESTS(tests);
}
