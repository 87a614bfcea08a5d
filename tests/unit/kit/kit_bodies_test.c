// Bodies, against the laws of momentum and energy and against geometry in doubles.
#include "reference.h"
#include "unit/engine/trial.h"

LS_COMPONENT(Position, (vec2, at));
LS_COMPONENT(Felt, (u32, count), (entity, other), (vec2, normal), (fixed, speed));

static level walls; // No system changes it.

LS_PHYSICS(physics, Position, at, ONE, walls.scene, (group, LS_SIMULATION), (batch, 16));
LS_PHYSICS(substeps, Position, at, ONE, walls.scene, (group, LS_FIXED_STEP));

LS_SYSTEM(feel, (receive, ls_contact, contacts), (write, Felt, felt)) {
    const ls_contact *last = &contacts.items[contacts.count - 1];
    *felt = (Felt){felt->count + contacts.count, last->other, last->normal, last->speed};
}

static const ls_game PLAIN = {LS_GAME_HEADER, .name = "bodies",
                              LS_SYSTEMS(LS_PHYSICS_SYSTEMS(physics), feel)};

static ls_world *open_space(void) {
    memset(&walls, 0, sizeof walls);
    return open_world(&PLAIN, NULL);
}

static ls_entity add(ls_world *world, ls_vec2 at, ls_convex shape, ls_body body) {
    return SPAWN(world, LS_VALUE(Position, at), LS_VALUE(ls_collider, .shape = shape),
                 LS_VALUE_AT(ls_body, &body), LS_DEFAULTS(Felt));
}

#define BALL(world, at, ...) add(world, at, ls_circle(ONE / 2), (ls_body){__VA_ARGS__})
#define PLACE(world, entity) (FETCH(world, entity, Position)->at)
#define VELOCITY(world, entity) (FETCH(world, entity, ls_body)->velocity)

TEST(two_bodies_collide_by_the_textbook_formulas) {
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        ls_world *world = open_space();
        const ls_fixed m = ONE / 16 << draw(&seed, 12), n = between(&seed, ONE / 8, 8 * ONE);
        const ls_fixed bounce = between(&seed, 0, ONE);
        const ls_vec2 normal = ls_vec2_from_angle(between(&seed, 0, ONE));
        const ls_vec2 v =
            ls_vec2_add(ls_vec2_scale(normal, ONE / 4), random_vector(&seed, ONE / 8));
        BALL(world, ls_vec2_of(-v.x, -v.y), v, m, .reports = true);
        BALL(world, ls_vec2_scale(normal, LS_FIXED(0.9)), .mass = n, .bounce = bounce);
        step(world);
        const double closing = (double)ls_vec2_dot(v, normal) / ONE;
        const double impulse = (1 + bounce / 65536.0) * closing / (1.0 / m + 1.0 / n) / ONE;
        assert_near(VELOCITY(world, nth(0)).x, v.x - impulse * normal.x / m, 4);
        assert_near(VELOCITY(world, nth(1)).y, impulse * normal.y / n, 4);
        assert_near(ls_vec2_distance(PLACE(world, nth(0)), PLACE(world, nth(1))), ONE, 3);
        const Felt *felt = FETCH(world, nth(0), Felt);
        assert_true(felt->count == 1 && felt->other == nth(1));
        assert_near(felt->speed, closing, 2);
        assert_near(felt->normal.x, -normal.x, 3);
        assert_int_equal(FETCH(world, nth(1), Felt)->count, 0);
        ls_world_destroy(world);
    }
}

TEST(a_wall_bounces_grips_and_reports_and_drag_brings_rest) {
    ls_world *world = open_space();
    DRAW_LEVEL(&walls, "........", "........", "........", "########");
    BALL(world, AT(1, 2), AT(1, 1), ONE, .bounce = ONE / 2, .friction = ONE / 4, .reports = true);
    BALL(world, AT(7, 1), AT(-0.01, 0.01), ONE, .drag = ONE / 4);
    step(world);
    assert_at(VELOCITY(world, nth(0)), AT(0.625, -0.5));
    assert_near(PLACE(world, nth(0)).y, LS_FIXED(2.25), 1);
    const Felt *felt = FETCH(world, nth(0), Felt);
    assert_true(felt->count == 1 && felt->other == LS_NO_ENTITY && felt->speed == ONE);
    assert_at(felt->normal, AT(0, -1));
    apply(world, LS_COMMAND_DESTROY, nth(0), (ls_value){0});
    for (int i = 0; i < 30; i++)
        step(world);
    assert_at(VELOCITY(world, nth(1)), AT(0, 0));
    ls_world_destroy(world);
}

