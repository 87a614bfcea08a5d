// The search behind paths and flow fields. Nothing here is for games to use.
//
// A unit needs a square of tiles that is as wide as itself. Each such square is a node, numbered
// like its first tile, so a unit that is two tiles wide walks along the edges between tiles. A node
// costs as much as its dearest tile, and a step costs its length times the mean of its two nodes. A
// diagonal step needs both nodes beside it to be open. With a goal the search is A* with the octile
// distance, and without one it is Dijkstra's.
#ifndef LOCKSTEP_DETAIL_KIT_PATH_SEARCH_H
#define LOCKSTEP_DETAIL_KIT_PATH_SEARCH_H

#include <lockstep/kit/mover.h>

#define LS_PP_MAX_NODES (1U << 24)
#define LS_PP_NO_NODE UINT32_MAX
// Half the length of each kind of step, in fixed point.
enum { LS_PP_STRAIGHT = 32768, LS_PP_DIAGONAL = 46341 };
// A node's mark has its cost in the high byte, or 0 for a wall. The low four bits are the way back:
// 1 to 8 for a step, or LS_PP_SOURCE.
enum { LS_PP_WAY = 15, LS_PP_SOURCE = 9, LS_PP_PRICED = 16, LS_PP_CLOSED = 32 };

// The open node with the least `total` is next. `tie` has the rest of the way, and then the node.
typedef struct ls_pp_open_node {
    uint64_t total, tie;
} ls_pp_open_node;

typedef struct ls_pp_search {
    const ls_scene *scene;
    int64_t side; // The side of a node, in tiles.
    int32_t goal_x, goal_y;
    bool has_goal;
    uint32_t open_count;
    // In the scratch memory. Only the marks are cleared, and they say which other entries are set.
    ls_pp_open_node *open; // A binary heap.
    uint64_t *spent;
    uint32_t *places; // In the heap.
    uint16_t *marks;
} ls_pp_search;

#define LS_PP_BYTES_A_NODE 30

// Steps 0 to 3 are straight. Step i + 4 lies between steps i and i + 1, and i ^ 2 reverses step i.
LS_INLINE int32_t ls_pp_step_x(uint32_t step) { return (int32_t)(0x20021012U >> 4 * step & 3) - 1; }
LS_INLINE int32_t ls_pp_step_y(uint32_t step) { return (int32_t)(0x00220121U >> 4 * step & 3) - 1; }

LS_INLINE int64_t ls_pp_side_of(const ls_tilemap *map, ls_fixed radius) {
    return (2 * (int64_t)ls_clamp32(radius, 1, LS_MAX_EXTENT) - 1) / ls_pp_tile_size(map) + 1;
}

LS_INLINE ls_vec2 ls_pp_node_centre(const ls_tilemap *map, int64_t side, int64_t x, int64_t y) {
    int64_t size = ls_pp_tile_size(map), half = side * size / 2;
    return ls_pp_moved_by(map->origin, ls_pp_wide_of(x * size + half, y * size + half));
}

LS_KIT bool ls_pp_start_search(const ls_scene *scene, ls_fixed radius, void *scratch,
                               size_t scratch_bytes, ls_pp_search *search) {
    const uint64_t count = (uint64_t)scene->map.width * scene->map.height;
    if (!count || count > LS_PP_MAX_NODES || !scratch || scratch_bytes / LS_PP_BYTES_A_NODE < count)
        return false;
    memset(search, 0, sizeof *search);
    search->scene = scene, search->side = ls_pp_side_of(&scene->map, radius);
    search->open = (ls_pp_open_node *)scratch;
    search->spent = (uint64_t *)(search->open + count);
    search->places = (uint32_t *)(search->spent + count);
    search->marks = (uint16_t *)(search->places + count);
    memset(search->marks, 0, (size_t)count * sizeof *search->marks);
    return true;
}

LS_KIT uint16_t ls_pp_price(const ls_pp_search *search, int64_t x, int64_t y) {
    int32_t cost = 1;
    for (int64_t row = y; row < y + search->side; row++)
        for (int64_t column = x; column < x + search->side; column++) {
            if (ls_pp_is_wall(search->scene, column, row))
                return LS_PP_PRICED;
            cost = ls_max32(cost, ls_tile_kind_at(&search->scene->map, column, row).cost);
        }
    return (uint16_t)(cost << 8 | LS_PP_PRICED);
}

// A node's mark, which is priced when it is first needed.
LS_INLINE uint32_t ls_pp_mark_of(const ls_pp_search *search, int64_t x, int64_t y) {
    if (!ls_pp_in_map(&search->scene->map, x, y))
        return 0;
    uint16_t *mark = &search->marks[y * search->scene->map.width + x];
    if (!*mark)
        *mark = ls_pp_price(search, x, y);
    return *mark;
}

// The nearest node that covers a place and is usable: open in a search, or else set in `flow`.
LS_KIT uint32_t ls_pp_node_at(const ls_tilemap *map, int64_t side, ls_vec2 at,
                              const ls_pp_search *search, const uint8_t *flow) {
    const int64_t column = ls_tile_column(map, at.x), row = ls_tile_row(map, at.y);
    const int64_t right = ls_pp_min(column, map->width - side);
    uint32_t best = LS_PP_NO_NODE;
    uint64_t least = UINT64_MAX;
    for (int64_t y = ls_pp_max(row - side + 1, 0); y <= ls_pp_min(row, map->height - side); y++)
        for (int64_t x = ls_pp_max(column - side + 1, 0); x <= right; x++) {
            uint64_t squared = ls_vec2_distance_squared(at, ls_pp_node_centre(map, side, x, y));
            uint32_t node = (uint32_t)(y * map->width + x);
            if (squared < least && (search ? ls_pp_mark_of(search, x, y) >> 8 : flow[node]))
                best = node, least = squared;
        }
    return best;
}

