// Calls each function of the 2D kit in seeded scenes, and prints a digest of all that it gave.
// Modules inline the kit, so a game that is built again keeps its hashes only if these stay.
#include <inttypes.h>
#include <lockstep/kit.h>
#include <stdio.h>

enum { SIDE = 16, TILES = SIDE * SIDE, OBSTACLES = 4, SCENES = 150, CALLS = 20, MOST = 6 };
enum { TINY = 40 }; // In 65,536ths. Such shapes and motions meet the kit's tolerances.
enum {
    SHAPES,
    TILE_PLACES,
    OVERLAP,
    OVERLAP_ALL,
    RAY_CAST,
    SHAPE_CAST,
    MOVE,
    PATH,
    FLOW,
    SIGHT,
    FIELD_OF_VIEW,
    PARTS
};
static const char *const NAMES[PARTS] = {"shapes",   "tiles",      "overlap",      "overlap_all",
                                         "ray_cast", "shape_cast", "move",         "path",
                                         "flow",     "sight",      "field_of_view"};
static const ls_tile_kind KINDS[] = {{0, 1}, {0, 3}, {LS_LAYER(1), 0}, {LS_ALL_LAYERS, 0}};

static uint64_t seed = 1, digests[PARTS];

static int32_t below(int32_t bound) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((seed >> 33) % (uint64_t)bound);
}

// Some places lie on the tiles' edges, where ties are broken, and a few outside the map.
static ls_vec2 place(void) {
    int32_t grain = below(4) ? 1 : LS_FIXED(0.5);
    ls_fixed x = below(LS_FIXED(SIDE + 1)) / grain * grain;
    ls_fixed y = below(LS_FIXED(SIDE + 1)) / grain * grain;
    return ls_vec2_of(x - LS_FIXED(0.5), y - LS_FIXED(0.5));
}

static void note_all(int part, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = (digests[part] + (uint64_t)numbers[i] + 1) * 0x9e3779b97f4a7c15U;
        digests[part] = mixed ^ mixed >> 32;
    }
}

