#include "schema/values.h"

#include <lockstep/random.h>

// Where a float declares no range, values stay where arithmetic on them is still finite.
#define UNRANGED_FLOAT 1024.0

typedef struct source {
    uint64_t state;
    const ls_entity *entities;
    uint32_t entity_count;
} source;

static uint64_t next(source *from) {
    from->state += UINT64_C(0x9e3779b97f4a7c15);
    return ls_mix64(from->state);
}

static uint32_t below(source *from, uint32_t bound) {
    return (uint32_t)(((next(from) >> 32) * bound) >> 32);
}

static int64_t draw_scalar(source *from, const ls_member *member) {
    if (member->kind == LS_KIND_ENTITY)
        return from->entity_count ? (int64_t)from->entities[below(from, from->entity_count)] : 0;
    if (ls_kind_is_float(member->kind)) {
        double least = member->has_range ? (double)member->least : -UNRANGED_FLOAT;
        double most = member->has_range ? (double)member->most : UNRANGED_FLOAT;
        double value = least + (most - least) * ((double)(next(from) >> 40) / (1 << 24));
        return ls_float_bits(member->kind, value < most ? value : most);
    }
    uint64_t span = (uint64_t)member->most - (uint64_t)member->least + 1;
    return (int64_t)((uint64_t)member->least + (span ? next(from) % span : next(from)));
}

static void draw_value(source *from, const ls_layout *layout, uint8_t *packed) {
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        uint8_t *at = packed + member->offset;
        uint32_t count =
            member->shape <= LS_SHAPE_ARRAY ? member->capacity : below(from, member->capacity + 1);
        memset(at, 0, member->size);
        if (member->shape == LS_SHAPE_SPAN)
            continue;
        if (member->shape == LS_SHAPE_LIST)
            ls_store_le(at, count, 4);
        for (at += ls_member_items_offset(member); count--; at += member->element_size) {
            if (member->shape == LS_SHAPE_TEXT)
                *at = (uint8_t)('a' + below(from, 26));
            else if (member->nested)
                draw_value(from, member->nested, at);
            else
                ls_scalar_store(member->kind, at, draw_scalar(from, member));
        }
    }
}

void ls_value_random(const ls_layout *layout, uint64_t *state, const ls_entity *entities,
                     uint32_t entity_count, uint8_t *packed) {
    source from = {*state, entities, entity_count};
    draw_value(&from, layout, packed);
    *state = from.state;
}
