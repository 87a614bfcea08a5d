// Neighbour queries and sweeps against brute force.
#include "unit/engine/trial.h"

#define POINTS 1200
#define TICKS 2
#define RADIUS 60
#define COARSE_BITS 4

typedef enum spread { EVEN, SPARSE, CLUMPED, STACKED, EXTREME, LINE, LONE, NOBODY, SPREADS } spread;

LS_COMPONENT(Place, (vec2, at), (u32, number));
LS_COMPONENT_WITH(Team, LS_ENABLEABLE, (u8, team));
LS_TAG(Odd);
LS_COMPONENT(Found, (u64, near), (u64, boxed), (entity, nearest), (u64, order), (u32, met),
             (i32, pull));
LS_STRUCT(Crowding, (u32, met, LS_DEFAULT(1)), (i32, pull));
LS_SINGLETON(Scene, (u8, spread));

static int32_t coordinate(spread spread, uint32_t number, uint32_t axis, uint64_t tick) {
    uint64_t seed = number * 2 + axis + (tick << 32), shared = number / 8 * 2 + axis;
    int32_t nearby = (int32_t)draw(&seed, 100);
    switch (spread) {
    case SPARSE: // Small groups, anywhere.
        return (int32_t)(draw(&shared, UINT32_MAX - 100) + (uint32_t)nearby);
    case CLUMPED:
        return (int32_t)(number % 3) * 70000 - 70050 + nearby;
    case STACKED:
        return nearby % 2 * RADIUS;
    case EXTREME:
        return draw(&seed, 2) ? INT32_MAX - nearby * 3 : INT32_MIN + nearby * 3;
    case LINE:
        return axis ? -7 : (int32_t)number * 20 - 9000 + nearby;
    default:
        return (int32_t)draw(&seed, 1500) - 1000;
    }
}

static uint32_t population(spread spread) { return spread < LONE ? POINTS : spread == LONE; }
static bool is_indexed(uint32_t number) { return number % 11 != 5; }

static ls_vec2 place_of(spread spread, uint32_t number, uint64_t tick) {
    return (ls_vec2){coordinate(spread, number, 0, tick), coordinate(spread, number, 1, tick)};
}

static void populate(ls_context *cx, spread spread) {
    LS_WRITE_SINGLETON(cx, Scene)->spread = (uint8_t)spread;
    for (uint32_t number = 0; number < population(spread); number++) {
        ls_entity entity = LS_SPAWN(cx, LS_VALUE(Place, .number = number),
                                    LS_VALUE(Team, (uint8_t)(number % 3)), LS_DEFAULTS(Found));
        if (number % 10 == 1)
            ls_add(cx, entity, LS_DEFAULTS(Odd));
        if (!is_indexed(number))
            ls_disable(cx, entity, LS_TYPE(Team));
    }
}

LS_SYSTEM(scatter, (write, Place, place), (read_singleton, Scene, scene)) {
    place->at = place_of(scene->spread, place->number, cx->tick);
}

LS_INDEX(Fine, (place, Place, at.x, at.y), (cell, 50), (carry, Team, team), (sort_rows, 1));
LS_INDEX(Rough, (place, Place, at.x, at.y), (cell, 128), (coarse, COARSE_BITS),
         (carry, Team, team));

// Some searches are far wider than a cell, and some span the plane.
static int32_t reach_of(uint32_t number) {
    return number % 100 == 0 ? INT32_MAX : number % 10 == 0 ? 700 : (int32_t)(number % 90);
}

static bool is_foe(const Fine_hit *hit, const void *team) {
    return hit->team != *(const uint8_t *)team;
}

LS_SYSTEM(search, (read, Place, place), (write, Found, found), (near, Fine)) {
    int32_t reach = reach_of(place->number);
    int64_t x = place->at.x, y = place->at.y;
    uint8_t team = place->number % 3;
    *found = (Found){0};
    LS_FOR_EACH_NEAR(cx, Fine, other, place->at.x, place->at.y, reach) {
        found->near += ls_mix64(other.entity + other.distance_squared + other.team);
        found->order = found->order * 31 + other.entity;
    }
    LS_FOR_EACH_IN_BOX(cx, Fine, other, x - reach, y - 3, x + 5, y + reach) {
        found->boxed += ls_mix64(other.entity + (uint32_t)other.x);
    }
    found->nearest = LS_NEAREST(cx, Fine, place->at.x, place->at.y, reach, is_foe, &team).entity;
}

#define SWEEP(name, Index, radius)                                                                 \
    LS_SWEEP(name, Index, Crowding, radius) {                                                      \
        result->met += 1 + 2048U * (self->team == other->team);                                    \
        result->pull += offset.x + 3 * offset.y + offset.distance_squared;                         \
    }

SWEEP(sweep_fine, Fine, RADIUS)
SWEEP(sweep_rough, Rough, 128)

LS_SYSTEM(keep, (swept, Crowding, crowding), (write, Found, found)) {
    found->met = crowding->met;
    found->pull = crowding->pull;
}

