// Line of sight and fields of view, against geometry in doubles.
#include "reference.h"

TEST(sight_is_mutual_and_blocked_by_what_the_line_enters) {
    uint64_t seed = 1;
    level made;
    const ls_convex point = ls_circle(0);
    uint32_t clear = 0;
    for (int round = 0; round < 40000; round++) {
        if (round % 50 == 0)
            random_level(&made, &seed, draw(&seed, 2) * 3, false);
        const ls_vec2 a = random_place(&seed, &made.scene.map);
        const ls_vec2 b = random_place(&seed, &made.scene.map);
        const bool sees = ls_line_of_sight(&made.scene, a, b);
        assert_int_equal(sees, ls_line_of_sight(&made.scene, b, a));
        const double gap = gap_along(&made.scene, &point, a, b), slack = made.scene.obstacle_count;
        assert_true(sees ? gap >= -slack - 0.01 : gap <= slack + 0.01);
        clear += sees;
    }
    assert_in_range(clear, 4000, 30000);
}

TEST(a_field_of_view_has_the_open_tiles_in_sight_and_the_walls_beside_them) {
    uint64_t seed = 2;
    level made;
    const ls_convex point = ls_circle(0);
    uint32_t lit = 0;
    for (int round = 0; round < 300; round++) {
        random_level(&made, &seed, 0, false);
        const ls_scene *scene = &made.scene;
        const int width = (int)scene->map.width, height = (int)scene->map.height;
        ls_observer eye = {.at =
                               ls_vec2_add(random_place(&seed, &scene->map), ls_vec2_of(37, 101))};
        eye.range = between(&seed, 0, 12 * scene->map.tile_size), eye.team = 3;
        uint8_t seen[MAX_SIDE * MAX_SIDE], wanted[MAX_SIDE * MAX_SIDE];
        memset(seen, 1, sizeof seen), memset(wanted, 1, sizeof wanted);
        ls_field_of_view(scene, &eye, seen);
        for (int at = 0; at < width * height; at++) {
            const ls_vec2 centre = ls_tile_centre(&scene->map, at % width, at / width);
            if (hypot(centre.x - eye.at.x, centre.y - eye.at.y) > eye.range ||
                gap_along(scene, &point, eye.at, centre) < 0)
                continue;
            wanted[at] = 9, lit++;
            for (int y = ls_max32(at / width - 1, 0); y <= at / width + 1 && y < height; y++)
                for (int x = ls_max32(at % width - 1, 0); x <= at % width + 1 && x < width; x++)
                    wanted[y * width + x] |= is_wall(scene, x, y) ? 8 : 0;
        }
        assert_memory_equal(seen, wanted, sizeof seen);
    }
    assert_true(lit > 3000);
}

TEST(a_mask_has_the_teams_that_see_any_of_three_points) {
    level made;
    DRAW_LEVEL(&made, ".......", "...#...", "...=...");
    const ls_observer eyes[] = {
        {.at = AT(0.5, 1.125), .range = 9 * ONE, .team = 0},            // Behind the wall.
        {.at = AT(5.5, 2.5), .range = ONE, .team = 1},                  // Too far.
        {AT(6.5, 1.125), 9 * ONE, LS_DEGREES(200), LS_DEGREES(45), 63}, // Looking at it.
        {AT(6.5, 1.125), 9 * ONE, LS_DEGREES(205), LS_DEGREES(15), 3},  // Looking past it.
        {.at = AT(2.5, 2.9), .range = 9 * ONE, .team = 4}};             // Behind the glass.
    const uint64_t last = UINT64_C(1) << 63;
    assert_int_equal(ls_seen_by(&made.scene, eyes, 5, AT(5.5, 1.125), 0), last);
    made.scene.ignores = LS_LAYER(1);
    assert_int_equal(ls_seen_by(&made.scene, eyes, 5, AT(5.5, 1.125), 0), last | 16);
    assert_int_equal(ls_seen_by(&made.scene, eyes, 2, AT(5.5, 1.125), ONE / 2), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sight_is_mutual_and_blocked_by_what_the_line_enters),
        cmocka_unit_test(a_field_of_view_has_the_open_tiles_in_sight_and_the_walls_beside_them),
        cmocka_unit_test(a_mask_has_the_teams_that_see_any_of_three_points),
    };
    return RUN_TESTS(tests);
}
