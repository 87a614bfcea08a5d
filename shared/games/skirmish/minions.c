// Minions come in waves and march on the enemy's goal. They are weak, but they lift the fog.
#include "skirmish.h"

enum { WAVE_TICKS = 10 * TICKS_PER_SECOND };

LS_QUERY(minions, (read, Unit, unit), (with, Minion));

// A wave has a minion from each of a team's spawns, up to the team's limit. A kickoff clears them.
LS_TASK(send_minions, (read_singleton, Rules, rules), (read_singleton, Map, map),
        (read_singleton, Clock, clock), (lookup, Unit), (group, LS_INITIALIZATION)) {
    if (cx->tick == clock->kickoff_at) {
        LS_FOR_EACH(cx, minions, minion)
            ls_destroy(cx, minion);
    }
    if (cx->tick < clock->kickoff_at || (cx->tick - clock->kickoff_at) % WAVE_TICKS != 1)
        return;
    uint32_t alive[TEAMS] = {0};
    LS_FOR_EACH_BATCH(cx, minions, rows)
        for (uint32_t i = 0; i < rows.count; i++)
            alive[rows.unit.team[i] % TEAMS]++;
    for (uint32_t i = 0; i < map->spawns.count; i++) {
        const Spawn *spawn = &map->spawns.items[i];
        if (spawn->kind == Place_minion && alive[spawn->team]++ < rules->minions)
            ls_add(cx, skirmish_spawn_unit(cx, spawn->team, Kind_minion, spawn->at),
                   LS_DEFAULTS(Minion));
    }
}

// A minion stands still while it has something to shoot.
LS_SYSTEM(lead_minions, (with, Minion), (write, Route, route), (read, Target, target),
          (read, Unit, unit), (read, Position, position), (read_singleton, Pitch, pitch)) {
    if (target->enemy)
        *route = (Route){.goal = position->at};
    else
        route->goal = ls_vec2_lerp(pitch->goals[!unit->team], pitch->centre, LS_FIXED(0.3));
}
