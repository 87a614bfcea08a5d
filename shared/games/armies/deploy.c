// The start of a match: a map from the seed, and two armies in regiments on either side of it.
#include "armies.h"

// Regiments stand in ranks, from the front, with a cell between each two.
enum { RANKS = 4, FILES = 8, DEPTH = 4, WIDTH = 6, FRONT = 28 };
// Cells are one metre wide for this many units, and grow so that the density stays the same.
enum { UNITS_AT_ONE_METRE = 800, OUTCROPS = 4, WOODS = 9 };

LS_PREFAB(swordsman, (Unit, .kind = SWORDSMAN), (Sword), (Position), (Health), (Visibility),
          (Motion), (Course));
LS_PREFAB(archer, (Unit, .kind = ARCHER), (Bow), (Position), (Health), (Visibility), (Motion),
          (Course));
LS_PREFAB(lancer, (Unit, .kind = LANCER), (Lance), (Position), (Health), (Visibility), (Motion),
          (Course));

// Each patch has a twin half a turn round the centre, so the map favours neither team.
static void paint_patch(Map *map, int32_t x, int32_t y, int32_t radius_squared, uint8_t ground) {
    for (int32_t cell = 0; cell < CELLS; cell++) {
        int32_t dx = cell % GRID - x, dy = cell / GRID - y;
        if (dx * dx + dy * dy <= radius_squared)
            map->ground[cell] = map->ground[CELLS - 1 - cell] = ground;
    }
}

static void draw_map(ls_context *cx, Map *map) {
    uint64_t key = 0;
    for (int wood = 0; wood < WOODS; wood++, key += 3)
        paint_patch(map, ls_random_between(cx, LS_NO_ENTITY, key, 0, GRID / 2),
                    ls_random_between(cx, LS_NO_ENTITY, key + 1, 0, GRID),
                    ls_random_between(cx, LS_NO_ENTITY, key + 2, 4, 18), FOREST);
    // Rock lies between the armies, in bands of rows that leave a pass between each two.
    for (int32_t band = 0; band < OUTCROPS; band++, key += 2)
        paint_patch(map, ls_random_between(cx, LS_NO_ENTITY, key, FRONT + 2, GRID - FRONT - 3),
                    5 + 9 * band, ls_random_between(cx, LS_NO_ENTITY, key + 1, 2, 6), ROCK);
    for (size_t i = 0; i < GRID; i++) {
        map->ground[i] = map->ground[CELLS - 1 - i] = ROCK;
        map->ground[i * GRID] = map->ground[CELLS - 1 - i * GRID] = ROCK;
    }
}

// The place of member `number` of a regiment of `size`, on team 0's side.
static ls_vec2 place_in_regiment(const Map *map, int32_t rank, int32_t file, int32_t number,
                                 int32_t size) {
    int32_t columns = (int32_t)ls_isqrt32((uint32_t)size * DEPTH / WIDTH) + 1;
    int32_t rows = (size + columns - 1) / columns;
    ls_fixed column_gap = DEPTH * map->cell_size / columns, row_gap = WIDTH * map->cell_size / rows;
    ls_fixed front = (FRONT - rank * (DEPTH + 1)) * map->cell_size;
    ls_fixed flank = (4 + file * (WIDTH + 1)) * map->cell_size + map->cell_size / 2;
    return ls_vec2_of(front - number / rows * column_gap - column_gap / 2,
                      flank + number % rows * row_gap + row_gap / 2);
}

LS_QUERY(recruits, (write, Position, position), (write, Unit, unit), (write, Course, course),
         (write, Visibility, visibility));

// Each kind is dealt to the teams in turn, and to each team's regiments in order.
static void form_up(ls_context *cx, const Map *map) {
    static const int32_t ranks_of[][2] = {[SWORDSMAN] = {0, 2}, [ARCHER] = {1}, [LANCER] = {3}};
    static const uint16_t advances_at[RANKS] = {0, 0, 600, 1200};
    // Swordsmen are at least half of the units, and must fit in their two ranks.
    int32_t size = (int32_t)(ls_count(cx, LS_TYPE(Sword)) / (TEAMS * 2 * FILES)) + 1;
    int32_t dealt[] = {[SWORDSMAN] = 0, [ARCHER] = 0, [LANCER] = 0};
    ls_vec2 far_corner = {GRID * map->cell_size, GRID * map->cell_size};
    LS_FOR_EACH_BATCH(cx, recruits, rows)
        for (uint32_t i = 0; i < rows.count; i++) {
            uint8_t kind = rows.unit.kind[i], team = (uint8_t)(dealt[kind] % TEAMS);
            int32_t number = dealt[kind]++ / TEAMS;
            int32_t rank = ranks_of[kind][number / size / FILES], file = number / size % FILES;
            ls_vec2 at = place_in_regiment(map, rank, file, number % size, size);
            at = team ? ls_vec2_sub(far_corner, at) : at;
            Position_store(&rows.position, i, &(Position){at, cell_at(map, at)});
            rows.unit.team[i] = team;
            Course_store(&rows.course, i,
                         &(Course){.route = team, .in_reserve_until = advances_at[rank]});
            rows.visibility.teams[i] = (uint8_t)(1 << team);
        }
}

void armies_deploy(ls_context *cx) {
    uint32_t units = LS_READ_SINGLETON(cx, Muster)->units;
    uint32_t quarter = units / (4 * TEAMS) * TEAMS;
    ls_instantiate(cx, &swordsman, units - 2 * quarter);
    ls_instantiate(cx, &archer, quarter);
    ls_instantiate(cx, &lancer, quarter);
    ls_play_now(cx);

    Map *map = LS_WRITE_SINGLETON(cx, Map);
    int32_t metres = (int32_t)ls_isqrt32(units / UNITS_AT_ONE_METRE);
    map->cell_size = ls_fixed_from_int(ls_max32(metres, 2));
    draw_map(cx, map);
    form_up(cx, map);
    *LS_WRITE_SINGLETON(cx, Strength) = (Strength){{units - units / 2, units / 2}};
}