TEST(a_body_with_no_mass_pushes_and_is_not_pushed) {
    ls_world *world = open_space();
    add(world, AT(0, 0), ls_box(ONE, ONE), (ls_body){.velocity = AT(0.25, 0), .friction = ONE / 2});
    BALL(world, AT(1.5, 0), AT(0, 0.25), 1000 * ONE, .friction = ONE);
    step(world);
    assert_at(PLACE(world, nth(0)), AT(0.25, 0));
    assert_at(PLACE(world, nth(1)), AT(1.75, 0.25));
    assert_at(VELOCITY(world, nth(1)), AT(0.25, 0.125));
    ls_world_destroy(world);
}

TEST(a_pair_passes_through_if_either_ignores_the_other_or_is_disabled) {
    ls_world *world = open_space();
    for (uint32_t i = 0; i < 3; i++)
        BALL(world, ls_vec2_of((ls_fixed)i * 100, 0), .mass = ONE);
    apply(world, LS_COMMAND_SET, nth(0),
          LS_VALUE(ls_collider, ls_circle(ONE), .layer = 31, .ignores = LS_LAYER(0)));
    apply(world, LS_COMMAND_DISABLE, nth(2), LS_DEFAULTS(ls_collider));
    step(world);
    for (uint32_t i = 0; i < 3; i++)
        assert_at(PLACE(world, nth(i)), ls_vec2_of((ls_fixed)i * 100, 0));
    ls_world_destroy(world);
}

enum { CROWD = 120 };

static void add_member(ls_world *world, uint32_t number, bool in_level) {
    uint64_t seed = number * UINT64_C(1000003);
    ls_body body = {.velocity =
                        random_vector(&seed, number % 10 || !in_level ? ONE / 4 : 50 * ONE)};
    body.mass = between(&seed, ONE / 4, 4 * ONE), body.bounce = between(&seed, ONE / 2, ONE);
    body.friction = between(&seed, 0, ONE / 4), body.reports = true;
    const ls_vec2 at =
        in_level ? random_place(&seed, &walls.scene.map) : random_vector(&seed, 4 * ONE);
    add(world, at, random_shape(&seed, ONE), body);
}

static double energy_of(ls_world *world, uint32_t count) {
    double energy = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ls_body *body = FETCH(world, nth(i), ls_body);
        energy += ls_fixed_to_double(body->mass) * (double)ls_vec2_length_squared(body->velocity);
    }
    return energy;
}

TEST(a_ball_that_hits_two_at_once_keeps_the_momentum_and_adds_no_energy) {
    ls_world *world = open_space();
    BALL(world, AT(-0.1, 0), AT(0.1, 0), ONE, .bounce = ONE);
    BALL(world, AT(0.8, 0.5), .mass = ONE);
    BALL(world, AT(0.8, -0.5), .mass = 3 * ONE);
    const double before = energy_of(world, 3);
    step(world);
    const ls_vec2 a = VELOCITY(world, nth(0)), b = VELOCITY(world, nth(1)),
                  c = VELOCITY(world, nth(2));
    assert_true(b.x > 0 && c.x > 0 && energy_of(world, 3) <= before);
    assert_near(a.x + b.x + 3 * c.x, LS_FIXED(0.1), 4);
    assert_near(a.y + b.y + 3 * c.y, 0, 4);
    ls_world_destroy(world);
}

TEST(a_crowd_gains_no_energy_and_ignores_the_order_of_rows) {
    ls_world *world = open_space(), *other = open_space();
    for (uint32_t i = 0; i < CROWD; i++)
        add_member(world, i, false), add_member(other, i, false);
    for (uint32_t i = CROWD; i--;)
        apply(other, LS_COMMAND_REMOVE, nth(i), LS_DEFAULTS(Felt));
    const double first = energy_of(world, CROWD);
    for (int tick = 0; tick < 60; tick++) {
        const double before = energy_of(world, CROWD);
        step(world), step(other);
        assert_true(energy_of(world, CROWD) <= before * 1.00001);
    }
    assert_true(energy_of(world, CROWD) < 0.8 * first);
    for (uint32_t i = 0; i < CROWD; i++)
        assert_at(PLACE(world, nth(i)), PLACE(other, nth(i)));
    ls_world_destroy(world), ls_world_destroy(other);
}

TEST(a_queue_that_presses_on_a_wall_keeps_its_length) {
    ls_world *world = open_space();
    DRAW_LEVEL(&walls, "............");
    for (int32_t i = 0; i < 10; i++)
        BALL(world, ls_vec2_of(i * ONE + ONE / 2, ONE / 2), .mass = ONE);
    for (int tick = 0; tick < 300; tick++) {
        for (uint32_t i = 0; i < 10; i++)
            apply(world, LS_COMMAND_SET, nth(i),
                  LS_VALUE(ls_body, ls_vec2_add(VELOCITY(world, nth(i)), AT(-0.005, 0)), ONE));
        step(world);
    }
    assert_near(PLACE(world, nth(9)).x, LS_FIXED(9.5), ONE);
    ls_world_destroy(world);
}

