#include "state_codec/wire_layout.h"

#include "base/memory.h"
#include "state_codec/row_map.h"

#define GENERATION_COST 2 // Its part and its lane.
#define MAX_PART_LANES (LS_SHEET_CAPACITY - GENERATION_COST - 1)

typedef struct lane_gatherer {
    const ls_layout *layout;
    ls_type_plan *plan;
    ls_audience audience;
    uint32_t lane_capacity, access_capacity;
} lane_gatherer;

typedef struct sheet_cutter {
    ls_wire_layout *wire;
    uint32_t sheet_capacity, part_capacity;
    uint32_t units_left; // Of LS_SHEET_CAPACITY, in the last sheet.
} sheet_cutter;

static uint32_t column_at(const ls_layout *layout, uint32_t offset) {
    uint32_t column = 0;
    while (offset >= layout->columns[column].offset + layout->columns[column].size)
        column++;
    return column;
}

static void add_lane(lane_gatherer *gatherer, ls_lane lane) {
    ls_type_plan *plan = gatherer->plan;
    LS_RESERVE(plan->lanes, gatherer->lane_capacity, plan->lane_count + 1);
    plan->lanes[plan->lane_count++] = lane;
}

static void gather_lanes(void *data, const ls_scalar_run *run) {
    lane_gatherer *gatherer = data;
    if (run->audience != gatherer->audience)
        return;
    uint32_t size = ls_kind_size(run->kind), column = column_at(gatherer->layout, run->offset);
    for (uint32_t i = 0; i < run->count; i++) {
        ls_lane lane = {LS_LANE_SCALAR, run->kind, run->offset + i * size, column, run->step};
        add_lane(gatherer, lane);
        lane.use = LS_LANE_HIGH_HALF;
        if (size == 8)
            add_lane(gatherer, lane);
    }
}

static void gather_access(void *data, const ls_scalar_run *run) {
    lane_gatherer *gatherer = data;
    ls_type_plan *plan = gatherer->plan;
    if (!run->is_owner && !run->is_seen_by)
        return;
    LS_RESERVE(plan->access, gatherer->access_capacity, plan->access_count + 1);
    plan->access[plan->access_count++] =
        (ls_access_field){run->is_owner, column_at(gatherer->layout, run->offset), run->offset,
                          run->count * ls_kind_size(run->kind)};
}

static void plan_component(const ls_layout *layout, ls_type_plan *plan) {
    lane_gatherer gatherer = {.layout = layout, .plan = plan, .audience = LS_AUDIENCE_ALL};
    ls_visit_scalars(layout, gather_access, &gatherer);
    if (!plan->visible)
        return;
    if (layout->flags & LS_ENABLEABLE)
        add_lane(&gatherer, (ls_lane){.use = LS_LANE_ENABLED});
    ls_visit_scalars(layout, gather_lanes, &gatherer);
    plan->public_lanes = plan->lane_count;
    gatherer.audience = LS_AUDIENCE_OWNER;
    ls_visit_scalars(layout, gather_lanes, &gatherer);
    plan->parts = ls_allocate(plan->lane_count / MAX_PART_LANES + 2, sizeof *plan->parts);
}

static uint32_t add_part(sheet_cutter *cutter, ls_sheet_part part) {
    ls_wire_layout *wire = cutter->wire;
    LS_RESERVE(wire->parts, cutter->part_capacity, wire->part_count + 1);
    part.sheet = wire->sheet_count - 1;
    wire->sheets[part.sheet].part_count++;
    wire->parts[wire->part_count] = part;
    return wire->part_count++;
}

static void add_sheet(sheet_cutter *cutter, ls_sheet sheet, uint32_t first_part_lanes) {
    ls_wire_layout *wire = cutter->wire;
    LS_RESERVE(wire->sheets, cutter->sheet_capacity, wire->sheet_count + 1);
    sheet.number = wire->sheet_count;
    sheet.first_part = wire->part_count;
    wire->sheets[wire->sheet_count++] = sheet;
    add_part(cutter, (ls_sheet_part){.lane_count = first_part_lanes});
}

static void add_entity_sheet(sheet_cutter *cutter, ls_sheet_kind kind) {
    add_sheet(cutter, (ls_sheet){.kind = kind, .page_limit = LS_MAX_ENTITY_PAGES}, 1);
    cutter->units_left = LS_SHEET_CAPACITY - GENERATION_COST;
}

static void place_lanes(sheet_cutter *cutter, ls_sheet_kind kind, uint32_t type, uint32_t left) {
    ls_type_plan *plan = &cutter->wire->types[type];
    uint32_t first = kind == LS_SHEET_PUBLIC ? 0 : plan->public_lanes;
    do {
        uint32_t count = ls_min_u32(left, MAX_PART_LANES);
        if (count + 1 > cutter->units_left)
            add_entity_sheet(cutter, kind);
        plan->parts[plan->part_count++] = add_part(
            cutter, (ls_sheet_part){.lane_count = count, .type = type, .first_lane = first});
        plan->public_parts += kind == LS_SHEET_PUBLIC;
        LS_ASSERT(count + 1 <= cutter->units_left);
        cutter->units_left -= count + 1;
        first += count;
        left -= count;
    } while (left);
}

