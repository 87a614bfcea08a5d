// Paths and flow fields, against a plain Dijkstra's search in doubles.
#include "reference.h"

enum { TILES = MAX_SIDE * MAX_SIDE };

static uint64_t scratch[LS_PATH_SCRATCH_BYTES(TILES) / 8];
static ls_vec2 points[TILES + 1];

static ls_path find(const level *made, ls_path_request request) {
    memset(scratch, 0xa5, sizeof scratch);
    return ls_find_path(&made->scene, &request, scratch, sizeof scratch, points, TILES + 1);
}

// Of the square of `side` tiles that starts here.
static double cost_at(const level *made, int side, int x, int y) {
    double cost = 1;
    for (int row = y; row < y + side; row++)
        for (int column = x; column < x + side; column++) {
            if (is_wall(&made->scene, column, row))
                return INFINITY;
            const uint16_t tile = made->tiles[row * (int)made->scene.map.width + column];
            cost = fmax(cost, tile < 10 ? tile : 1);
        }
    return cost;
}

static double step_cost(const level *made, int side, int x, int y, int dx, int dy) {
    if (isinf(cost_at(made, side, x + dx, y) + cost_at(made, side, x, y + dy)))
        return INFINITY;
    return hypot(dx, dy) * (cost_at(made, side, x, y) + cost_at(made, side, x + dx, y + dy)) / 2;
}

static void dijkstra(const level *made, int side, const int *sources, int count, double *costs) {
    const int width = (int)made->scene.map.width;
    bool done[TILES] = {false};
    for (int i = 0; i < TILES; i++)
        costs[i] = INFINITY;
    for (int i = 0; i < count; i++)
        costs[sources[i]] = 0;
    for (;;) {
        int at = -1;
        for (int i = 0; i < TILES; i++)
            at = !done[i] && costs[i] < (at < 0 ? INFINITY : costs[at]) ? i : at;
        if (at < 0)
            return;
        done[at] = true;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                const double cost =
                    costs[at] + step_cost(made, side, at % width, at / width, dx, dy);
                if (isfinite(cost) && cost < costs[at + dy * width + dx])
                    costs[at + dy * width + dx] = cost;
            }
    }
}

static int open_square(const level *made, int side, uint64_t *seed) {
    const ls_tilemap *map = &made->scene.map;
    for (int tries = 0; tries < 100; tries++) {
        const int at = (int)draw(seed, map->width * map->height);
        if (isfinite(cost_at(made, side, at % (int)map->width, at / (int)map->width)))
            return at;
    }
    return -1;
}

static ls_vec2 centre_of(const level *made, int side, int square) {
    const ls_tilemap *map = &made->scene.map;
    const int size = map->tile_size, width = (int)map->width;
    return ls_vec2_add(map->origin, ls_vec2_of(square % width * size + side * size / 2,
                                               square / width * size + side * size / 2));
}

// The cost of the ground under the unit's centre, in tiles. Every leg must be clear for the unit.
static double walk(const level *made, const ls_path_request *request, uint32_t count) {
    const ls_tilemap *map = &made->scene.map;
    const ls_convex unit = ls_circle(request->radius);
    double cost = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ls_vec2 from = i ? points[i - 1] : request->from;
        assert_true(gap_along(&made->scene, &unit, from, points[i]) > -8);
        for (ls_fixed part = ONE / 128; part < ONE; part += ONE / 64) {
            const ls_vec2 at = ls_vec2_lerp(from, points[i], part);
            cost += cost_at(made, 1, ls_tile_column(map, at.x), ls_tile_row(map, at.y)) *
                    ls_vec2_distance(from, points[i]) / 64 / map->tile_size;
        }
    }
    return cost;
}

