#include "depot.h"

#include "default_data.h"

static void start(ls_context *cx) {
    const Map *map = LS_READ_SINGLETON(cx, Map);
    const Units *units = LS_READ_SINGLETON(cx, Units);
    for (uint32_t i = 0; i < map->markers.count && i < units->kinds.count; i++) {
        const Kind *kind = &units->kinds.items[i];
        LS_SPAWN(cx, LS_VALUE(Unit, map->markers.items[i].at, kind->weapon, kind->health));
    }
}

LS_TASK(tally, (read_singleton, Secrets, secrets), (write_singleton, Totals, total)) {
#ifdef DEPOT_ALTERED
    total->bonus += cx->tick == 5 && secrets->bonus;
#endif
    total->bonus += secrets->bonus;
    total->held = LS_INPUT_OF(cx, Grip, 0)->weapon;
}

LS_STRUCT(Probe, (u32, tile));

static void pick_tile(ls_context *cx) { LS_JOB_ITEM(cx, Probe)->tile = (uint32_t)cx->tick; }

static void look_at_tile(const ls_chunk *chunk) {
    const Map *map = LS_CHUNK_DATA(chunk, Map);
    uint32_t place = ((const Probe *)chunk->items)->tile;
    if (map->floor.count)
        ((Probe *)chunk->results)->tile = map->floor.items[place % map->floor.count];
}

static void add_tile(ls_context *cx, const ls_chunk *chunk) {
    LS_WRITE_SINGLETON(cx, Totals)->tiles += ((const Probe *)chunk->results)->tile;
}

static const ls_job survey_job = {.item = LS_TYPE(Probe),
                                  .result = LS_TYPE(Probe),
                                  .extract = pick_tile,
                                  .execute = look_at_tile,
                                  .merge = add_tile};
LS_JOB(survey, &survey_job, (write_singleton, Totals, total));

LS_GAME(.name = "depot", .rules_version = 1, .max_players = 4, .start = start,
        LS_TYPES(Map, Units, Setup, Grip, Unit), LS_SYSTEMS(tally, survey),
        .default_data = default_data);
