#include "reference.h"

enum { GLASS = 10, WALL };

static const ls_tile_kind KINDS[] = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4},          {0, 5},
                                     {0, 6}, {0, 7}, {0, 8}, {0, 9}, {LS_LAYER(1), 0}};

static void start_level(level *out, uint32_t width, uint32_t height, ls_fixed tile_size) {
    memset(out, 0, sizeof *out);
    out->scene.map = LS_TILEMAP(out->tiles, width * height, width, tile_size);
    out->scene.map.kinds = KINDS, out->scene.map.kind_count = WALL;
    out->scene.obstacles = out->obstacles;
}

void draw_level(level *out, const char *const *rows) {
    uint32_t width = (uint32_t)strlen(rows[0]), height = 0;
    while (rows[height])
        height++;
    start_level(out, width, height, ONE);
    for (uint32_t i = 0; i < width * height; i++) {
        char tile = rows[i / width][i % width];
        out->tiles[i] = tile == '#'                  ? WALL
                        : tile == '='                ? GLASS
                        : tile >= '1' && tile <= '9' ? (uint16_t)(tile - '0')
                                                     : 0;
    }
}

void random_level(level *out, uint64_t *seed, uint32_t obstacles, bool weighted) {
    static const ls_fixed sizes[] = {ONE, ONE, LS_FIXED(0.37), 32 * ONE};
    const uint32_t width = 4 + draw(seed, MAX_SIDE - 3), height = 4 + draw(seed, MAX_SIDE - 3);
    const uint32_t walls = draw(seed, 40);
    const ls_fixed size = sizes[draw(seed, 4)];
    start_level(out, width, height, size);
    out->scene.map.origin = random_vector(seed, draw(seed, 2) ? 30000 * ONE : 10 * ONE);
    out->scene.ignores = draw(seed, 2) ? LS_LAYER(1) : 0;
    for (uint32_t i = 0; i < width * height; i++)
        out->tiles[i] = (uint16_t)(draw(seed, 100) < walls      ? GLASS + draw(seed, 4)
                                   : weighted && !draw(seed, 3) ? draw(seed, 10)
                                                                : 0);
    for (; out->scene.obstacle_count < obstacles; out->scene.obstacle_count++) {
        ls_obstacle *obstacle = &out->obstacles[out->scene.obstacle_count];
        obstacle->at = random_place(seed, &out->scene.map);
        obstacle->shape = random_shape(seed, 3 * size);
        obstacle->layer = (uint8_t)draw(seed, 3);
    }
}

bool is_wall(const ls_scene *scene, int column, int row) {
    const int width = (int)scene->map.width;
    if (column < 0 || row < 0 || column >= width || row >= (int)scene->map.height)
        return true;
    const uint16_t tile = ((const uint16_t *)scene->map.tiles)[row * width + column];
    return tile > GLASS || (tile == GLASS && !scene->ignores);
}

ls_fixed between(uint64_t *seed, ls_fixed least, ls_fixed most) {
    return (ls_fixed)((int64_t)least + draw(seed, (uint32_t)((int64_t)most - least + 1)));
}

ls_vec2 random_vector(uint64_t *seed, ls_fixed size) {
    const ls_fixed x = between(seed, -size, size);
    return ls_vec2_of(x, between(seed, -size, size));
}

ls_convex random_shape(uint64_t *seed, ls_fixed size) {
    ls_vec2 points[LS_MAX_VERTICES];
    for (int i = 0; i < LS_MAX_VERTICES; i++)
        points[i] = random_vector(seed, size / 2);
    const ls_fixed a = draw(seed, 3) ? between(seed, size / 16, size / 2) : size / 2;
    const ls_fixed b = draw(seed, 3) ? between(seed, size / 16, size / 2) : size / 2;
    const uint32_t kind = draw(seed, 6);
    ls_convex shape = kind == 0   ? ls_circle(a)
                      : kind <= 2 ? ls_box(a, b)
                      : kind == 3 ? ls_capsule(points[0], points[1], a)
                                  : ls_polygon(points, 3 + draw(seed, 6));
    if (kind == 5)
        shape.radius = a;
    return kind == 2 ? ls_rotated(&shape, between(seed, 0, ONE)) : shape;
}

ls_vec2 random_place(uint64_t *seed, const ls_tilemap *map) {
    const ls_fixed size = map->tile_size;
    ls_fixed x = between(seed, 0, (ls_fixed)map->width * size);
    ls_fixed y = between(seed, 0, (ls_fixed)map->height * size);
    const uint32_t snap = draw(seed, 6);
    x -= snap < 2 ? x % size : snap == 2 ? x % size - size / 2 : 0;
    y -= snap == 1 || snap == 3 ? y % size : snap == 2 ? y % size - size / 2 : 0;
    return ls_vec2_add(map->origin, ls_vec2_of(x, y));
}

