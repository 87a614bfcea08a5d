// Flow fields as a job. It owns a copy of all that it reads, so under the best-effort policy it
// may take several ticks or be dropped: a route is simply asked for until its answer is merged.
#include "armies.h"

enum { HUNT_REVIEW_TICKS = 16, MAX_AGE_TICKS = 8 };

LS_STRUCT(PathRequest, (nested(CellSet), goals), (u32, revision), (u8, route));
LS_STRUCT(Ground, (array(u8, CELLS), cells));

LS_TASK(review_routes, (write_singleton, Routes, routes)) {
    for (Route *route = routes->all; route < routes->all + TEAMS; route++)
        route->revision += cx->tick % HUNT_REVIEW_TICKS == 1;
    for (Route *route = routes->all + TEAMS; route < routes->all + ROUTES; route++)
        if (route->ends_at == cx->tick)
            *route = (Route){.revision = route->revision + 1, .solved = route->revision + 1};
}

// A goal on rock stands for the open cell nearest to it.
static CellSet cell_nearest(const Map *map, ls_vec2 goal) {
    uint32_t best = 0;
    uint64_t least = UINT64_MAX;
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        uint64_t squared = ls_vec2_distance_squared(centre_of(map, cell), goal);
        if (squared < least && map->ground[cell] != ROCK) {
            least = squared;
            best = cell;
        }
    }
    CellSet set = {{0}};
    add_cell(&set, best);
    return set;
}

static void extract(ls_context *cx) {
    const Map *map = LS_READ_SINGLETON(cx, Map);
    Routes *routes = LS_WRITE_SINGLETON(cx, Routes);
    bool asked = false;
    for (size_t number = 0; number < ROUTES; number++) {
        Route *route = &routes->all[number];
        if (route->solved == route->revision || cx->tick < route->ask_at)
            continue;
        route->ask_at = cx->tick + MAX_AGE_TICKS;
        CellSet goals = number < TEAMS ? cells_held(LS_READ_SINGLETON(cx, Presence), 1 - number)
                                       : cell_nearest(map, route->goal);
        *LS_JOB_ITEM(cx, PathRequest) = (PathRequest){goals, route->revision, (uint8_t)number};
        asked = true;
    }
    if (asked)
        memcpy(LS_JOB_SHARED(cx, Ground)->cells, map->ground, CELLS);
}

static void execute(const ls_chunk *chunk) {
    const Ground *ground = chunk->shared;
    const PathRequest *requests = chunk->items;
    FlowField *fields = chunk->results;
    for (uint32_t i = 0; i < chunk->count && !chunk->cancelled(chunk); i++)
        armies_solve_flow(ground->cells, &requests[i].goals, chunk->scratch, &fields[i]);
}

static void merge(ls_context *cx, const ls_chunk *chunk) {
    const PathRequest *requests = chunk->items;
    const FlowField *fields = chunk->results;
    for (uint32_t i = 0; i < chunk->count; i++) {
        size_t number = requests[i].route % ROUTES;
        Route *route = &LS_WRITE_SINGLETON(cx, Routes)->all[number];
        // The route may have been given another goal while the job ran.
        if (route->revision != requests[i].revision)
            continue;
        route->solved = route->revision;
        LS_WRITE_SINGLETON(cx, Flows)->of_route[number] = fields[i];
    }
}

static const ls_job paths = {.item = LS_TYPE(PathRequest),
                             .shared = LS_TYPE(Ground),
                             .result = LS_TYPE(FlowField),
                             .extract = extract,
                             .execute = execute,
                             .merge = merge,
                             .chunk_items = 1,
                             .scratch_bytes = FLOW_SCRATCH_BYTES,
                             .max_age_ticks = MAX_AGE_TICKS};

LS_JOB(find_paths, &paths, (read_singleton, Map), (read_singleton, Presence),
       (write_singleton, Routes), (write_singleton, Flows));