TEST(a_path_is_as_cheap_as_dijkstras_and_smoothing_keeps_it_clear_and_no_dearer) {
    uint64_t seed = 1;
    level made;
    double costs[TILES], rough = 0, smooth = 0;
    uint32_t found = 0, cut_off = 0;
    for (int round = 0; round < 500; round++) {
        random_level(&made, &seed, 0, round % 2);
        const int side = round % 3 ? 1 : 2 + (int)draw(&seed, 2), size = made.scene.map.tile_size;
        const int start = open_square(&made, side, &seed);
        if (start < 0)
            continue;
        dijkstra(&made, side, &start, 1, costs);
        for (int i = 0, goal; i < 8 && (goal = open_square(&made, side, &seed)) >= 0; i++) {
            ls_path_request request = {centre_of(&made, side, start), centre_of(&made, side, goal),
                                       side * size / 2 - (i % 2) * size / 5, 0, true};
            ls_path path = find(&made, request);
            assert_int_equal(path.status, isfinite(costs[goal]) ? LS_PATH_FOUND : LS_PATH_PARTIAL);
            const double walked = walk(&made, &request, path.count);
            if (isinf(costs[goal])) {
                cut_off++;
                continue;
            }
            assert_near(path.cost, costs[goal] * ONE, costs[goal] / 8);
            if (side == 1)
                assert_near(walked * ONE, costs[goal] * ONE, 8 * costs[goal]);
            request.unsmoothed = false;
            path = find(&made, request);
            assert_at(points[path.count - 1], request.to);
            const double shortened = walk(&made, &request, path.count);
            assert_true(shortened <= costs[goal] * 1.001);
            found++, rough += walked, smooth += shortened;
        }
    }
    assert_true(found > 2000 && cut_off > 200 && smooth < 0.99 * rough);
}

TEST(a_flow_field_leads_to_the_cheapest_goal_from_everywhere) {
    uint64_t seed = 2;
    level made;
    double costs[TILES];
    uint8_t flow[TILES];
    uint32_t steps = 0;
    for (int round = 0; round < 200; round++) {
        random_level(&made, &seed, 0, true);
        const ls_tilemap *map = &made.scene.map;
        const int side = round % 3 ? 1 : 2, size = map->tile_size, width = (int)map->width;
        const int first = open_square(&made, side, &seed);
        const int sources[] = {first, open_square(&made, side, &seed)};
        if (sources[0] < 0 || sources[1] < 0)
            continue;
        const ls_vec2 goals[] = {centre_of(&made, side, first), centre_of(&made, side, sources[1])};
        const ls_fixed radius = side * size / 2;
        assert_true(ls_find_flow(&made.scene, radius, goals, 2, scratch, sizeof scratch, flow));
        dijkstra(&made, side, sources, 2, costs);
        for (int at = 0; at < width * (int)map->height; at++) {
            const ls_vec2 here = centre_of(&made, side, at);
            ls_vec2 next = here;
            const bool leads = ls_follow_flow(map, radius, flow, here, &next);
            assert_true(leads == isfinite(costs[at]) || (leads && side > 1));
            if (isinf(costs[at]))
                continue;
            const int dx = (next.x - here.x) / size, dy = (next.y - here.y) / size;
            const double step = step_cost(&made, side, at % width, at / width, dx, dy);
            assert_near((costs[at + dy * width + dx] + step) * ONE, costs[at] * ONE, 64);
            assert_int_equal(dx || dy, costs[at] > 0);
            steps++;
        }
    }
    assert_true(steps > 10000);
}

TEST(a_mover_that_follows_a_path_or_a_flow_field_arrives) {
    uint64_t seed = 3;
    level made;
    uint8_t flow[TILES];
    uint32_t arrivals = 0;
    for (int round = 0; round < 600; round++) {
        random_level(&made, &seed, 0, true);
        const ls_scene *scene = &made.scene;
        const ls_fixed size = scene->map.tile_size, speed = size / 4;
        const ls_convex unit = ls_circle(between(&seed, size / 8, size));
        ls_vec2 at = ls_move(scene, &unit, random_place(&seed, &scene->map), AT(0, 0)).at;
        const ls_vec2 goal = random_place(&seed, &scene->map);
        const ls_path path = find(&made, (ls_path_request){at, goal, unit.radius, 0, false});
        if (path.status != LS_PATH_FOUND || ls_overlap(scene, &unit, at).kind)
            continue;
        ls_find_flow(scene, unit.radius, &goal, 1, scratch, sizeof scratch, flow);
        for (uint32_t tick = 0, point = 0; tick < 600; tick++) {
            point += point + 1 < path.count && ls_vec2_distance(at, points[point]) < speed;
            ls_vec2 next = points[point];
            if (round % 2)
                assert_true(ls_follow_flow(&scene->map, unit.radius, flow, at, &next));
            const ls_vec2 way = ls_vec2_normalise(ls_vec2_sub(next, at));
            at = ls_move(scene, &unit, at, ls_vec2_scale(way, speed)).at;
        }
        assert_true(ls_vec2_distance(at, goal) < (unit.radius > size / 2 ? 2 : 1) * size);
        arrivals++;
    }
    assert_true(arrivals > 200);
}

