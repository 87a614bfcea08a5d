// A world of the crowd game, for its test and its benchmark.
#ifndef LS_TESTS_CROWD_WORLD_H
#define LS_TESTS_CROWD_WORLD_H

#include "crowd.h"
#include <lockstep/world.h>

LS_QUERY(crowd_units, (read, Unit, unit), (read, Position, at));

static inline ls_world *crowd_world(const ls_module *module, Crowd crowd, ls_tuning tuning,
                                    ls_error *error) {
    ls_world_options options = ls_world_defaults();
    options.settings = LS_VALUE_AT(Crowd, &crowd);
    options.tuning = &tuning;
    return ls_world_create(ls_module_game(module), &options, error);
}

static inline uint64_t crowd_checksum(ls_world *world) {
    uint32_t count;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &crowd_units, NULL), &count);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        crowd_units_rows rows = crowd_units_rows_of(&batches[i]);
        for (uint32_t row = 0; row < rows.count; row++)
            sum += crowd_checksum_part(rows.unit.id[row], rows.unit.hp[row], rows.at.x[row],
                                       rows.at.y[row]);
    }
    return sum;
}

#endif