// The gap between two shapes is the greatest, over all axes, of the gap between their projections.
// The best axis is square to a line between two points of one set, or along a line between a point
// of each, so trying all of those finds it.
typedef struct points {
    double x[2 * LS_MAX_VERTICES], y[2 * LS_MAX_VERTICES];
    int count;
} points;

static void add_points(points *all, const ls_convex *shape, double x, double y) {
    for (uint32_t i = 0; i < shape->vertices.count || i == 0; i++, all->count++) {
        all->x[all->count] = x + (shape->vertices.count ? shape->vertices.items[i].x : 0);
        all->y[all->count] = y + (shape->vertices.count ? shape->vertices.items[i].y : 0);
    }
}

static double gap_on_axis(const points *a, const points *b, double x, double y) {
    const double length = sqrt(x * x + y * y);
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int set = 0; set < 2; set++)
        for (int i = 0; i < (set ? b : a)->count; i++) {
            double along = (set ? b : a)->x[i] * x + (set ? b : a)->y[i] * y;
            low[set] = along < low[set] ? along : low[set];
            high[set] = along > high[set] ? along : high[set];
        }
    return length > 0 ? fmax(low[0] - high[1], low[1] - high[0]) / length : -INFINITY;
}

static double gap_of_points(const points *a, const points *b) {
    double gap = gap_on_axis(a, b, 1, 0);
    for (int set = 0; set < 2; set++) {
        const points *own = set ? b : a;
        for (int i = 0; i < own->count; i++)
            for (int j = 0; j < i; j++)
                gap = fmax(gap, gap_on_axis(a, b, own->y[i] - own->y[j], own->x[j] - own->x[i]));
    }
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            gap = fmax(gap, gap_on_axis(a, b, a->x[i] - b->x[j], a->y[i] - b->y[j]));
    return gap;
}

static double gap_to(const points *own, double radius, const ls_convex *other, double x, double y) {
    points others = {.count = 0};
    add_points(&others, other, x, y);
    return gap_of_points(own, &others) - radius - other->radius;
}

double gap_between(const ls_convex *a, double ax, double ay, const ls_convex *b, ls_vec2 b_at) {
    points own = {.count = 0};
    add_points(&own, a, ax - b_at.x, ay - b_at.y);
    return gap_to(&own, a->radius, b, 0, 0);
}

// The points are relative to the map's origin. Tiles that are far away are left out.
static double gap_to_scene(const ls_scene *scene, const points *own, double radius) {
    const ls_tilemap *map = &scene->map;
    const ls_fixed size = map->tile_size;
    double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (int i = 0; i < own->count; i++) {
        left = fmin(left, own->x[i] - radius), right = fmax(right, own->x[i] + radius);
        top = fmin(top, own->y[i] - radius), bottom = fmax(bottom, own->y[i] + radius);
    }
    double gap = fmin(fmin(left, top),
                      fmin((double)map->width * size - right, (double)map->height * size - bottom));
    const ls_convex tile = {0, {4, {{0, 0}, {size, 0}, {size, size}, {0, size}}}};
    for (int row = 0; row < (int)map->height; row++)
        for (int column = 0; column < (int)map->width; column++) {
            const double x = (double)column * size, y = (double)row * size;
            if (x - right < 99 && left - x - size < 99 && y - bottom < 99 && top - y - size < 99 &&
                is_wall(scene, column, row))
                gap = fmin(gap, gap_to(own, radius, &tile, x, y));
        }
    for (uint32_t i = 0; i < scene->obstacle_count; i++) {
        const ls_obstacle *other = &scene->obstacles[i];
        if (!(scene->ignores >> other->layer & 1))
            gap = fmin(gap, gap_to(own, radius, &other->shape, (double)other->at.x - map->origin.x,
                                   (double)other->at.y - map->origin.y));
    }
    return gap;
}

double gap_in(const ls_scene *scene, const ls_convex *shape, double x, double y) {
    points own = {.count = 0};
    add_points(&own, shape, x - scene->map.origin.x, y - scene->map.origin.y);
    return gap_to_scene(scene, &own, shape->radius);
}

double gap_along(const ls_scene *scene, const ls_convex *shape, ls_vec2 from, ls_vec2 to) {
    const ls_vec2 origin = scene->map.origin;
    points own = {.count = 0};
    add_points(&own, shape, (double)from.x - origin.x, (double)from.y - origin.y);
    add_points(&own, shape, (double)to.x - origin.x, (double)to.y - origin.y);
    return gap_to_scene(scene, &own, shape->radius);
}