TEST(a_heap_at_one_place_spreads_out_in_two_dimensions) {
    ls_world *world = open_space();
    for (int i = 0; i < 30; i++)
        BALL(world, AT(0, 0), .mass = ONE);
    for (int tick = 0; tick < 100; tick++)
        step(world);
    for (uint32_t i = 0; i < 30; i++) {
        assert_true(ls_vec2_length(PLACE(world, nth(i))) < 5 * ONE);
        for (uint32_t j = 0; j < i; j++)
            assert_true(ls_vec2_distance(PLACE(world, nth(i)), PLACE(world, nth(j))) > 0.98 * ONE);
    }
    ls_world_destroy(world);
}

TEST(no_crowd_pushes_a_body_into_a_wall_or_through_one) {
    ls_world *world = open_space();
    DRAW_LEVEL(&walls, "......#.......", "......#.......", "..#....#..##..", "......#.......",
               "......#.......", "......#....#..", "......#.......");
    walls.obstacles[0] = (ls_obstacle){.at = AT(3, 5), .shape = ls_circle(ONE / 2)};
    walls.scene.obstacle_count = 1;
    for (uint32_t i = 0; i < CROWD; i++)
        add_member(world, i, true);
    bool on_left[CROWD];
    for (int tick = 0; tick < 100; tick++) {
        step(world);
        for (uint32_t i = 0; i < CROWD; i++) {
            const ls_vec2 at = PLACE(world, nth(i));
            const ls_convex *shape = &FETCH(world, nth(i), ls_collider)->shape;
            assert_true(gap_in(&walls.scene, shape, at.x, at.y) > -1);
            const ls_vec2 inside = ls_vec2_add(at, shape->vertices.items[0]);
            const bool left = inside.x <= (inside.y / ONE == 2 ? 7 * ONE : LS_FIXED(6.5));
            assert_true(tick == 0 || left == on_left[i]);
            on_left[i] = left;
        }
    }
    ls_world_destroy(world);
}

static void spawn_crowd(ls_context *cx) {
    uint64_t seed = 5;
    for (uint32_t i = 0; i < CROWD; i++) {
        const ls_vec2 at = random_vector(&seed, 4 * ONE), velocity = random_vector(&seed, ONE / 4);
        LS_SPAWN(cx, LS_VALUE(Position, at), LS_VALUE(ls_collider, random_shape(&seed, ONE)),
                 LS_VALUE(ls_body, velocity, ONE, ONE / 2, .reports = true), LS_DEFAULTS(Felt));
    }
}

TEST(bodies_give_the_same_hashes_however_they_are_run) {
    memset(&walls, 0, sizeof walls);
    ls_world_destroy(run_everywhere(
        GAME(.start = spawn_crowd, LS_SYSTEMS(LS_PHYSICS_SYSTEMS(physics), feel)), 8, NULL));
    ls_world_destroy(run_everywhere(GAME(.fixed_steps = 3, .start = spawn_crowd, LS_TYPES(Felt),
                                         LS_SYSTEMS(LS_PHYSICS_SYSTEMS(substeps))),
                                    3, NULL));
}

static void spawn_giant(ls_context *cx) {
    LS_SPAWN(cx, LS_DEFAULTS(Position), LS_DEFAULTS(ls_body),
             LS_VALUE(ls_collider, ls_box(ONE + 1, 1)));
}

TEST(a_body_that_is_too_large_fails_the_tick) {
    assert_step_fails(GAME(.start = spawn_giant, LS_SYSTEMS(LS_PHYSICS_SYSTEMS(physics))),
                      LS_ERROR_GAME, WORDS("physics_move", "raise `max_reach`"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_bodies_collide_by_the_textbook_formulas),
        cmocka_unit_test(a_wall_bounces_grips_and_reports_and_drag_brings_rest),
        cmocka_unit_test(a_body_with_no_mass_pushes_and_is_not_pushed),
        cmocka_unit_test(a_pair_passes_through_if_either_ignores_the_other_or_is_disabled),
        cmocka_unit_test(a_ball_that_hits_two_at_once_keeps_the_momentum_and_adds_no_energy),
        cmocka_unit_test(a_crowd_gains_no_energy_and_ignores_the_order_of_rows),
        cmocka_unit_test(a_queue_that_presses_on_a_wall_keeps_its_length),
        cmocka_unit_test(a_heap_at_one_place_spreads_out_in_two_dimensions),
        cmocka_unit_test(no_crowd_pushes_a_body_into_a_wall_or_through_one),
        cmocka_unit_test(bodies_give_the_same_hashes_however_they_are_run),
        cmocka_unit_test(a_body_that_is_too_large_fails_the_tick),
    };
    return RUN_TESTS(tests);
}
