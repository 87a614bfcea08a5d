// Walks each unit that the AI plays to its Route's goal, round the walls.
#include "skirmish.h"

enum { SEARCH_TICKS = 6 };
#define NEAR_ENOUGH LS_FIXED(0.35)

uint32_t skirmish_find_way(ls_context *cx, const ls_scene *scene, const ls_path_request *request,
                           ls_vec2 *corners, uint32_t capacity) {
    const size_t bytes = LS_PATH_SCRATCH_BYTES((size_t)scene->map.width * scene->map.height);
    void *scratch = ls_scratch(cx, bytes);
    return scratch ? ls_find_path(scene, request, scratch, bytes, corners, capacity).count : 0;
}

LS_SYSTEM(follow_routes, (write, Route, route), (write, Intent, intent), (read, Unit, unit),
          (read, Position, position), (any, Bot), (any, Minion), (without, Wreck)) {
    // The units take turns to search, which spreads the work over the ticks.
    if ((cx->tick + ls_entity_index(self)) % SEARCH_TICKS == 0) {
        const ls_scene scene = level(cx, 0);
        const ls_path_request request = {position->at, route->goal, .radius = unit->radius};
        route->corners.count = skirmish_find_way(cx, &scene, &request, route->corners.items,
                                                 LS_CAPACITY(route->corners));
    }
    while (route->corners.count &&
           ls_vec2_distance(position->at, route->corners.items[0]) < NEAR_ENOUGH)
        LS_REMOVE_AT(route->corners, 0);
    // The last leg follows the goal, which may have moved since the search.
    const ls_vec2 next = route->corners.count > 1 ? route->corners.items[0] : route->goal;
    const bool arrived = ls_vec2_distance(position->at, next) < NEAR_ENOUGH;
    intent->move = arrived ? ls_vec2_of(0, 0) : direction(position->at, next);
}
