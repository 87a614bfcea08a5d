// Random scenes, and plain geometry in doubles that shares no code or method with the kit's.
#ifndef LS_TESTS_KIT_REFERENCE_H
#define LS_TESTS_KIT_REFERENCE_H

#include "support/test.h"

#include <lockstep/kit.h>
#include <math.h>

#define ONE LS_FIXED_ONE
#define AT(x, y) ls_vec2_of(LS_FIXED(x), LS_FIXED(y))

#define assert_near(value, wanted, tolerance)                                                      \
    do {                                                                                           \
        if (!(fabs((double)(value) - (double)(wanted)) <= (tolerance)))                            \
            fail_msg("%s is %.1f, not %.1f", #value, (double)(value), (double)(wanted));           \
    } while (0)
#define assert_at(value, wanted)                                                                   \
    do {                                                                                           \
        assert_near((value).x, (wanted).x, 0);                                                     \
        assert_near((value).y, (wanted).y, 0);                                                     \
    } while (0)

enum { MAX_SIDE = 24, MAX_OBSTACLES = 6 };

// `scene` points into the level, so a level is never copied.
typedef struct level {
    ls_scene scene;
    uint16_t tiles[MAX_SIDE * MAX_SIDE];
    ls_obstacle obstacles[MAX_OBSTACLES];
} level;

// Rows of equal length, ended by NULL, with tiles of size 1: `#` is a wall, `=` a wall on layer 1,
// a digit open ground of that cost, and anything else open ground.
void draw_level(level *out, const char *const *rows);
#define DRAW_LEVEL(out, ...) draw_level(out, (const char *const[]){__VA_ARGS__, NULL})
void random_level(level *out, uint64_t *seed, uint32_t obstacles, bool weighted);
bool is_wall(const ls_scene *scene, int column, int row);

ls_fixed between(uint64_t *seed, ls_fixed least, ls_fixed most);
ls_vec2 random_vector(uint64_t *seed, ls_fixed size);
// It reaches no farther than `size`.
ls_convex random_shape(uint64_t *seed, ls_fixed size);
// Often on a corner, an edge or the centre of a tile, where the ties are.
ls_vec2 random_place(uint64_t *seed, const ls_tilemap *map);

// The distance between two shapes in steps of 1/65536, or minus the depth of their overlap.
double gap_between(const ls_convex *a, double ax, double ay, const ls_convex *b, ls_vec2 b_at);
// The least gap to any wall tile, edge of the map or obstacle.
double gap_in(const ls_scene *scene, const ls_convex *shape, double x, double y);
// The least such gap anywhere on a line.
double gap_along(const ls_scene *scene, const ls_convex *shape, ls_vec2 from, ls_vec2 to);

#endif
