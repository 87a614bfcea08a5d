// An orchard that runs by itself, to show the parts of the engine that the bundled games leave
// out: groups, playback points, run conditions, enabled bits, traits with diffs, a zero-copy job
// and custom reductions.
//
//     lockstep run --game orchard.so --ticks 300
#include <lockstep/game.h>

#define SIDE 16
#define YEAR_TICKS 100
#define WINTER_FROM 70
#define RIPE 40

LS_COMPONENT(Position, (i32, x), (i32, y));
LS_COMPONENT(Tree, (text(11), variety), (i32, height), (i32, fruit));
LS_COMPONENT_WITH(Leaves, LS_ENABLEABLE, (i32, vigour));
LS_COMPONENT(Graft, (i32, bonus), (entity, donor));

// A component implements a trait by having a field of the trait's type.
LS_TRAIT(Pest, (i32, strength));
LS_COMPONENT(Aphids, (nested(Pest), pest));
LS_COMPONENT(Mildew, (nested(Pest), pest), (u8, patches));
LS_DIFF(Spread, (i32, by));

LS_SINGLETON_WITH(Frost, LS_OPTIONAL, (i32, degrees));
LS_SINGLETON(Heights, (i32, least, LS_MIN), (i32, most, LS_MAX));
LS_SINGLETON(Champion, (entity, tree), (i32, fruit));
LS_SINGLETON(Almanac, (u64, harvested), (u32, winters), (u32, pests_frozen),
             (u32, infested_tables));

LS_PREFAB(sapling, (Position, 0), (Tree, .variety = "pippin", .height = 1), (Leaves, .vigour = 1));

static void plant(ls_context *cx) {
    ls_entity first = LS_NO_ENTITY;
    for (int32_t i = 0; i < SIDE * SIDE; i++) {
        // The id is provisional, and good for this hook's other commands.
        ls_entity tree = LS_INSTANTIATE(cx, &sapling, LS_VALUE(Position, i % SIDE, i / SIDE));
        if (i == 0)
            first = tree;
        else if (i % 10 == 0)
            ls_add(cx, tree, LS_VALUE(Graft, .bonus = 1, .donor = first));
    }
}

// ---- Initialization. Its commands play before simulation, so that sees the new season at once.

LS_TASK(turn_seasons, (write_singleton, Almanac, almanac), (group, LS_INITIALIZATION)) {
    if (cx->tick % YEAR_TICKS == 0)
        ls_remove_singleton(cx, LS_TYPE(Frost));
    if (cx->tick % YEAR_TICKS != WINTER_FROM)
        return;
    ls_set_singleton(cx, LS_VALUE(Frost, .degrees = 5));
    almanac->winters++;
    almanac->pests_frozen += ls_count(cx, LS_TYPE(Pest));
    almanac->infested_tables = ls_tables(cx, LS_TYPE(Pest), NULL, 0);
    ls_clear(cx, LS_TYPE(Pest));
}

LS_SYSTEM(bud, (with, Leaves), (even_disabled, Leaves), (group, LS_INITIALIZATION)) {
    if (cx->tick % YEAR_TICKS == 0)
        ls_enable(cx, self, LS_TYPE(Leaves));
}

// ---- Simulation.

// Runs only in winter. Its commands play before the fixed step, so no bare tree grows.
LS_SYSTEM(shed, (with, Leaves), (if_singleton, Frost), (playback, LS_BEGIN_FIXED_STEP)) {
    ls_disable(cx, self, LS_TYPE(Leaves));
}

LS_SYSTEM(grow, (write, Tree, tree), (read, Leaves, leaves), (maybe, Graft, graft),
          (group, LS_FIXED_STEP)) {
    tree->height += (int32_t)ls_random_below(cx, self, 0, 2);
    tree->fruit += leaves->vigour + (graft ? graft->bonus : 0);
}

// Writing to another entity at once makes a system sequential.
LS_SYSTEM(thank_donors, (read, Graft, graft), (with, Leaves), (modify, Tree)) {
    Tree donor;
    if (cx->tick % 10 == 0 && LS_GET(cx, graft->donor, Tree, &donor)) {
        donor.height++;
        LS_PUT(cx, graft->donor, Tree, &donor);
    }
}

// These commands miss this tick's playback point, and wait in the state for the next tick's.
LS_SYSTEM(infest, (with, Leaves), (playback, LS_BEGIN_INITIALIZATION)) {
    uint32_t roll = ls_random_below(cx, self, 0, 500);
    if (roll < 2)
        ls_add(cx, self, roll ? LS_VALUE(Aphids, .pest = {1}) : LS_VALUE(Mildew, .pest = {2}));
}

// Visits each implementer, and only reads. The diff is applied by the system below.
LS_SYSTEM(feed_pests, (read, Pest, pest), (read, Tree, tree), (send, Spread)) {
    if (tree->fruit > pest->strength)
        ls_gather(cx, self, LS_VALUE(Spread, .by = 1));
}

LS_SYSTEM(spread_pests, (write, Pest, pest), (receive, Spread, diffs)) {
    for (uint32_t i = 0; i < diffs.count; i++)
        pest->strength += diffs.items[i].by;
}

// A zero-copy job: its chunks work on the live columns, and `merge` sees them in order.
LS_STRUCT(Basket, (i32, fruit));

static void pick(const ls_chunk *chunk) {
    ls_flat column = LS_FLAT(chunk, 0, Tree, fruit);
    Basket *baskets = chunk->results;
    for (size_t row = 0; row < chunk->count; row++) {
        int32_t *fruit = (int32_t *)((uint8_t *)column.data + row * column.stride);
        baskets[row].fruit = *fruit / RIPE * RIPE;
        *fruit -= baskets[row].fruit;
    }
}

static void weigh(ls_context *cx, const ls_chunk *chunk) {
    const Basket *baskets = chunk->results;
    Almanac *almanac = LS_WRITE_SINGLETON(cx, Almanac);
    for (uint32_t row = 0; row < chunk->count; row++)
        almanac->harvested += (uint64_t)baskets[row].fruit;
}

static const ls_job picking = {.result = LS_TYPE(Basket), .execute = pick, .merge = weigh};

LS_QUERY(in_leaf, (with, Leaves));
LS_JOB(harvest, &picking, (write, Tree), (write_singleton, Almanac), (if_any, in_leaf));

// Parts are merged in batch order, so the first of equal trees wins on any number of workers.
static void keep_better(void *total, const void *part) {
    if (((const Champion *)part)->fruit > ((Champion *)total)->fruit)
        *(Champion *)total = *(const Champion *)part;
}

LS_SYSTEM(survey, (read, Tree, tree), (reduce, Heights, heights),
          (reduce_with, Champion, champion, keep_better)) {
    heights->least = ls_min32(heights->least, tree->height);
    heights->most = ls_max32(heights->most, tree->height);
    keep_better(champion, &(Champion){self, tree->fruit});
}

// ---- Presentation only reads. An embedder that wants the total passes a uint64_t as `user`.

LS_TASK(report, (read_singleton, Almanac, almanac), (group, LS_PRESENTATION)) {
    if (cx->user)
        *(uint64_t *)cx->user = almanac->harvested;
}

LS_GAME(.name = "orchard", .rules_version = 1, .fixed_steps = 2, .start = plant,
        LS_TYPES(Position, Aphids, Mildew),
        LS_SYSTEMS(turn_seasons, bud, shed, grow, thank_donors, infest, feed_pests, spread_pests,
                   harvest, survey, report));
