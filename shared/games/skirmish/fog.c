// Who sees what. The server sends an entity only to the teams in its Visibility, and the AI takes
// no notice of an enemy that its team does not see.
#include "skirmish.h"

enum { MAX_UNITS = TEAMS * (HEROES_PER_TEAM + MAX_MINIONS_PER_TEAM) };

LS_SINGLETON_WITH(Observers, LS_HIDDEN, (list(nested(ls_observer), MAX_UNITS), all));

LS_QUERY(lookouts, (read, Unit, unit), (read, Position, position));

// A wreck still sees, so that its player can watch the fight.
LS_TASK(list_observers, (write_singleton, Observers, observers), (lookup, Unit),
        (lookup, Position)) {
    observers->all.count = 0;
    LS_FOR_EACH_BATCH(cx, lookouts, rows)
        for (uint32_t i = 0; i < rows.count; i++)
            LS_APPEND(observers->all,
                      (ls_observer){.at = {rows.position.at.x[i], rows.position.at.y[i]},
                                    .range = rows.unit.sight[i],
                                    .team = rows.unit.team[i]});
}

LS_SYSTEM(reveal, (read, Position, position), (write, Visibility, visibility), (maybe, Unit, unit),
          (maybe, Rocket, rocket), (read_singleton, Observers, observers)) {
    const ls_scene scene = level(cx, ~LS_LAYER(WALLS));
    visibility->teams = (uint8_t)ls_seen_by(&scene, observers->all.items, observers->all.count,
                                            position->at, unit ? unit->radius : 0);
    if (rocket)
        visibility->teams |= team_bit(rocket->team);
}