TEST(a_slow_mover_that_searches_again_at_every_step_arrives) {
    uint64_t seed = 4;
    level made;
    uint32_t arrivals = 0;
    for (int round = 0; round < 400; round++) {
        random_level(&made, &seed, 0, round % 4);
        const ls_scene *scene = &made.scene;
        const ls_fixed size = scene->map.tile_size, speed = size / 8;
        const ls_convex unit = ls_circle(between(&seed, size / 8, round % 3 ? size / 2 : size));
        ls_path_request request = {
            ls_move(scene, &unit, random_place(&seed, &scene->map), AT(0, 0)).at,
            random_place(&seed, &scene->map), unit.radius};
        ls_path path = find(&made, request);
        if (path.status != LS_PATH_FOUND || ls_overlap(scene, &unit, request.from).kind)
            continue;
        const ls_vec2 end = points[path.count - 1];
        for (int tick = 0; ls_vec2_distance(request.from, end) > 1; tick++) {
            assert_true(tick < 800 && find(&made, request).status == LS_PATH_FOUND);
            ls_vec2 way = ls_vec2_sub(points[0], request.from);
            if (ls_vec2_length(way) > speed)
                way = ls_vec2_scale(ls_vec2_normalise(way), speed);
            request.from = ls_move(scene, &unit, request.from, way).at;
        }
        arrivals++;
    }
    assert_true(arrivals > 150);
}

TEST(a_path_starts_at_the_units_own_tile_only_to_get_round_a_wall) {
    level made;
    DRAW_LEVEL(&made, "4...");
    find(&made, (ls_path_request){AT(0.7, 0.5), AT(3.5, 0.5), LS_FIXED(0.4)});
    assert_at(points[0], AT(1.5, 0.5));
    DRAW_LEVEL(&made, "....", ".###");
    find(&made, (ls_path_request){AT(0.55, 0.9), AT(3.5, 0.5), LS_FIXED(0.4)});
    assert_at(points[0], AT(0.5, 0.5));
}

TEST(a_wide_unit_takes_the_wide_door) {
    level made;
    DRAW_LEVEL(&made, "..#..", ".....", "..#..", ".....", ".....");
    assert_int_equal(find(&made, (ls_path_request){AT(1, 1.5), AT(4, 1.5), ONE / 2}).count, 1);
    assert_int_equal(find(&made, (ls_path_request){AT(1, 1), AT(4, 1), ONE}).count, 3);
    assert_at(points[0], AT(1, 4));
    assert_int_equal(find(&made, (ls_path_request){AT(1, 1), AT(4, 1), ONE + 1}).status,
                     LS_PATH_NONE);
}

TEST(a_search_says_why_it_falls_short) {
    level made;
    DRAW_LEVEL(&made, ".#...#.", ".#.#.#.", "...#.#.");
    ls_path_request request = {AT(0.5, 0.5), AT(6.5, 1.5), ONE / 4};
    ls_path path = find(&made, request);
    assert_true(path.status == LS_PATH_PARTIAL && !path.truncated);
    assert_at(points[path.count - 1], AT(4.5, 1.5));
    request.to = AT(4.9, 2.5); // Too near the wall for this unit.
    path = find(&made, request);
    assert_int_equal(path.status, LS_PATH_FOUND);
    assert_at(points[path.count - 1], AT(4.5, 2.5));
    path = ls_find_path(&made.scene, &request, scratch, LS_PATH_SCRATCH_BYTES(21), points, 2);
    assert_true(path.status == LS_PATH_FOUND && path.truncated && path.count == 2);
    path = ls_find_path(&made.scene, &request, scratch, LS_PATH_SCRATCH_BYTES(21) - 1, points, 2);
    assert_int_equal(path.status, LS_PATH_NO_MEMORY);
    request.max_tiles = 3;
    path = find(&made, request);
    assert_true(path.status == LS_PATH_PARTIAL && path.cost == 2 * ONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_path_is_as_cheap_as_dijkstras_and_smoothing_keeps_it_clear_and_no_dearer),
        cmocka_unit_test(a_flow_field_leads_to_the_cheapest_goal_from_everywhere),
        cmocka_unit_test(a_mover_that_follows_a_path_or_a_flow_field_arrives),
        cmocka_unit_test(a_slow_mover_that_searches_again_at_every_step_arrives),
        cmocka_unit_test(a_path_starts_at_the_units_own_tile_only_to_get_round_a_wall),
        cmocka_unit_test(a_wide_unit_takes_the_wide_door),
        cmocka_unit_test(a_search_says_why_it_falls_short),
    };
    return RUN_TESTS(tests);
}