// Saturates, far above any radius squared.
static uint64_t distance_squared(int64_t dx, int64_t dy) {
    uint64_t xx = (uint64_t)dx * (uint64_t)dx, yy = (uint64_t)dy * (uint64_t)dy;
    return xx + yy < xx ? UINT64_MAX : xx + yy;
}

static void check_searches(const Found *found, const ls_vec2 *places, uint32_t count,
                           uint32_t number) {
    Found expected = {0};
    int64_t reach = reach_of(number);
    uint64_t least = UINT64_MAX;
    for (uint32_t other = 0; other < count; other++) {
        int64_t dx = (int64_t)places[other].x - places[number].x;
        int64_t dy = (int64_t)places[other].y - places[number].y;
        uint64_t squared = distance_squared(dx, dy);
        if (!is_indexed(other))
            continue;
        if (dx >= -reach && dx <= 5 && dy >= -3 && dy <= reach)
            expected.boxed += ls_mix64(nth(other) + (uint32_t)places[other].x);
        if (squared > (uint64_t)(reach * reach))
            continue;
        expected.near += ls_mix64(nth(other) + squared + other % 3);
        if (other % 3 != number % 3 && squared < least) {
            least = squared;
            expected.nearest = nth(other);
        }
    }
    assert_int_equal(found->near, expected.near);
    assert_int_equal(found->boxed, expected.boxed);
    assert_int_equal(found->nearest, expected.nearest);
}

static uint32_t check_sweep(const Found *found, const ls_vec2 *places, uint32_t count,
                            uint32_t number, bool rough) {
    int bits = rough ? COARSE_BITS : 0;
    uint64_t radius = rough ? 128 >> bits : RADIUS;
    Crowding expected = {.met = is_indexed(number)};
    for (uint32_t other = 0; is_indexed(number) && other < count; other++) {
        int64_t dx = (int64_t)(places[number].x >> bits) - (places[other].x >> bits);
        int64_t dy = (int64_t)(places[number].y >> bits) - (places[other].y >> bits);
        if (other == number || !is_indexed(other) || distance_squared(dx, dy) >= radius * radius)
            continue;
        expected.met += 1 + 2048U * (number % 3 == other % 3);
        expected.pull += (int32_t)(dx + 3 * dy + dx * dx + dy * dy);
    }
    assert_int_equal(found->met, expected.met);
    assert_int_equal(found->pull, expected.pull);
    return expected.met > 1;
}

static void check_spread(spread spread, void (*start)(ls_context *cx)) {
    const ls_game *games[] = {
        GAME(.start = start, LS_TYPES(Odd), LS_SYSTEMS(scatter, Fine, search, sweep_fine, keep)),
        GAME(.start = start, LS_TYPES(Odd), LS_SYSTEMS(scatter, Rough, sweep_rough, keep)),
    };
    ls_vec2 places[POINTS];
    uint32_t count = population(spread);
    for (uint32_t number = 0; number < count; number++)
        places[number] = place_of(spread, number, TICKS);
    for (int rough = 0; rough < 2; rough++) {
        ls_world *world = run_everywhere(games[rough], TICKS, NULL);
        uint32_t with_company = 0;
        for (uint32_t number = 0; number < count; number++) {
            const Found *found = FETCH(world, nth(number), Found);
            with_company += check_sweep(found, places, count, number, rough);
            if (!rough)
                check_searches(found, places, count, number);
        }
        assert_true(with_company >= count / 2);
        ls_world_destroy(world);
    }
}

