#include "state_codec/scalars.h"

#include "base/text.h"

#define COUNT_BYTES 4

typedef struct scalar_walk {
    ls_scalar_visitor *visit;
    void *data;
} scalar_walk;

static bool takes_steps(const ls_member *member) {
    return member->shape != LS_SHAPE_TEXT && member->kind >= LS_KIND_I8 &&
           member->kind <= LS_KIND_FIXED;
}

static void visit_members(const scalar_walk *walk, const ls_layout *layout, ls_scalar_run outer) {
    for (uint32_t m = 0; m < layout->member_count; m++) {
        const ls_member *member = &layout->members[m];
        ls_audience own = ls_member_audience(member);
        ls_scalar_run run = {.kind = LS_KIND_U32,
                             .audience = own > outer.audience ? own : outer.audience,
                             .step = 1,
                             .offset = outer.offset + member->offset,
                             .count = 1};
        if (member->shape == LS_SHAPE_LIST) {
            walk->visit(walk->data, &run);
            run.offset += COUNT_BYTES;
        }
        run.kind = member->kind;
        run.count = member->capacity;
        if (member->nested || takes_steps(member))
            run.step = member->step > 1 ? member->step : outer.step;
        if (!member->nested) {
            run.is_owner = member->is_owner;
            run.is_seen_by = member->is_seen_by;
            walk->visit(walk->data, &run);
            continue;
        }
        for (uint32_t i = 0; i < member->capacity; i++, run.offset += member->element_size)
            visit_members(walk, member->nested, run);
    }
}

void ls_visit_scalars(const ls_layout *layout, ls_scalar_visitor *visit, void *data) {
    visit_members(&(scalar_walk){visit, data}, layout, (ls_scalar_run){.step = 1});
}

int64_t ls_quantise(ls_kind kind, int64_t value, int64_t step) {
    if (!ls_kind_is_signed(kind))
        return (int64_t)((uint64_t)value / (uint64_t)step);
    int64_t steps = value / step;
    int64_t least = -(int64_t)(UINT64_MAX >> (65 - 8 * ls_kind_size(kind))) - 1;
    return steps - (value % step < 0 && steps > least / step);
}

typedef struct value_filter {
    ls_audience audience;
    bool rounds;
    uint8_t *packed;
} value_filter;

static void filter_run(void *data, const ls_scalar_run *run) {
    const value_filter *filter = data;
    size_t size = ls_kind_size(run->kind);
    uint8_t *at = filter->packed + run->offset;
    if (run->audience > filter->audience) {
        memset(at, 0, size * run->count);
        return;
    }
    for (uint32_t i = 0; filter->rounds && run->step > 1 && i < run->count; i++, at += size) {
        int64_t steps = ls_quantise(run->kind, ls_scalar_load(run->kind, at), run->step);
        ls_store_le(at, (uint64_t)steps * (uint64_t)run->step, size);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the filter.
void ls_filter_value(const ls_layout *layout, ls_audience audience, bool rounds, uint8_t *packed) {
    ls_visit_scalars(layout, filter_run, &(value_filter){audience, rounds, packed});
}

static void tidy_element(const ls_member *member, uint8_t *at) {
    if (member->nested)
        ls_tidy_value(member->nested, at);
    else if (member->kind == LS_KIND_BOOL)
        *at = *at != 0;
    else if (member->kind == LS_KIND_F32 && (ls_load_le(at, 4) & INT32_MAX) > 0x7f800000)
        ls_store_le(at, 0x7fc00000, 4);
    else if (member->kind == LS_KIND_F64 && (ls_load_le(at, 8) & INT64_MAX) > UINT64_C(0x7ff) << 52)
        ls_store_le(at, UINT64_C(0x7ff8) << 48, 8);
}

void ls_tidy_member(const ls_member *member, uint8_t *packed) {
    const uint8_t *end = packed + member->size;
    uint32_t count = member->capacity;
    if (member->shape == LS_SHAPE_TEXT) {
        packed += ls_utf8_prefix(packed, count);
        count = 0;
    } else if (member->shape == LS_SHAPE_LIST) {
        count = ls_min_u32(count, (uint32_t)ls_load_le(packed, COUNT_BYTES));
        ls_store_le(packed, count, COUNT_BYTES);
        packed += COUNT_BYTES;
    }
    for (uint32_t i = 0; i < count; i++, packed += member->element_size)
        tidy_element(member, packed);
    memset(packed, 0, (size_t)(end - packed));
}

void ls_tidy_value(const ls_layout *layout, uint8_t *packed) {
    if (!(layout->content & (LS_HAS_LOOSE_BYTES | LS_HAS_FLOATS)))
        return;
    for (uint32_t m = 0; m < layout->member_count; m++)
        ls_tidy_member(&layout->members[m], packed + layout->members[m].offset);
}

ls_secrets ls_secrets_of(const ls_layout *layout) {
    ls_secrets secrets = {0};
    for (uint32_t m = 0; m < layout->member_count; m++) {
        const ls_member *member = &layout->members[m];
        ls_secrets inner = member->nested ? ls_secrets_of(member->nested) : (ls_secrets){0};
        secrets.owner |= inner.owner || member->is_owner;
        secrets.seen_by |= inner.seen_by || member->is_seen_by;
        secrets.withheld |= inner.withheld || ls_member_audience(member) != LS_AUDIENCE_ALL;
        secrets.stepped |= inner.stepped || member->step > 1;
    }
    return secrets;
}
