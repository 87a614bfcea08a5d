// The character mover, against geometry in doubles.
#include "reference.h"

static ls_vec2 random_motion(uint64_t *seed, ls_fixed tile_size) {
    const ls_fixed speeds[] = {3, 200, tile_size / 8, tile_size, 30 * tile_size, 30000 * ONE};
    ls_vec2 motion = random_vector(seed, speeds[draw(seed, 6)]);
    const uint32_t form = draw(seed, 8);
    return ls_vec2_of(form == 0 ? 0 : motion.x, form == 1 ? 0 : form == 2 ? motion.x : motion.y);
}

TEST(no_mover_ends_inside_a_wall_or_passes_through_one) {
    uint64_t seed = 1;
    level made;
    uint32_t moves = 0, hits = 0;
    for (int round = 0; round < 1000; round++) {
        random_level(&made, &seed, round % 2 ? MAX_OBSTACLES : 0, false);
        const ls_scene *scene = &made.scene;
        const ls_convex shape = random_shape(&seed, scene->map.tile_size << (round % 5 == 0));
        ls_moved moved = ls_move(scene, &shape, random_place(&seed, &scene->map), AT(0, 0));
        ls_vec2 motion = AT(0, 0);
        for (int i = 0; i < 40 && !moved.stuck; i++, moves++) {
            ls_vec2 at = moved.at;
            motion = i % 4 ? motion : random_motion(&seed, scene->map.tile_size);
            moved = ls_move(scene, &shape, at, motion);
            assert_false(moved.stuck || ls_overlap(scene, &shape, moved.at).kind);
            assert_true(gap_in(scene, &shape, moved.at.x, moved.at.y) > -1);
            assert_true(ls_vec2_distance(at, moved.at) <= (int64_t)ls_vec2_length(motion) + 64);
            for (uint32_t leg = 0; leg <= moved.hit_count; leg++) {
                const ls_vec2 end = leg < moved.hit_count ? moved.hits[leg].at : moved.at;
                assert_true(gap_along(scene, &shape, at, end) > -16);
                at = end;
            }
            hits += moved.hit_count;
        }
    }
    assert_true(moves > 35000 && hits > 20000);
}

// Pressed into a wall of tiles at any angle, it keeps exactly its motion along the wall.
TEST(a_mover_snags_on_no_seam) {
    uint64_t seed = 2;
    level made;
    for (int round = 0; round < 4000; round++) {
        const bool upright = draw(&seed, 2);
        const ls_fixed side = draw(&seed, 2) ? 1 : -1, way = draw(&seed, 2) ? 1 : -1;
        DRAW_LEVEL(&made, ".");
        made.scene.map.width = made.scene.map.height = MAX_SIDE;
        made.scene.map.origin = AT(-12, -12);
        for (int i = 0; i < MAX_SIDE; i++)
            for (int line = 8; line < 16; line += 7)
                made.tiles[upright ? i * MAX_SIDE + line : line * MAX_SIDE + i] = UINT16_MAX;
        const ls_convex shape = random_shape(&seed, ONE << draw(&seed, 2));
        // Round speeds put corners exactly on the seams.
        const ls_fixed along = way * (draw(&seed, 2) ? ONE / 8 : between(&seed, 1, ONE / 4));
        const ls_fixed into = side * (1 << draw(&seed, 19));
        ls_vec2 at =
            ls_move(&made.scene, &shape, AT(0, 0),
                    upright ? ls_vec2_of(9 * side * ONE, 0) : ls_vec2_of(0, 9 * side * ONE))
                .at;
        for (int i = 0; i < 30; i++) {
            const ls_vec2 motion = upright ? ls_vec2_of(into, along) : ls_vec2_of(along, into);
            const ls_vec2 next = ls_move(&made.scene, &shape, at, motion).at;
            assert_near(upright ? next.y - at.y : next.x - at.x, along, 2);
            assert_near(upright ? next.x - at.x : next.y - at.y, 0, 2);
            at = next;
        }
    }
}

