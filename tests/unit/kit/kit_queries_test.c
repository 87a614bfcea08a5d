// Shapes, overlaps and casts, against geometry in doubles. Tolerances are in steps of 1/65536.
#include "reference.h"

enum { TOLERANCE = 4 };

TEST(a_polygon_is_the_hull_of_its_points_in_any_order) {
    const ls_vec2 points[] = {{2, 2}, {0, 0}, {1, 1}, {0, 2}, {2, 0}, {1, 0}, {2, 2}};
    const ls_convex square = ls_polygon(points, 7);
    const ls_vec2 corners[] = {{0, 0}, {2, 0}, {2, 2}, {0, 2}};
    assert_int_equal(square.vertices.count, 4);
    assert_memory_equal(square.vertices.items, corners, sizeof corners);
    assert_int_equal(ls_polygon(points, 3).vertices.count, 2);
    assert_int_equal(ls_polygon(points, 0).vertices.count, 0);
    assert_int_equal(ls_box(0, 0).vertices.count, 1);
}

TEST(an_overlap_has_the_true_depth_and_its_normal_leads_out) {
    uint64_t seed = 1;
    uint32_t overlaps = 0;
    for (int round = 0; round < 40000; round++) {
        const ls_fixed size = ONE / 16 << draw(&seed, 15);
        const ls_convex shape = random_shape(&seed, size);
        ls_obstacle other = {.shape = random_shape(&seed, size)};
        other.at = random_vector(&seed, 30000 * ONE);
        const ls_vec2 at = ls_vec2_add(other.at, random_vector(&seed, draw(&seed, 50) ? size : 0));
        const ls_scene scene = {.obstacles = &other, .obstacle_count = 1};
        const ls_hit hit = ls_overlap(&scene, &shape, at);
        const double gap = gap_between(&shape, at.x, at.y, &other.shape, other.at);
        assert_near(hit.depth, fmax(-gap, 0), 2);
        if (!hit.kind)
            continue;
        overlaps++;
        assert_near(hypot(hit.normal.x, hit.normal.y), ONE, 1);
        const double scale = hit.depth / (double)ONE;
        assert_near(gap_between(&shape, at.x + hit.normal.x * scale, at.y + hit.normal.y * scale,
                                &other.shape, other.at),
                    0, 2 + scale);
    }
    assert_in_range(overlaps, 10000, 30000);
}

TEST(a_shape_overlaps_a_map_exactly_when_it_reaches_into_a_wall) {
    uint64_t seed = 2;
    level made;
    uint32_t overlaps = 0;
    for (int round = 0; round < 30000; round++) {
        if (round % 50 == 0)
            random_level(&made, &seed, 0, false);
        const ls_convex shape = random_shape(&seed, made.scene.map.tile_size << draw(&seed, 2));
        const ls_vec2 at = random_place(&seed, &made.scene.map);
        const ls_hit hit = ls_overlap(&made.scene, &shape, at);
        const double gap = gap_in(&made.scene, &shape, at.x, at.y);
        assert_true(hit.kind ? gap < 1 && is_wall(&made.scene, hit.column, hit.row) : gap > -1);
        overlaps += hit.kind == LS_HIT_TILE;
    }
    assert_in_range(overlaps, 5000, 25000);
}

TEST(the_way_out_of_a_wall_is_never_through_a_seam) {
    level made;
    DRAW_LEVEL(&made, "......", "......", "######", "######");
    const ls_convex shapes[] = {ls_box(ONE / 2, ONE / 2), ls_circle(ONE / 2)};
    for (int i = 0; i < 2; i++)
        for (ls_fixed x = 2 * ONE; x <= 3 * ONE; x += ONE / 8) {
            const ls_hit hit = ls_overlap(&made.scene, &shapes[i], ls_vec2_of(x, LS_FIXED(2.25)));
            assert_at(hit.normal, AT(0, -1));
            assert_int_equal(hit.depth, LS_FIXED(0.75));
        }
}

static void check_cast(const ls_scene *scene, const ls_convex *shape, ls_vec2 from, ls_vec2 to,
                       const ls_hit *hit) {
    assert_true(gap_along(scene, shape, from, hit->at) >= -TOLERANCE);
    assert_near(hit->distance, ls_vec2_distance(from, hit->at), 3);
    if (!hit->kind) {
        assert_at(hit->at, to);
        return;
    }
    assert_near(gap_in(scene, shape, hit->at.x, hit->at.y), 0, TOLERANCE);
    assert_true(ls_vec2_dot(hit->normal, ls_vec2_normalise(ls_vec2_sub(to, from))) < 2 * ONE);
    // The normal is right if a small push against it goes that far into something.
    const double push = 64.0 / ONE;
    if (shape->radius > ONE / 16)
        assert_near(gap_in(scene, shape, hit->at.x - hit->normal.x * push,
                           hit->at.y - hit->normal.y * push),
                    -64, 2 * TOLERANCE);
}

