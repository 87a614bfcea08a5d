// The 2D kit: queries and paths on a 512 by 512 map, and 10,000 pushing circles.
#include "circles.h"

#include "base/error.h"
#include "base/numbers.h"
#include "os/clock.h"
#include <lockstep/kit.h>
#include <stdio.h>

enum { SIDE = 512, TILES = SIDE * SIDE, PLACES = 4096, ROUNDS = 7, WARM_TICKS = 120, TICKS = 30 };

#define RADIUS LS_FIXED(0.4)

static uint8_t tiles[TILES], bytes[TILES];
static uint64_t scratch[LS_PATH_SCRATCH_BYTES(TILES) / 8];
static ls_vec2 places[PLACES], ways[PLACES];
static ls_scene scene;

static uint32_t below(uint64_t *seed, uint32_t bound) {
    return (uint32_t)(ls_mix64(++*seed) % bound);
}

// Blocks of up to 8 by 8 tiles, which cover about a fifth of the map.
static void make_map(void) {
    uint64_t seed = 0;
    scene.map = LS_TILEMAP(tiles, TILES, SIDE, LS_FIXED_ONE);
    for (int block = 0; block < 3000; block++) {
        const uint32_t left = below(&seed, SIDE - 8), top = below(&seed, SIDE - 8);
        const uint32_t width = 1 + below(&seed, 8), height = 1 + below(&seed, 8);
        for (uint32_t row = top; row < top + height; row++)
            memset(&tiles[row * SIDE + left], 1, width);
    }
    const ls_vec2 middle = ls_move(&scene, &(ls_convex){.radius = RADIUS},
                                   ls_tile_centre(&scene.map, SIDE / 2, SIDE / 2), ways[0])
                               .at;
    LS_ASSERT(ls_find_flow(&scene, RADIUS, &middle, 1, scratch, sizeof scratch, bytes));
    for (uint32_t i = 0; i < PLACES;) {
        const uint32_t at = below(&seed, TILES);
        places[i] = ls_tile_centre(&scene.map, (int32_t)(at % SIDE), (int32_t)(at / SIDE));
        ways[i] = ls_vec2_from_angle((ls_fixed)below(&seed, LS_FIXED_ONE));
        i += bytes[at] != 0; // So that all places are connected.
    }
}

// Each workload returns a size, which the table shows the mean of.

static double cast_ray(uint32_t i) {
    const ls_vec2 to = ls_vec2_add(places[i], ls_vec2_scale(ways[i], LS_FIXED(1000)));
    const ls_hit hit = ls_ray_cast(&scene, places[i], to);
    LS_ASSERT(hit.kind == LS_HIT_TILE);
    return ls_fixed_to_double(hit.distance);
}

static double move_in_the_open(uint32_t i) {
    const ls_convex shape = ls_circle(RADIUS);
    const ls_moved moved =
        ls_move(&scene, &shape, places[i], ls_vec2_scale(ways[i], LS_FIXED(0.09)));
    LS_ASSERT(!moved.hit_count);
    return 0.09;
}

static double move_along_a_wall(uint32_t i) {
    static const uint8_t rows[2][8] = {{0}, {1, 1, 1, 1, 1, 1, 1, 1}};
    const ls_scene corridor = {.map = LS_TILEMAP((const uint8_t *)rows, 16, 8, LS_FIXED_ONE)};
    const ls_convex shape = ls_circle(RADIUS);
    const ls_vec2 at = {LS_FIXED(4) + ways[i].x, LS_FIXED_ONE - RADIUS};
    const ls_moved moved = ls_move(&corridor, &shape, at, ls_vec2_of(LS_FIXED(0.2), LS_FIXED(0.1)));
    LS_ASSERT(moved.at.x == at.x + LS_FIXED(0.2) && moved.at.y == at.y);
    return 0.2;
}

static double look_around(uint32_t i) {
    const ls_observer observer = {.at = places[i], .range = LS_FIXED(16), .team = 7};
    const int32_t own = ls_fixed_floor(places[i].y) * SIDE + ls_fixed_floor(places[i].x);
    bytes[own] = 0;
    ls_field_of_view(&scene, &observer, bytes);
    LS_ASSERT(bytes[own]);
    return 16;
}

static double find_path(uint32_t i) {
    ls_vec2 points[256];
    const ls_path_request request = {.from = places[i], .to = places[i + 1], .radius = RADIUS};
    const ls_path path = ls_find_path(&scene, &request, scratch, sizeof scratch, points, 256);
    LS_ASSERT(path.status == LS_PATH_FOUND && !path.truncated);
    return (double)path.cost / LS_FIXED_ONE;
}