#define SPREAD_TEST(name, spread)                                                                  \
    static void start_##spread(ls_context *cx) { populate(cx, spread); }                           \
    TEST(name) { check_spread(spread, start_##spread); }

SPREAD_TEST(an_even_crowd_around_the_origin, EVEN)
SPREAD_TEST(small_groups_all_over_the_plane, SPARSE)
SPREAD_TEST(three_dense_clumps, CLUMPED)
SPREAD_TEST(many_on_one_spot_exactly_a_radius_apart, STACKED)
SPREAD_TEST(the_four_corners_of_the_coordinates, EXTREME)
SPREAD_TEST(a_thin_line, LINE)
SPREAD_TEST(a_single_entry, LONE)
SPREAD_TEST(an_empty_index, NOBODY)

LS_SYSTEM(flee, (write, Place, place)) { place->at.x += 100000; }

TEST(an_index_is_a_copy_from_its_place_in_the_tick) {
    const ls_game *game =
        GAME(.start = start_LONE, LS_TYPES(Odd), LS_SYSTEMS(scatter, Fine, flee, search));
    ls_world *world = run_everywhere(game, 1, NULL);
    uint64_t squared = UINT64_C(100000) * 100000;
    assert_int_equal(FETCH(world, nth(0), Found)->near, ls_mix64(nth(0) + squared));
    ls_world_destroy(world);
}

LS_COMPONENT(Load, (i32, x), (bool, flag), (i8, tiny), (i16, small), (u16, word), (u64, large),
             (f32, real), (i64, searched), (i64, swept));
LS_STRUCT(Weight, (i64, total));
LS_INDEX(Loads, (place, Load, x, x), (cell, 64), (carry, Load, flag), (carry, Load, tiny),
         (carry, Load, small), (carry, Load, word), (carry, Load, large), (carry, Load, real));

#define WEIGHT(of)                                                                                 \
    ((int64_t)(of).large + (of).flag + (of).tiny + (of).small + (of).word + (int64_t)(of).real)

static const Load load = {0, true, -100, -30000, 65000, UINT64_C(1) << 40, -8.0F};

static void start_loads(ls_context *cx) {
    ls_instantiate(cx, &(ls_prefab){&(ls_value){LS_TYPE(Load), &load}, 1}, 20);
}

LS_SWEEP(weigh, Loads, Weight, 64) { result->total += WEIGHT(*other) + WEIGHT(*self); }

LS_SYSTEM(note_weights, (write, Load, own), (swept, Weight, weight), (near, Loads)) {
    own->swept = weight->total;
    LS_FOR_EACH_NEAR(cx, Loads, other, 0, 0, 1)
        own->searched += WEIGHT(other);
}

TEST(carried_fields_keep_their_sign_and_width) {
    const ls_game *game = GAME(.start = start_loads, LS_SYSTEMS(Loads, weigh, note_weights));
    ls_world *world = run_everywhere(game, 1, NULL);
    assert_int_equal(FETCH(world, nth(19), Load)->searched, 20 * WEIGHT(load));
    assert_int_equal(FETCH(world, nth(19), Load)->swept, 2 * 19 * WEIGHT(load));
    ls_world_destroy(world);
}

LS_COMPONENT(Bird, (i32, x), (u8, before), (vec2, speed), (u64, after), (vec2, searched),
             (vec2, swept));
LS_STRUCT(Flock, (i32, x), (i32, y));
LS_INDEX(Birds, (place, Bird, x, x), (cell, 64), (carry, Bird, before), (carry, Bird, speed),
         (carry, Bird, after));

static void start_birds(ls_context *cx) {
    for (int32_t i = 0; i < 20; i++)
        LS_SPAWN(cx, LS_VALUE(Bird, .before = 1, .speed = {i, -100 * i}, .after = 2));
}

LS_SWEEP(align, Birds, Flock, 64) {
    result->x += other->speed.x * other->before;
    result->y += other->speed.y * (int32_t)other->after;
}

LS_SYSTEM(note_speeds, (write, Bird, own), (swept, Flock, flock), (near, Birds)) {
    own->swept = (ls_vec2){flock->x, flock->y};
    LS_FOR_EACH_NEAR(cx, Birds, other, 0, 0, 1)
        own->searched = ls_vec2_add(own->searched, other.speed);
}

TEST(an_index_carries_a_vec2_between_other_fields) {
    const ls_game *game = GAME(.start = start_birds, LS_SYSTEMS(Birds, align, note_speeds));
    ls_world *world = run_everywhere(game, 1, NULL);
    const Bird bird = *FETCH(world, nth(10), Bird);
    assert_true(bird.searched.x == 190 && bird.searched.y == -19000);
    assert_true(bird.swept.x == 180 && bird.swept.y == -36000);
    ls_world_destroy(world);
}

LS_QUERY(plain, (read, Place, place), (with, Team), (without, Odd));

static uint32_t jumps_between_clumps(ls_world *world) {
    uint32_t count = 0, jumps = 0, clump = 0;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &plain, NULL), &count);
    for (uint32_t batch = 0; batch < count; batch++)
        for (uint32_t row = 0; row < batches[batch].count; row++) {
            uint32_t next = plain_rows_of(&batches[batch]).place.number[row] % 3;
            jumps += next != clump;
            clump = next;
        }
    ls_world_destroy(world);
    return jumps;
}

TEST(sorting_rows_brings_neighbours_together) {
    const ls_game *game =
        GAME(.start = start_CLUMPED, LS_TYPES(Odd, Found), LS_SYSTEMS(scatter, Fine));
    assert_true(jumps_between_clumps(run_everywhere(game, 0, NULL)) > 500);
    assert_true(jumps_between_clumps(run_everywhere(game, 2, NULL)) < 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_even_crowd_around_the_origin),
        cmocka_unit_test(small_groups_all_over_the_plane),
        cmocka_unit_test(three_dense_clumps),
        cmocka_unit_test(many_on_one_spot_exactly_a_radius_apart),
        cmocka_unit_test(the_four_corners_of_the_coordinates),
        cmocka_unit_test(a_thin_line),
        cmocka_unit_test(a_single_entry),
        cmocka_unit_test(an_empty_index),
        cmocka_unit_test(an_index_is_a_copy_from_its_place_in_the_tick),
        cmocka_unit_test(carried_fields_keep_their_sign_and_width),
        cmocka_unit_test(an_index_carries_a_vec2_between_other_fields),
        cmocka_unit_test(sorting_rows_brings_neighbours_together),
    };
    return RUN_TESTS(tests);
}