#define NOTE(part, ...)                                                                            \
    note_all(part, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void note_hit(int part, ls_hit hit) {
    NOTE(part, hit.kind, (int64_t)hit.entity, hit.column, hit.row, hit.obstacle, hit.at.x, hit.at.y,
         hit.normal.x, hit.normal.y, hit.distance, hit.depth);
}

static ls_convex make_shape(ls_fixed most) {
    ls_fixed size = 1 + below(below(8) ? most : TINY);
    ls_vec2 points[MOST];
    for (int i = 0; i < MOST; i++) {
        points[i].x = below(2 * size) - size;
        points[i].y = below(2 * size) - size;
    }
    const ls_convex shapes[] = {ls_circle(size), ls_box(size, size / 2), ls_polygon(points, MOST),
                                ls_capsule(points[0], points[1], size / 3)};
    ls_convex shape = shapes[below(4)];
    if (below(2))
        shape = ls_rotated(&shape, below(LS_FIXED_ONE));
    NOTE(SHAPES, shape.radius, shape.vertices.count);
    for (uint32_t i = 0; i < shape.vertices.count; i++)
        NOTE(SHAPES, shape.vertices.items[i].x, shape.vertices.items[i].y);
    return shape;
}

static void collide(const ls_scene *scene, ls_vec2 from, ls_vec2 to) {
    const ls_convex shape = make_shape(LS_FIXED(0.7));
    ls_hit hits[MOST];
    uint32_t count = ls_overlap_all(scene, &shape, from, hits, MOST);
    NOTE(OVERLAP_ALL, count);
    for (uint32_t i = 0; i < count && i < MOST; i++)
        note_hit(OVERLAP_ALL, hits[i]);
    note_hit(OVERLAP, ls_overlap(scene, &shape, from));
    note_hit(RAY_CAST, ls_ray_cast(scene, from, to));
    note_hit(SHAPE_CAST, ls_shape_cast(scene, &shape, from, to));
    const ls_moved moved = ls_move(scene, &shape, from, ls_vec2_sub(to, from));
    NOTE(MOVE, moved.at.x, moved.at.y, moved.velocity.x, moved.velocity.y, moved.stuck,
         moved.hit_count);
    for (uint32_t i = 0; i < moved.hit_count; i++)
        note_hit(MOVE, moved.hits[i]);
}

static void find_ways(const ls_scene *scene, ls_vec2 from, ls_vec2 to) {
    static uint64_t scratch[LS_PATH_SCRATCH_BYTES(TILES) / sizeof(uint64_t) + 1];
    ls_path_request request = {.from = from, .to = to, .radius = below(LS_FIXED(0.7))};
    request.max_tiles = below(4) ? 0 : SIDE;
    request.unsmoothed = !below(4);
    ls_vec2 points[MOST], next = {0};
    const ls_path path = ls_find_path(scene, &request, scratch, sizeof scratch, points, MOST);
    NOTE(PATH, path.status, path.count, path.truncated, (int64_t)path.cost);
    for (uint32_t i = 0; i < path.count; i++)
        NOTE(PATH, points[i].x, points[i].y);

    uint8_t flow[TILES] = {0};
    NOTE(FLOW, ls_find_flow(scene, request.radius, &to, 1, scratch, sizeof scratch, flow));
    for (int i = 0; i < TILES; i++)
        NOTE(FLOW, flow[i]);
    if (ls_follow_flow(&scene->map, request.radius, flow, from, &next))
        NOTE(FLOW, next.x, next.y);
}

static void look(const ls_scene *scene, ls_vec2 from, ls_vec2 to) {
    ls_observer observer = {.at = from, .range = below(LS_FIXED(SIDE))};
    observer.facing = below(LS_FIXED_ONE);
    observer.arc = below(2) ? 0 : below(LS_FIXED_ONE);
    observer.team = (uint8_t)below(8);
    const ls_fixed radius = below(LS_FIXED_ONE);
    NOTE(SIGHT, ls_line_of_sight(scene, from, to), ls_sees(scene, &observer, to, radius),
         (int64_t)ls_seen_by(scene, &observer, 1, to, radius));
    uint8_t seen[TILES] = {0};
    ls_field_of_view(scene, &observer, seen);
    for (int i = 0; i < TILES; i++)
        NOTE(FIELD_OF_VIEW, seen[i]);

    const int32_t column = ls_tile_column(&scene->map, to.x), row = ls_tile_row(&scene->map, to.y);
    const ls_vec2 centre = ls_tile_centre(&scene->map, column, row);
    const ls_tile_kind kind = ls_tile_kind_at(&scene->map, column, row);
    NOTE(TILE_PLACES, column, row, centre.x, centre.y, kind.layers, kind.cost);
}

static void try_scene(void) {
    uint8_t tiles[TILES];
    const int32_t open_share = below(3) ? 100 : 1 << below(7); // In percent.
    for (int i = 0; i < TILES; i++)
        tiles[i] = (uint8_t)(below(100) < open_share ? ls_max32(below(20) - 16, 0) : 3);
    ls_obstacle obstacles[OBSTACLES] = {0};
    for (int i = 0; i < OBSTACLES; i++) {
        obstacles[i].at = place();
        obstacles[i].shape = make_shape(LS_FIXED(1.5));
        obstacles[i].layer = (uint8_t)below(2);
    }
    ls_scene scene = {.map = LS_TILEMAP(tiles, TILES, SIDE, LS_FIXED_ONE),
                      .obstacles = obstacles,
                      .obstacle_count = OBSTACLES,
                      .ignores = below(2) ? LS_LAYER(1) : 0};
    scene.map.kinds = KINDS;
    scene.map.kind_count = sizeof KINDS / sizeof *KINDS;
    for (int i = 0; i < CALLS; i++) {
        const ls_vec2 from = place();
        const ls_vec2 to = place();
        collide(&scene, from, to);
        collide(&scene, from, ls_vec2_of(from.x + below(TINY), from.y + 1));
        find_ways(&scene, from, to);
        look(&scene, from, to);
    }
}

int main(void) {
    for (int i = 0; i < SCENES; i++)
        try_scene();
    for (int part = 0; part < PARTS; part++)
        printf("%s %016" PRIx64 "\n", NAMES[part], digests[part]);
}
