// A world with every kind of field and every way of hiding one, changed at random from outside.
#ifndef LS_TESTS_MARKET_H
#define LS_TESTS_MARKET_H

#include "support/test.h"

#include "sim/inspect.h"
#include "state_mirror/mirror.h"
#include "state_sender/capture.h"

// `stamp` is the tick of the entity's last move.
LS_COMPONENT(Body, (i32, x, LS_STEP(16)), (fixed, y, LS_STEP(3)), (u32, stamp),
             (u8, secret, LS_SERVER_ONLY));
LS_COMPONENT_WITH(Fog, LS_HIDDEN, (array(u8, 3), teams, LS_SEEN_BY));
LS_COMPONENT(Purse, (u8, player, LS_OWNER), (i64, gold, LS_OWNER_ONLY, LS_STEP(10)));
LS_STRUCT(Ware, (u16, item), (i16, price, LS_OWNER_ONLY, LS_STEP(2)), (u8, roll, LS_SERVER_ONLY));
LS_COMPONENT_WITH(Stall, LS_ENABLEABLE, (f32, glow), (f64, heat), (bool, open), (u64, takings),
                  (i8, mood), (entity, partner), (text(6), sign),
                  (list(nested(Ware), 3), wares, LS_STEP(4)));
LS_COMPONENT(Cargo, (array(u32, 150), crates)); // Larger than the smallest datagram.
LS_TAG(Marked);
LS_SINGLETON(Terrain, (array(u8, 3000), heights));
LS_SINGLETON_WITH(Weather, LS_OPTIONAL, (i16, wind, LS_STEP(5)), (u32, plan, LS_SERVER_ONLY));
LS_SINGLETON_WITH(Dice, LS_HIDDEN, (u32, next));
LS_SETTINGS(Rules, (u8, tax, LS_DEFAULT(7)));
LS_NOTICE(Shout, (u16, teams, LS_SEEN_BY), (u8, player, LS_OWNER), (i32, x, LS_STEP(16)),
          (u8, reason, LS_OWNER_ONLY), (u8, roll, LS_SERVER_ONLY));

enum { MARKET_SEATS = 3, MARKET_CAPACITY = 4096 };

// Seats 0 and 1 are team 1, and seat 2 is team 17.
static inline uint8_t market_team(uint32_t seat) { return seat < 2 ? 1 : 17; }

typedef struct market {
    ls_world *world;
    const ls_schema *schema;
    ls_stream *stream;
    ls_capture *capture; // Of the last tick.
    uint64_t seed;
    ls_entity entities[MARKET_CAPACITY];
    uint32_t entity_count;
} market;

// With its seats joined, and this many random entities.
market *market_create(uint64_t seed, uint32_t entity_count);
void market_destroy(market *town);

#define MARKET_SPAWN(town, ...)                                                                    \
    market_spawn(town, (ls_value[]){__VA_ARGS__}, LS_COUNT_OF(((ls_value[]){__VA_ARGS__})))
ls_entity market_spawn(market *town, const ls_value *values, uint32_t count);
void market_apply(market *town, ls_command command, ls_entity entity, ls_value value);

// Moves about `percent` of the entities, and spawns, destroys and reshapes a few.
void market_mutate(market *town, uint32_t percent);
// Steps the world, and takes a new `capture`.
void market_tick(market *town);

// The rules of visibility for this schema, written out by hand.
bool market_shows(market *town, ls_entity entity, ls_viewer viewer);
void market_assert_mirrored(market *town, ls_viewer viewer, const ls_mirror *mirror);

bool market_read(const market *town, const ls_mirror *mirror, ls_entity entity, const ls_type *type,
                 void *native);

#endif
