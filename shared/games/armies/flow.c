// One flow field: the cost from every cell to the nearest goal, and the first step of that way.
#include "armies.h"

enum { STRAIGHT_COST = 5, DIAGONAL_COST = 7, FOREST_FACTOR = 2 };

static const int32_t step_x[DIRECTIONS] = {1, 1, 0, -1, -1, -1, 0, 1};
static const int32_t step_y[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

// Cells whose cost has fallen wait in a ring, each at most once.
typedef struct search {
    uint32_t cost[CELLS];
    uint16_t ring[CELLS];
    bool waiting[CELLS];
    uint32_t head, tail;
} search;

_Static_assert(sizeof(search) <= FLOW_SCRATCH_BYTES, "the job's scratch memory is too small");

static void offer(search *open, FlowField *field, int32_t cell, uint32_t cost, uint8_t way) {
    if (cost >= open->cost[cell])
        return;
    open->cost[cell] = cost;
    field->way[cell] = way;
    if (!open->waiting[cell])
        open->ring[open->tail++ % CELLS] = (uint16_t)cell;
    open->waiting[cell] = true;
}

static bool has_eight_neighbours(int32_t cell) {
    return cell >= GRID && cell < CELLS - GRID && (cell + 1) % GRID > 1;
}

static void offer_neighbours(search *open, const uint8_t *ground, FlowField *field, int32_t cell) {
    for (int way = 0; way < DIRECTIONS; way++) {
        int32_t beside = cell - step_x[way], above = cell - step_y[way] * GRID;
        int32_t from = beside + above - cell;
        // A diagonal step needs both cells beside it, or units would catch on the corner.
        if (ground[from] == ROCK || ground[beside] == ROCK || ground[above] == ROCK)
            continue;
        uint32_t cost = way % 2 ? DIAGONAL_COST : STRAIGHT_COST;
        cost *= ground[from] == FOREST ? FOREST_FACTOR : 1;
        offer(open, field, from, open->cost[cell] + cost, (uint8_t)way);
    }
}

void armies_solve_flow(const uint8_t *ground, const CellSet *goals, void *scratch,
                       FlowField *field) {
    search *open = scratch;
    memset(open, 0, sizeof *open);
    memset(open->cost, 0xff, sizeof open->cost);
    memset(field->way, NO_WAY, sizeof field->way);
    for (int32_t cell = 0; cell < CELLS; cell++)
        if (has_cell(goals, (uint32_t)cell) && ground[cell] != ROCK)
            offer(open, field, cell, 0, ARRIVED);
    while (open->head != open->tail) {
        int32_t cell = open->ring[open->head++ % CELLS];
        open->waiting[cell] = false;
        if (has_eight_neighbours(cell))
            offer_neighbours(open, ground, field, cell);
    }
}