// Small components come first, so that as many as possible arrive with the entity itself.
static void place_components(sheet_cutter *cutter, ls_sheet_kind kind) {
    const ls_schema *schema = cutter->wire->schema;
    uint64_t order[LS_MAX_TYPES];
    uint32_t count = 0;
    for (uint32_t t = 0; t < schema->type_count; t++) {
        const ls_type_plan *plan = &cutter->wire->types[t];
        uint32_t owned_lanes = plan->lane_count - plan->public_lanes;
        if (schema->types[t].role != LS_ROLE_COMPONENT || !plan->visible)
            continue;
        if (kind == LS_SHEET_PUBLIC)
            order[count++] = (uint64_t)plan->public_lanes << 32 | t;
        else if (owned_lanes)
            order[count++] = (uint64_t)owned_lanes << 32 | t;
    }
    qsort(order, count, sizeof *order, ls_compare_keys);
    for (uint32_t i = 0; i < count; i++)
        place_lanes(cutter, kind, (uint32_t)order[i], (uint32_t)(order[i] >> 32));
}

static void place_singleton(sheet_cutter *cutter, const ls_layout *layout) {
    uint32_t rows = ls_max_u32(1, ls_divide_up(layout->size, LS_SINGLETON_ROW_BYTES));
    cutter->wire->types[layout->id].sheet = cutter->wire->sheet_count;
    add_sheet(cutter,
              (ls_sheet){.kind = LS_SHEET_SINGLETON,
                         .page_limit = ls_divide_up(rows, LS_PAGE_ROWS),
                         .singleton = layout,
                         .row_count = rows},
              ls_min_u32(layout->size, LS_SINGLETON_ROW_BYTES));
}

static ls_sheet *make_dense_sheet(const ls_sheet *first) {
    size_t part_bytes = first->part_count * sizeof *first->parts;
    ls_sheet *sheet = ls_allocate(1, sizeof *sheet + part_bytes);
    ls_sheet_part *parts = memcpy(sheet + 1, first->parts, part_bytes);
    parts[0].lane_count++;
    *sheet = *first;
    sheet->parts = parts;
    return sheet;
}

void ls_wire_layout_init(ls_wire_layout *wire, const ls_schema *schema) {
    *wire =
        (ls_wire_layout){schema, .types = ls_allocate(schema->type_count, sizeof(ls_type_plan))};
    for (uint32_t t = 0; t < schema->type_count; t++) {
        const ls_layout *layout = &schema->types[t];
        ls_type_plan *plan = &wire->types[t];
        bool is_component = layout->role == LS_ROLE_COMPONENT;
        plan->visible = (is_component || ls_is_singleton(layout)) && !(layout->flags & LS_HIDDEN);
        plan->secrets = ls_secrets_of(layout);
        if (is_component)
            plan_component(layout, plan);
        wire->has_fog |= is_component && plan->secrets.seen_by;
        wire->has_access |= plan->access_count > 0;
    }
    sheet_cutter cutter = {.wire = wire};
    add_entity_sheet(&cutter, LS_SHEET_PUBLIC);
    place_components(&cutter, LS_SHEET_PUBLIC);
    cutter.units_left = 0;
    place_components(&cutter, LS_SHEET_OWNED);
    wire->entity_sheet_count = wire->sheet_count;
    add_sheet(&cutter,
              (ls_sheet){.kind = LS_SHEET_SEATS, .page_limit = LS_MAX_PLAYERS / LS_PAGE_ROWS},
              LS_SEAT_ROW_BYTES);
    for (uint32_t t = 0; t < schema->type_count; t++)
        if (wire->types[t].visible && ls_is_singleton(&schema->types[t]))
            place_singleton(&cutter, &schema->types[t]);
    for (uint32_t s = 0; s < wire->sheet_count; s++)
        wire->sheets[s].parts = &wire->parts[wire->sheets[s].first_part];
    wire->dense_sheet = make_dense_sheet(&wire->sheets[0]);
}

void ls_wire_layout_unround(ls_wire_layout *wire, ls_bytes types) {
    for (uint32_t t = 0; t < wire->schema->type_count && t / 8 < types.size; t++) {
        ls_type_plan *plan = &wire->types[t];
        if (!(types.data[t / 8] >> t % 8 & 1))
            continue;
        plan->secrets.stepped = false;
        for (uint32_t lane = 0; lane < plan->lane_count; lane++)
            plan->lanes[lane].step = 1;
    }
}

void ls_wire_layout_free(ls_wire_layout *wire) {
    for (uint32_t t = 0; t < wire->schema->type_count; t++) {
        ls_free(wire->types[t].lanes);
        ls_free(wire->types[t].parts);
        ls_free(wire->types[t].access);
    }
    ls_free(wire->types);
    ls_free(wire->dense_sheet);
    ls_free(wire->sheets);
    ls_free(wire->parts);
}