LS_INLINE bool ls_pp_comes_first(ls_pp_open_node a, ls_pp_open_node b) {
    return (a.total < b.total) | ((a.total == b.total) & (a.tie < b.tie));
}

LS_INLINE uint32_t ls_pp_node_in(ls_pp_open_node entry) {
    return entry.tie & (LS_PP_MAX_NODES - 1);
}

LS_INLINE void ls_pp_put_open(ls_pp_search *search, uint32_t place, ls_pp_open_node entry) {
    search->open[place] = entry, search->places[ls_pp_node_in(entry)] = place;
}

LS_INLINE void ls_pp_sift_up(ls_pp_search *search, uint32_t place, ls_pp_open_node entry) {
    for (; place && ls_pp_comes_first(entry, search->open[(place - 1) / 2]);
         place = (place - 1) / 2)
        ls_pp_put_open(search, place, search->open[(place - 1) / 2]);
    ls_pp_put_open(search, place, entry);
}

// Closes the best open node.
LS_INLINE ls_pp_open_node ls_pp_take_open(ls_pp_search *search) {
    const ls_pp_open_node best = search->open[0], last = search->open[--search->open_count];
    uint32_t place = 0;
    for (uint32_t child = 1; child < search->open_count; place = child, child = 2 * child + 1) {
        child += child + 1 < search->open_count &&
                 ls_pp_comes_first(search->open[child + 1], search->open[child]);
        ls_pp_put_open(search, place, search->open[child]);
    }
    ls_pp_sift_up(search, place, last);
    search->marks[ls_pp_node_in(best)] |= LS_PP_CLOSED;
    return best;
}

// Records a way to a node, if it is the cheapest so far.
LS_INLINE void ls_pp_reach_node(ls_pp_search *search, int32_t x, int32_t y, uint64_t spent,
                                uint32_t way) {
    const uint32_t node = (uint32_t)y * search->scene->map.width + (uint32_t)x;
    const uint32_t mark = search->marks[node];
    if (mark & LS_PP_WAY && search->spent[node] <= spent)
        return;
    search->marks[node] = (uint16_t)((mark & ~(uint32_t)LS_PP_WAY) | way);
    search->spent[node] = spent;
    uint64_t rest = 0;
    if (search->has_goal) {
        int64_t dx = ls_pp_abs(x - search->goal_x), dy = ls_pp_abs(y - search->goal_y);
        rest = (uint64_t)(ls_pp_max(dx, dy) * LS_PP_STRAIGHT +
                          ls_pp_min(dx, dy) * (LS_PP_DIAGONAL - LS_PP_STRAIGHT));
    }
    const ls_pp_open_node entry = {spent + 2 * rest, rest << 24 | node};
    ls_pp_sift_up(search, mark & LS_PP_WAY ? search->places[node] : search->open_count++, entry);
}

LS_KIT void ls_pp_add_source(ls_pp_search *search, uint32_t node) {
    const uint32_t width = search->scene->map.width;
    ls_pp_reach_node(search, (int32_t)(node % width), (int32_t)(node / width), 0, LS_PP_SOURCE);
}

// Closes up to `max_nodes` nodes, and returns the one of them that is nearest to the goal.
LS_KIT uint32_t ls_pp_run_search(ls_pp_search *search, uint32_t max_nodes) {
    const uint32_t width = search->scene->map.width;
    ls_pp_open_node nearest = {0, UINT64_MAX};
    for (; search->open_count && max_nodes; max_nodes--) {
        const ls_pp_open_node entry = ls_pp_take_open(search);
        if (entry.tie >> 24 < nearest.tie >> 24)
            nearest = entry;
        if (search->has_goal && !(entry.tie >> 24))
            break;
        const uint32_t node = ls_pp_node_in(entry), cost = (uint32_t)search->marks[node] >> 8;
        const int32_t x = (int32_t)(node % width), y = (int32_t)(node / width);
        uint32_t open_steps = 0;
        for (uint32_t step = 0; step < 8; step++) {
            if (step >= 4 && !(open_steps >> (step & 3) & open_steps >> ((step + 1) & 3) & 1))
                continue;
            const int32_t to_x = x + ls_pp_step_x(step), to_y = y + ls_pp_step_y(step);
            const uint32_t mark = ls_pp_mark_of(search, to_x, to_y);
            open_steps |= (uint32_t)(mark > UINT8_MAX) << step;
            if (mark <= UINT8_MAX || mark & LS_PP_CLOSED)
                continue;
            const uint64_t length = step < 4 ? LS_PP_STRAIGHT : LS_PP_DIAGONAL;
            ls_pp_reach_node(search, to_x, to_y,
                             search->spent[node] + length * (cost + (mark >> 8)), (step ^ 2) + 1);
        }
    }
    return ls_pp_node_in(nearest);
}

#endif