TEST(a_mover_slides_along_any_slope_at_the_projected_speed) {
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        const ls_vec2 end = ls_vec2_scale(ls_vec2_from_angle(between(&seed, 0, ONE)), 100 * ONE);
        const ls_obstacle slope = {.shape = ls_capsule(end, ls_vec2_of(-end.x, -end.y), ONE / 8)};
        const ls_scene scene = {.obstacles = &slope, .obstacle_count = 1};
        const ls_convex shape = random_shape(&seed, ONE);
        const ls_vec2 down = ls_vec2_of(end.y / 25, -end.x / 25);
        const ls_vec2 motion =
            ls_vec2_add(ls_vec2_scale(end, between(&seed, -200, 200) / (round % 2 ? 1 : 100)),
                        ls_vec2_scale(down, between(&seed, 0, 4000)));
        ls_vec2 at = ls_move(&scene, &shape, ls_vec2_of(-down.x / 2, -down.y / 2), down).at;
        for (int i = 0; i < 20; i++) {
            const ls_vec2 next = ls_move(&scene, &shape, at, motion).at;
            assert_near(
                ls_vec2_dot(ls_vec2_sub(ls_vec2_sub(next, at), motion), end) / (100.0 * ONE), 0, 4);
            at = next;
        }
    }
}

TEST(a_mover_fits_a_corridor_of_its_own_width_and_rests_in_a_corner) {
    level made;
    DRAW_LEVEL(&made, "########", "#......#", "########");
    const ls_convex shapes[] = {ls_box(ONE / 2, ONE / 2), ls_circle(ONE / 2)};
    for (int i = 0; i < 2; i++) {
        const ls_moved moved = ls_move(&made.scene, &shapes[i], AT(1.5, 1.5), AT(3, 1));
        assert_at(moved.at, AT(4.5, 1.5));
        assert_at(moved.velocity, AT(3, 0));
        const ls_moved cornered = ls_move(&made.scene, &shapes[i], moved.at, AT(30000, -7));
        assert_at(cornered.at, AT(6.5, 1.5));
        assert_at(cornered.velocity, AT(0, 0));
    }
}

TEST(a_mover_does_not_shake_in_a_wedge) {
    const ls_obstacle sides[] = {{.shape = ls_capsule(AT(0, 0), AT(-10, 3), 0)},
                                 {.shape = ls_capsule(AT(0, 0), AT(-10, -2), 0)}};
    const ls_scene scene = {.obstacles = sides, .obstacle_count = 2};
    const ls_convex ball = ls_circle(ONE / 2);
    const ls_vec2 rest = ls_move(&scene, &ball, AT(-8, 0), AT(20, 1)).at;
    assert_near(gap_between(&ball, rest.x, rest.y, &sides[0].shape, AT(0, 0)), 0, 16);
    assert_near(gap_between(&ball, rest.x, rest.y, &sides[1].shape, AT(0, 0)), 0, 16);
    ls_vec2 at = rest;
    for (int i = 0; i < 100; i++) {
        at = ls_move(&scene, &ball, at, AT(0.3, 0.01)).at;
        assert_near(ls_vec2_distance(at, rest), 0, 64);
    }
}

TEST(even_a_point_slips_through_no_seam_or_corner) {
    level made;
    DRAW_LEVEL(&made, "..#.", "##..", "....");
    const ls_convex point = ls_circle(0);
    assert_true(ls_move(&made.scene, &point, AT(1, 0.5), AT(0, 2)).at.y < ONE);
    assert_true(ls_move(&made.scene, &point, AT(1.5, 0.5), AT(1, 1)).at.y < ONE);
}

TEST(a_mover_that_starts_in_a_wall_leaves_it_or_says_that_it_is_stuck) {
    level made;
    DRAW_LEVEL(&made, "#######", "######.", "######.", "#######");
    const ls_convex small = ls_circle(ONE / 4), large = ls_circle(ONE);
    const ls_moved freed = ls_move(&made.scene, &small, AT(2.5, 1.5), AT(0, 0));
    assert_false(freed.stuck || ls_overlap(&made.scene, &small, freed.at).kind);
    const ls_moved stuck = ls_move(&made.scene, &large, AT(2.5, 1.5), AT(1, 0));
    assert_true(stuck.stuck);
    assert_at(stuck.at, AT(2.5, 1.5));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mover_ends_inside_a_wall_or_passes_through_one),
        cmocka_unit_test(a_mover_snags_on_no_seam),
        cmocka_unit_test(a_mover_slides_along_any_slope_at_the_projected_speed),
        cmocka_unit_test(a_mover_fits_a_corridor_of_its_own_width_and_rests_in_a_corner),
        cmocka_unit_test(a_mover_does_not_shake_in_a_wedge),
        cmocka_unit_test(even_a_point_slips_through_no_seam_or_corner),
        cmocka_unit_test(a_mover_that_starts_in_a_wall_leaves_it_or_says_that_it_is_stuck),
    };
    return RUN_TESTS(tests);
}
