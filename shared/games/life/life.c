// Every system reads the last generation from one index and writes the next through commands, so
// no cell can see a half-made generation, whichever thread it is on.
#include "life.h"

#include <stdlib.h>

LS_INDEX(Board, (place, Cell, x, y), (cell, 8));

// The 5 x 5 cells round a centre, a bit for each, in reading order.
typedef uint32_t window;

enum { WINDOW_WIDTH = 5, CENTRE = 12, GLIDER_CELLS = 5 };
#define NEIGHBOURS_OF_BIT_6 UINT32_C(0x1ca7)

static window window_at(ls_context *cx, int64_t x, int64_t y) {
    window alive = 0;
    LS_FOR_EACH_IN_BOX(cx, Board, other, x - 2, y - 2, x + 2, y + 2)
        alive |= UINT32_C(1) << (CENTRE + (other.y - y) * WINDOW_WIDTH + (other.x - x));
    return alive;
}

static window neighbours(window alive, int bit) { return alive & NEIGHBOURS_OF_BIT_6 << (bit - 6); }

static bool is_alive(window alive, int bit) { return alive >> bit & 1; }

static bool will_live(window alive, int bit) {
    int count = __builtin_popcount(neighbours(alive, bit));
    return count == 3 || (count == 2 && is_alive(alive, bit));
}

static bool on_plane(int64_t x, int64_t y) {
    return x >= INT32_MIN && x <= INT32_MAX && y >= INT32_MIN && y <= INT32_MAX;
}

LS_SYSTEM(evolve, (read, Cell, cell), (near, Board), (batch, 64)) {
    window alive = window_at(cx, cell->x, cell->y);
    if (!will_live(alive, CENTRE))
        ls_destroy(cx, self);

    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int bit = CENTRE + dy * WINDOW_WIDTH + dx;
            int64_t x = (int64_t)cell->x + dx, y = (int64_t)cell->y + dy;
            // All three parents see the birth. The first in reading order makes it.
            if (!is_alive(alive, bit) && will_live(alive, bit) &&
                __builtin_ctz(neighbours(alive, bit)) == CENTRE && on_plane(x, y))
                LS_SPAWN(cx, LS_VALUE(Cell, (int32_t)x, (int32_t)y));
        }
}

// Writes at most GLIDER_CELLS cells, and returns how many.
static size_t draw_glider(const Glider *glider, Cell *cells) {
    static const Cell shape[GLIDER_CELLS] = {{0, -1}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}};
    size_t count = 0;
    for (size_t i = 0; i < GLIDER_CELLS; i++) {
        Cell offset = shape[i];
        for (uint8_t turn = 0; turn < glider->course; turn++)
            offset = (Cell){-offset.y, offset.x};
        int64_t x = (int64_t)glider->x + offset.x, y = (int64_t)glider->y + offset.y;
        if (on_plane(x, y))
            cells[count++] = (Cell){(int32_t)x, (int32_t)y};
    }
    return count;
}

// A total order, so every C library's qsort gives the same result.
static int in_reading_order(const void *left, const void *right) {
    const Cell *a = left, *b = right;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

// A cell that several orders name, or that will live anyway, still gets one entity.
LS_TASK(place, (near, Board)) {
    size_t capacity = 0, count = 0;
    LS_FOR_EACH_ORDER(cx, Place, order, sender)
        capacity++;
    LS_FOR_EACH_ORDER(cx, Glider, order, sender)
        capacity += GLIDER_CELLS;
    Cell *cells = capacity ? ls_scratch(cx, capacity * sizeof *cells) : NULL;
    if (!cells)
        return;

    LS_FOR_EACH_ORDER(cx, Place, order, sender)
        cells[count++] = (Cell){order->x, order->y};
    LS_FOR_EACH_ORDER(cx, Glider, order, sender)
        count += draw_glider(order, cells + count);
    qsort(cells, count, sizeof *cells, in_reading_order);

    for (size_t i = 0; i < count; i++) {
        bool repeated = i > 0 && in_reading_order(&cells[i - 1], &cells[i]) == 0;
        if (!repeated && !will_live(window_at(cx, cells[i].x, cells[i].y), CENTRE))
            LS_SPAWN(cx, LS_VALUE(Cell, cells[i].x, cells[i].y));
    }
}

LS_GAME(.name = "life", .rules_version = 1, .tick_rate_hz = 15,
        .hints = "view=64 grid=1 help=\"Drag to draw, Shift-click to compose a pattern. "
                 "Right-click to launch a glider.\"",
        LS_TYPES(Place, Glider), LS_SYSTEMS(Board, evolve, place));