static double find_flow(uint32_t i) {
    ls_vec2 next;
    LS_ASSERT(ls_find_flow(&scene, RADIUS, &places[i], 1, scratch, sizeof scratch, bytes));
    LS_ASSERT(ls_follow_flow(&scene.map, RADIUS, bytes, places[i + 1], &next));
    return SIDE;
}

static const struct {
    const char *name;
    double (*run)(uint32_t i);
    uint32_t count;
} WORKLOADS[] = {{"A ray cast", cast_ray, PLACES},
                 {"A move in the open", move_in_the_open, PLACES},
                 {"A move along a wall", move_along_a_wall, PLACES},
                 {"A field of view", look_around, 256},
                 {"A path, smoothed", find_path, 64},
                 {"A flow field", find_flow, 2}};

static void time_queries(void) {
    printf("On a %d by %d map, in microseconds, over %d rounds.\n\n", SIDE, SIDE, ROUNDS);
    printf("%-24s %10s %10s %10s\n", "", "best", "worst", "tiles");
    for (size_t i = 0; i < LS_COUNT_OF(WORKLOADS); i++) {
        uint64_t best_ns = UINT64_MAX, worst_ns = 0;
        double size = 0, count = WORKLOADS[i].count;
        for (int round = 0; round < ROUNDS; round++) {
            const uint64_t start_ns = ls_now_ns();
            for (uint32_t place = 0; place < WORKLOADS[i].count; place++)
                size += WORKLOADS[i].run(place);
            const uint64_t taken_ns = ls_now_ns() - start_ns;
            best_ns = ls_min_u64(best_ns, taken_ns), worst_ns = ls_max_u64(worst_ns, taken_ns);
        }
        printf("%-24s %10.3f %10.3f %10.2f\n", WORKLOADS[i].name, (double)best_ns / count / 1e3,
               (double)worst_ns / count / 1e3, size / count / ROUNDS);
    }
}

static uint64_t mean_tick_ns(ls_world *world, uint32_t ticks) {
    const uint64_t start_ns = ls_now_ns();
    for (uint32_t tick = 0; tick < ticks; tick++) {
        LS_ASSERT(ls_world_step(world, NULL, NULL));
        ls_world_hash(world);
    }
    return (ls_now_ns() - start_ns) / ticks;
}

static void time_circles(const ls_executor *two_workers, uint32_t fixed_steps) {
    ls_world *worlds[] = {circles_world(NULL, fixed_steps),
                          circles_world(two_workers, fixed_steps)};
    uint64_t best_ns[] = {UINT64_MAX, UINT64_MAX}, worst_ns[] = {0, 0};
    for (int i = 0; i < 2; i++)
        mean_tick_ns(worlds[i], WARM_TICKS);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < 2; i++) {
            const uint64_t taken_ns = mean_tick_ns(worlds[i], TICKS);
            best_ns[i] = ls_min_u64(best_ns[i], taken_ns);
            worst_ns[i] = ls_max_u64(worst_ns[i], taken_ns);
        }
    LS_ASSERT(ls_world_hash(worlds[0]) == ls_world_hash(worlds[1]));
    double mean, deepest;
    circles_overlap(worlds[0], &mean, &deepest);
    printf("%-12u", fixed_steps);
    for (int i = 0; i < 2; i++)
        printf(" %6.2f to %5.2f", (double)best_ns[i] / 1e6, (double)worst_ns[i] / 1e6);
    printf(" %10.2f %14.3f %8.3f\n", (double)best_ns[0] / (double)best_ns[1], mean, deepest);
    ls_world_destroy(worlds[0]), ls_world_destroy(worlds[1]);
}

int main(void) {
    make_map();
    time_queries();
    ls_pool *pool = ls_pool_create(2, NULL);
    LS_ASSERT(pool);
    printf("\nA hashed tick of %d circles, in milliseconds. Overlaps are in diameters.\n\n",
           CIRCLES);
    printf("%-12s %15s %15s %10s %14s %8s\n", "fixed steps", "1 worker", "2 workers", "speed-up",
           "mean overlap", "deepest");
    for (uint32_t fixed_steps = 1; fixed_steps <= 2; fixed_steps++)
        time_circles(ls_pool_executor(pool), fixed_steps);
    ls_pool_destroy(pool);
    return 0;
}
