// A schema that has every kind, shape and role, and seeded ways to fill and damage its values.
#ifndef LS_TESTS_EVERY_TYPE_H
#define LS_TESTS_EVERY_TYPE_H

#include "base/memory.h"
#include "schema/values.h"
#include "support/test.h"
#include <lockstep/game.h>

LS_STRUCT(Stop, (u8, kind), (f64, when), (text(5), label), (list(entity, 2), crew));
LS_COMPONENT(Scalars, (bool, flag), (i8, tiny), (u8, byte), (i16, small), (u16, word), (i32, whole),
             (u32, count), (i64, wide), (u64, huge), (fixed, ratio), (f32, single), (f64, twice),
             (entity, target));
LS_COMPONENT(Route, (list(nested(Stop), 3), stops), (array(vec2, 2), ends), (text(12), name),
             (array(bool, 3), seen), (list(f32, 4), weights));
LS_COMPONENT_WITH(Padded, LS_ENABLEABLE, (u8, low, LS_OWNER), (u32, high));
LS_COMPONENT(Place, (vec2, at, LS_STEP(256), LS_HINT("place"), LS_OWNER_ONLY),
             (i32, height, LS_RANGE(5, 9)));
LS_TAG(Marked);
LS_SINGLETON(Terrain, (array(u16, 300), heights), (nested(Stop), home));
LS_SINGLETON_WITH(Storm, LS_OPTIONAL, (f32, strength, LS_DEFAULT(2)));
LS_SETTINGS(Rules, (u32, units, LS_RANGE(1, 500), LS_DEFAULT(40)), (text(8), map),
            (vec2, origin, LS_RANGE(LS_FIXED(-2), LS_FIXED(2))), (u64, salt));
LS_INPUT(Stick, (i8, move, LS_RANGE(-1, 1)), (bool, fire), (f32, lean, LS_RANGE(-1, 1)));
LS_ORDER(March, (list(entity, 6), units), (fixed, pace, LS_RANGE(0, LS_FIXED(1.5))),
         (text(7), cry));
LS_EVENT(Hit, (i32, damage));
LS_STRUCT(Errand, (u32, goal));

static const ls_job errands_job = {.item = LS_TYPE(Errand)};
static const ls_system errands = {.name = "errands", .form = LS_FORM_JOB, .job = &errands_job};

static const ls_game every_type = {
    LS_GAME_HEADER, .name = "every_type", .max_players = 4,
    LS_TYPES(Scalars, Route, Padded, Place, Marked, Terrain, Storm, Rules, Stick, March, Hit),
    .systems = (const ls_system *const[]){&errands, NULL}};

// For cmocka_run_group_tests: each test then finds the schema in `*state`.
static inline int make_schema(void **state) {
    *state = ls_schema_create(&every_type, NULL);
    return *state == NULL;
}

static inline int drop_schema(void **state) {
    ls_schema_destroy(*state);
    return 0;
}

#define RUN_WITH_SCHEMA(tests) (cmocka_run_group_tests(tests, make_schema, drop_schema) != 0)

// Any bytes, with many zeros, ones and letters, so that counts, NaNs and texts are often plausible.
static inline void fill_with_noise(uint64_t *seed, void *bytes, size_t size) {
    for (size_t i = 0; i < size;) {
        uint32_t style = draw(seed, 6);
        for (uint32_t run = 1 + draw(seed, 6); run && i < size; run--)
            ((uint8_t *)bytes)[i++] = (uint8_t)(style < 2    ? 0
                                                : style == 2 ? 0xff
                                                : style == 3 ? draw(seed, 128)
                                                             : draw(seed, 256));
    }
}

static inline void make_real(void *data LS_UNUSED, ls_entity *entity) {
    *entity &= ~LS_PROVISIONAL_BIT;
}

// A canonical value from the whole of each field's type, with no provisional entity.
static inline void draw_packed(uint64_t *seed, const ls_layout *layout, uint8_t *packed) {
    uint8_t *native = ls_allocate(layout->native_size, 1);
    fill_with_noise(seed, native, layout->native_size);
    for (uint32_t i = 0; i < layout->column_count; i++)
        ls_column_visit_entities(&layout->columns[i], native + layout->columns[i].native_offset, 1,
                                 make_real, NULL);
    ls_value_pack(layout, native, packed);
    free(native);
}

// A copy of exactly its size, so that ASan sees a read past it, with a few bytes changed or cut.
static inline ls_bytes damaged_copy(uint64_t *seed, ls_bytes bytes) {
    size_t size = draw(seed, 8) ? bytes.size : 1 + draw(seed, (uint32_t)bytes.size);
    uint8_t *copy = memcpy(ls_allocate(size, 1), bytes.data, size);
    for (uint32_t changes = 1 + draw(seed, 2); changes; changes--)
        copy[draw(seed, (uint32_t)size)] ^= (uint8_t)(1u << draw(seed, 8));
    return (ls_bytes){copy, size};
}

#endif
