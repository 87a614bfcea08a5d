// Who sees what, as state. The server sends a unit only to the teams in its Visibility.
#include "armies.h"

// Each batch fills its own Presence and Strength, and the engine merges them.
LS_BATCH_SYSTEM(take_census, (read, Unit, unit), (read, Position, position), (read, Health, health),
                (reduce, Presence, presence), (reduce, Strength, strength)) {
    for (size_t i = 0; i < count; i++) {
        // Those who fell in this tick are destroyed at its end.
        if (health.hp[i] == 0)
            continue;
        size_t team = unit.team[i] % TEAMS, cell = position.cell[i] % CELLS;
        presence->rows[team * GRID + cell / GRID] |= UINT64_C(1) << cell % GRID;
        strength->units[team]++;
    }
}

// Spreads each held cell into a disc: the nearer a row is, the wider the held cells reach in it.
static CellSet in_sight_of(const CellSet *held) {
    CellSet seen = {{0}};
    for (int32_t row = 0; row < GRID; row++) {
        uint64_t cells = held->rows[row];
        for (int32_t dy = SIGHT_CELLS, dx = 0; cells && dy >= 0; dy--) {
            for (; (dx + 1) * (dx + 1) + dy * dy <= SIGHT_CELLS * SIGHT_CELLS; dx++)
                cells |= cells << 1 | cells >> 1;
            if (row - dy >= 0)
                seen.rows[row - dy] |= cells;
            if (row + dy < GRID)
                seen.rows[row + dy] |= cells;
        }
    }
    return seen;
}

LS_TASK(look_around, (read_singleton, Presence, presence), (write_singleton, Sight, sight)) {
    for (size_t team = 0; team < TEAMS; team++) {
        CellSet held = cells_held(presence, team);
        sight->of_team[team] = in_sight_of(&held);
    }
}

LS_SYSTEM(reveal, (read, Position, position), (write, Visibility, visibility),
          (read_singleton, Sight, sight)) {
    visibility->teams = (uint8_t)(has_cell(&sight->of_team[0], position->cell) |
                                  has_cell(&sight->of_team[1], position->cell) << 1);
}