TEST(a_cast_is_clear_up_to_where_it_stops_and_touches_there) {
    uint64_t seed = 3;
    level made;
    uint32_t kinds[4] = {0};
    for (int round = 0; round < 30000; round++) {
        if (round % 50 == 0)
            random_level(&made, &seed, draw(&seed, MAX_OBSTACLES), false);
        const ls_convex shape =
            round % 2 ? random_shape(&seed, made.scene.map.tile_size) : ls_circle(0);
        const ls_vec2 from = random_place(&seed, &made.scene.map);
        const ls_vec2 to = round % 25 ? random_place(&seed, &made.scene.map) : from;
        const ls_hit hit = ls_shape_cast(&made.scene, &shape, from, to);
        const double gap = gap_in(&made.scene, &shape, from.x, from.y);
        if (gap < -TOLERANCE)
            assert_true(hit.kind && hit.distance == 0);
        if (gap < 0 || (gap < TOLERANCE && hit.kind && !hit.distance))
            continue;
        check_cast(&made.scene, &shape, from, to, &hit);
        kinds[hit.kind]++;
    }
    assert_true(kinds[LS_HIT_NONE] > 1000 && kinds[LS_HIT_TILE] > 1000);
    assert_true(kinds[LS_HIT_OBSTACLE] > 500);
}

TEST(a_ray_may_touch_a_wall_but_not_pass_between_two) {
    level made;
    DRAW_LEVEL(&made, "......", ".#.##.", "..#...", "......");
    const ls_scene *scene = &made.scene;
    assert_false(ls_ray_cast(scene, AT(0.5, 1), AT(5.5, 1)).kind);     // Along faces.
    assert_false(ls_ray_cast(scene, AT(0.5, 1.5), AT(1.5, 0.5)).kind); // Past a corner.
    assert_false(ls_ray_cast(scene, AT(1, 1.5), AT(0, 1.5)).kind);     // Away from a face.
    assert_false(ls_ray_cast(scene, AT(0, 1.5), AT(1, 1.5)).kind);     // Up to a face.
    assert_at(ls_ray_cast(scene, AT(1.5, 2.5), AT(2.5, 1.5)).at, AT(2, 2));
    assert_at(ls_ray_cast(scene, AT(0.5, 2), AT(5.5, 2)).at, AT(2, 2));
    const ls_hit seam = ls_ray_cast(scene, AT(4, 0.5), AT(4, 3.5));
    assert_at(seam.at, AT(4, 1));
    assert_at(seam.normal, AT(0, -1));
    assert_at(ls_ray_cast(scene, AT(3.75, 0.5), AT(4.25, 1.5)).normal, AT(0, -1));
    const ls_hit edge = ls_ray_cast(scene, AT(0.5, 3.5), AT(30000, 3.5));
    assert_true(edge.column == 6 && edge.row == 3 && edge.distance == LS_FIXED(5.5));
}

TEST(ties_go_to_the_map_and_then_to_the_first_obstacle) {
    level made;
    DRAW_LEVEL(&made, "...=");
    for (uint8_t i = 0; i < 3; i++)
        made.obstacles[i] = (ls_obstacle){9 - i, AT(3.5, 0.5), ls_box(ONE / 2, ONE / 2), 2 + i};
    ls_scene *scene = &made.scene;
    scene->obstacle_count = 3;
    assert_int_equal(ls_ray_cast(scene, AT(0, 0.5), AT(4, 0.5)).kind, LS_HIT_TILE);
    scene->ignores = LS_LAYER(1);
    assert_int_equal(ls_ray_cast(scene, AT(0, 0.5), AT(4, 0.5)).entity, 9);
    scene->ignores |= LS_LAYER(2);
    assert_int_equal(ls_ray_cast(scene, AT(0, 0.5), AT(4, 0.5)).obstacle, 1);
    scene->ignored_entity = 8;
    assert_int_equal(ls_ray_cast(scene, AT(0, 0.5), AT(4, 0.5)).obstacle, 2);
}

TEST(a_map_reads_numbers_of_each_width_and_only_whole_rows) {
    const uint8_t small[] = {0, 0, 7, 0, 0};
    const int32_t large[] = {0, 0, 1 << 16, 0, 0};
    const ls_tilemap maps[] = {LS_TILEMAP(small, 5, 2, ONE), LS_TILEMAP(large, 5, 2, ONE)};
    for (const ls_tilemap *map = maps; map < maps + 2; map++) {
        assert_int_equal(map->height, 2);
        assert_int_equal(ls_tile_kind_at(map, 1, 1).layers, 0);
        assert_int_equal(ls_tile_kind_at(map, 0, 1).layers, LS_ALL_LAYERS);
        assert_int_equal(ls_tile_kind_at(map, 0, 2).layers, LS_ALL_LAYERS);
        assert_int_equal(ls_tile_column(map, -1), -1);
    }
}

static int32_t extreme(uint64_t *seed) {
    static const int32_t values[] = {0, 1, -1, INT32_MAX, INT32_MIN, LS_MAX_EXTENT, -LS_MAX_EXTENT};
    return draw(seed, 2) ? values[draw(seed, 7)] : between(seed, -INT32_MAX, INT32_MAX - 1);
}

static ls_vec2 extreme_vector(uint64_t *seed) {
    const int32_t x = extreme(seed);
    return ls_vec2_of(x, extreme(seed));
}

static ls_convex broken_shape(uint64_t *seed) {
    ls_convex shape = ls_circle(extreme(seed));
    shape.vertices.count = draw(seed, LS_MAX_VERTICES + 3);
    for (int i = 0; i < LS_MAX_VERTICES; i++)
        shape.vertices.items[i] = extreme_vector(seed);
    return draw(seed, 2) ? shape : ls_rotated(&shape, extreme(seed));
}

// A state may come from anyone's recording. The sanitisers catch what goes wrong here.
TEST(any_numbers_give_a_bounded_answer) {
    static uint64_t scratch[LS_PATH_SCRATCH_BYTES(MAX_SIDE * MAX_SIDE) / 8];
    uint8_t bytes[MAX_SIDE * MAX_SIDE] = {0};
    uint64_t seed = 4;
    level made;
    for (int round = 0; round < 1500; round++) {
        random_level(&made, &seed, 2, true);
        ls_scene *scene = &made.scene;
        scene->map.origin = extreme_vector(&seed), scene->map.tile_size = extreme(&seed);
        scene->map.height = draw(&seed, 3) ? ls_min32((int32_t)scene->map.height, 6) : 0;
        made.obstacles[0].at = extreme_vector(&seed), made.obstacles[0].shape = broken_shape(&seed);
        const ls_convex shape = broken_shape(&seed);
        ls_vec2 from = extreme_vector(&seed), to = extreme_vector(&seed), points[2];
        from = draw(&seed, 2) ? from : ls_tile_centre(&scene->map, 2, 2);
        assert_true(ls_overlap(scene, &shape, from).depth >= 0);
        assert_true(ls_ray_cast(scene, from, to).distance >= 0);
        assert_true(ls_shape_cast(scene, &shape, from, to).distance >= 0);
        assert_true(ls_move(scene, &shape, from, to).hit_count <= LS_MAX_MOVE_HITS);
        const ls_path_request request = {from, to, shape.radius, 0, false};
        assert_true(ls_find_path(scene, &request, scratch, sizeof scratch, points, 2).count <= 2);
        ls_find_flow(scene, shape.radius, &from, 1, scratch, sizeof scratch, bytes);
        const ls_observer observer = {from, extreme(&seed), to.x, to.y, (uint8_t)draw(&seed, 70)};
        ls_field_of_view(scene, &observer, bytes);
        ls_follow_flow(&scene->map, shape.radius, bytes, from, points);
        ls_seen_by(scene, &observer, 1, to, shape.radius);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_polygon_is_the_hull_of_its_points_in_any_order),
        cmocka_unit_test(an_overlap_has_the_true_depth_and_its_normal_leads_out),
        cmocka_unit_test(a_shape_overlaps_a_map_exactly_when_it_reaches_into_a_wall),
        cmocka_unit_test(the_way_out_of_a_wall_is_never_through_a_seam),
        cmocka_unit_test(a_cast_is_clear_up_to_where_it_stops_and_touches_there),
        cmocka_unit_test(a_ray_may_touch_a_wall_but_not_pass_between_two),
        cmocka_unit_test(ties_go_to_the_map_and_then_to_the_first_obstacle),
        cmocka_unit_test(a_map_reads_numbers_of_each_width_and_only_whole_rows),
        cmocka_unit_test(any_numbers_give_a_bounded_answer),
    };
    return RUN_TESTS(tests);
}
