// Reading a mirror, as it is now or as it was at an earlier update.
#include "state_codec/page_reader.h"
#include "state_mirror/mirror_state.h"

#include <math.h>

// One row of every page, as it was.
typedef struct past_row {
    const ls_mirror *mirror;
    uint64_t update;
    uint32_t row;
} past_row;

static const ls_keyed_history *seek_history(const ls_mirror *mirror, uint64_t key) {
    uint32_t at =
        ls_seek_key(mirror->histories, mirror->history_count, sizeof *mirror->histories, key);
    return at < mirror->history_count ? &mirror->histories[at] : NULL;
}

static uint64_t seek_present(const void *source, uint64_t key, ls_slice *slice) {
    const ls_keyed_history *found = seek_history(source, key);
    if (!found)
        return LS_NO_KEY;
    *slice = ls_slice_of(found->history->now, LS_ALL_ROWS);
    return found->key;
}

static uint64_t seek_past(const void *source, uint64_t key, ls_slice *slice) {
    const past_row *past = source;
    const ls_keyed_history *found = seek_history(past->mirror, key);
    if (!found)
        return LS_NO_KEY;
    ls_page *page = found->history->now;
    for (uint32_t i = found->history->version_count; i-- > 0;) {
        const ls_received_version *version = &found->history->versions[i];
        if (version->update <= past->update && (version->covered >> past->row & 1)) {
            page = version->page;
            break;
        }
    }
    *slice = ls_slice_of(page, ls_row_bit(past->row));
    return found->key;
}

#define PRESENT(mirror)                                                                            \
    (&(ls_page_reader){&(mirror)->wire, (mirror), seek_present, (mirror)->dense})

ls_entity ls_mirror_next(const ls_mirror *mirror, ls_entity after) {
    return ls_page_reader_next(PRESENT(mirror), after);
}

uint32_t ls_mirror_list(const ls_mirror *mirror, ls_entity *entities, uint32_t capacity) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < mirror->history_count; at++) {
        const ls_page *page = mirror->histories[at].history->now;
        for (uint64_t rows = page->sheet->number ? 0 : page->parts[0].rows;
             rows && count < capacity;) {
            uint32_t row = ls_take_row(&rows);
            entities[count] = ls_page_entity(page, row);
            count += ls_page_reader_row(PRESENT(mirror), ls_entity_index(entities[count])) ==
                     page->number * LS_PAGE_ROWS + row;
        }
    }
    return count;
}

bool ls_mirror_contains(const ls_mirror *mirror, ls_entity entity) {
    return ls_page_reader_contains(PRESENT(mirror), entity);
}

// A later sheet may arrive before the first, or linger after it.
bool ls_mirror_read(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                    uint8_t *packed) {
    return ls_mirror_contains(mirror, entity) &&
           ls_page_reader_read(PRESENT(mirror), entity, component, packed).present;
}

bool ls_mirror_enabled(const ls_mirror *mirror, ls_entity entity, const ls_layout *component) {
    return ls_mirror_contains(mirror, entity) &&
           ls_page_reader_read(PRESENT(mirror), entity, component, NULL).enabled;
}

static void read_past(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                      uint64_t update, uint8_t *packed) {
    past_row past = {mirror, update,
                     ls_page_reader_row(PRESENT(mirror), ls_entity_index(entity)) % LS_PAGE_ROWS};
    ls_page_reader reader = {&mirror->wire, &past, seek_past, mirror->dense};
    if (!ls_page_reader_read(&reader, entity, component, packed).present)
        ls_page_reader_read(PRESENT(mirror), entity, component, packed);
}

// An unchanged row is not sent, so its value still held at every exact update before its next
// version.
static double last_tick_held(const ls_mirror *mirror, const ls_received_version *earlier,
                             const ls_received_version *later) {
    for (uint64_t update = later->update - 1;
         update > earlier->update && later->update - update < LS_PAGE_VERSIONS; update--) {
        ls_moment moment = mirror->exact_moments[update % LS_PAGE_VERSIONS];
        if (moment.update == update && moment.tick >= earlier->tick && moment.tick < later->tick)
            return (double)moment.tick;
    }
    return (double)earlier->tick;
}

// Rows of a page that have the same two versions on either side of a moment.
typedef struct row_span {
    uint64_t rows;
    const ls_received_version *earlier, *later; // Each may be NULL.
    ls_bracket bracket;
} row_span;

// Those of some present rows that hold the same entity in a version, with the part.
static uint64_t rows_unchanged_in(ls_slice now, ls_page *version, uint32_t part) {
    ls_slice then = ls_slice_of(version, now.rows);
    uint64_t rows = ls_slice_part_rows(then, part);
    if (rows & (rows - 1))
        return rows & ls_slice_common_rows(now, then);
    uint32_t row = ls_lowest_place(rows);
    return ls_slice_generation(now, row) == ls_slice_generation(then, row) ? rows : 0;
}

// The span of the lowest of these present rows. It follows that row back through the versions, and
// drops the rows that part ways with it.
static row_span find_span(const ls_mirror *mirror, const ls_page_history *history, uint32_t part,
                          uint64_t rows, double tick) {
    uint64_t first = rows & (0 - rows);
    const ls_received_version *earlier = NULL, *later = NULL;
    for (uint32_t i = history->version_count; i-- > 0 && !earlier;) {
        const ls_received_version *version = &history->versions[i];
        rows &= version->covered & first ? version->covered : ~version->covered;
        if (!(version->covered & first))
            continue;
        uint64_t kept = rows_unchanged_in((ls_slice){history->now, rows}, version->page, part);
        rows &= kept & first ? kept : ~kept;
        if (!(kept & first) || (later && version->tick > later->tick))
            break;
        *((double)version->tick <= tick ? &earlier : &later) = version;
    }
    row_span span = {rows, later ? earlier : NULL, later, {0, 0}};
    if (span.earlier) {
        double start = last_tick_held(mirror, earlier, later);
        span.bracket.ticks = (double)later->tick - start;
        span.bracket.fraction = tick > start ? (tick - start) / span.bracket.ticks : 0;
    }
    return span;
}

bool ls_mirror_bracket(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                       double tick, uint8_t *before, uint8_t *after, ls_bracket *bracket) {
    if (!ls_mirror_read(mirror, entity, component, NULL))
        return false;
    const ls_wire_layout *wire = &mirror->wire;
    uint32_t part = wire->types[component->id].parts[0];
    uint32_t place = ls_page_reader_row(PRESENT(mirror), ls_entity_index(entity));
    const ls_sheet *sheet = &wire->sheets[wire->parts[part].sheet];
    row_span span = find_span(mirror, ls_mirror_page_history(mirror, sheet, place / LS_PAGE_ROWS),
                              part - sheet->first_part, ls_row_bit(place % LS_PAGE_ROWS), tick);
    *bracket = span.bracket;
    uint64_t after_update = span.later ? span.later->update : UINT64_MAX;
    read_past(mirror, entity, component, span.earlier ? span.earlier->update : after_update,
              before);
    read_past(mirror, entity, component, after_update, after);
    return true;
}

// ---- Sampling a group of entities.

typedef struct sampler {
    const ls_mirror *mirror;
    const ls_entity *group;
    double tick;
    const ls_sampling *what;
    ls_samples *samples;
    const ls_type_plan *plan;
    const ls_sheet *sheet;
    uint32_t part;                 // Of the sheet.
    uint8_t lanes[LS_MAX_COLUMNS]; // Of the part, for each column that is asked for.
    uint8_t rows[LS_GROUP_SIZE];   // Each entity's in its page.
} sampler;

// False unless each column is one lane of the component's only public part.
static bool find_lanes(sampler *self) {
    const ls_type_plan *plan = self->plan;
    if (plan->public_parts != 1 || self->what->column_count > LS_MAX_COLUMNS)
        return false;
    for (uint32_t i = 0; i < self->what->column_count; i++) {
        uint32_t lane = 0;
        while (lane < plan->public_lanes && (plan->lanes[lane].use != LS_LANE_SCALAR ||
                                             plan->lanes[lane].column != self->what->columns[i]))
            lane++;
        if (lane == plan->public_lanes || ls_kind_size(plan->lanes[lane].kind) > 4)
            return false;
        self->lanes[i] = (uint8_t)lane;
    }
    return true;
}

static uint64_t sample_one_by_one(const sampler *self, uint64_t set) {
    const ls_layout *component = self->what->component;
    ls_samples *samples = self->samples;
    uint8_t *before = samples->scratch, *after = before + component->size;
    uint64_t found = 0;
    LS_FOR_EACH_PLACE(place, set) {
        if ((self->what->newest_enabled &&
             !ls_mirror_enabled(self->mirror, self->group[place], component)) ||
            !ls_mirror_bracket(self->mirror, self->group[place], component, self->tick, before,
                               after, &samples->brackets[place]))
            continue;
        found |= UINT64_C(1) << place;
        for (uint32_t i = 0; i < self->what->column_count; i++) {
            const ls_column *column = &component->columns[self->what->columns[i]];
            samples->before[i][place] =
                ls_scalar_load(column->member->kind, before + column->offset);
            samples->after[i][place] = ls_scalar_load(column->member->kind, after + column->offset);
        }
    }
    return found;
}

static uint32_t rank_in(uint64_t rows, uint32_t row) {
    return rows == LS_ALL_ROWS ? row : ls_count_rows(rows & (ls_row_bit(row) - 1));
}

// Those of the set that a page holds, with this part.
static uint64_t held_in(const sampler *self, const ls_page *page, uint32_t part, uint64_t set) {
    uint64_t held = 0, present = page->parts[0].rows, wanted = present & page->parts[part].rows;
    const uint32_t *generations = ls_page_lane(page, 0, 0);
    LS_FOR_EACH_PLACE(place, set) {
        uint32_t row = self->rows[place];
        held |= (uint64_t)(wanted >> row & 1 && generations[rank_in(present, row)] ==
                                                    ls_entity_generation(self->group[place]))
                << place;
    }
    return held;
}

static int64_t scalar_of(const ls_lane *lane, uint32_t value) {
    uint8_t packed[4];
    ls_store_le(packed, value * (uint64_t)lane->step, sizeof packed);
    return lane->kind == LS_KIND_BOOL ? *packed != 0 : ls_scalar_load(lane->kind, packed);
}

static void read_lanes(const sampler *self, const ls_page *page, uint64_t set,
                       ls_scalars *scalars) {
    uint32_t ranks[LS_GROUP_SIZE];
    uint64_t part_rows = page->parts[self->part].rows;
    LS_FOR_EACH_PLACE(place, set)
        ranks[place] = rank_in(part_rows, self->rows[place]);
    for (uint32_t i = 0; i < self->what->column_count; i++) {
        const ls_lane *lane = &self->plan->lanes[self->lanes[i]];
        const uint32_t *values = ls_page_lane(page, self->part, self->lanes[i]);
        uint32_t step = (uint32_t)lane->step;
        if (lane->kind == LS_KIND_FIXED || lane->kind == LS_KIND_I32)
            LS_FOR_EACH_PLACE(place, set)
                scalars[i][place] = (int32_t)(values[ranks[place]] * step);
        else
            LS_FOR_EACH_PLACE(place, set)
                scalars[i][place] = scalar_of(lane, values[ranks[place]]);
    }
}

static uint64_t sample_page(const sampler *self, uint32_t page, uint64_t set) {
    const ls_mirror *mirror = self->mirror;
    const ls_page_history *history = ls_mirror_page_history(mirror, self->sheet, page);
    if (self->sheet->number) {
        const ls_page_history *first = ls_mirror_page_history(mirror, mirror->wire.sheets, page);
        set = first ? held_in(self, first->now, 0, set) : 0;
    }
    set = history ? held_in(self, history->now, self->part, set) : 0;
    uint64_t rows = 0;
    bool checks_enabled =
        self->what->newest_enabled && self->what->component->flags & LS_ENABLEABLE;
    LS_FOR_EACH_PLACE(place, set)
        if (checks_enabled && !*ls_page_cells(history->now, self->part, self->rows[place]).first)
            set &= ~(UINT64_C(1) << place);
        else
            rows |= ls_row_bit(self->rows[place]);
    while (rows) {
        row_span span = find_span(mirror, history, self->part, rows, self->tick);
        uint64_t spanned = 0;
        LS_FOR_EACH_PLACE(place, set)
            if (span.rows >> self->rows[place] & 1) {
                spanned |= UINT64_C(1) << place;
                self->samples->brackets[place] = span.bracket;
            }
        const ls_page *after = span.later ? span.later->page : history->now;
        read_lanes(self, span.earlier ? span.earlier->page : after, spanned, self->samples->before);
        read_lanes(self, after, spanned, self->samples->after);
        rows &= ~span.rows;
    }
    return set;
}

uint64_t ls_mirror_sample(const ls_mirror *mirror, const ls_entity *group, uint64_t set,
                          double tick, const ls_sampling *what, ls_samples *samples) {
    const ls_wire_layout *wire = &mirror->wire;
    sampler self; // Its arrays are too large to clear for each entity that is read alone.
    self.mirror = mirror;
    self.group = group;
    self.tick = what->newest_enabled ? INFINITY : tick;
    self.what = what;
    self.samples = samples;
    self.plan = &wire->types[what->component->id];
    if (!self.plan->visible || !self.plan->parts)
        return 0;
    if (!find_lanes(&self))
        return sample_one_by_one(&self, set);
    self.sheet = &wire->sheets[wire->parts[self.plan->parts[0]].sheet];
    self.part = self.plan->parts[0] - self.sheet->first_part;
    uint64_t found = 0, run = 0;
    uint32_t page = 0;
    bool is_dense = mirror->dense->count != 0;
    LS_FOR_EACH_PLACE(place, set) {
        uint32_t slot = ls_entity_index(group[place]);
        uint32_t row = is_dense ? ls_row_map_get(mirror->dense, slot) : slot;
        if (is_dense ? row == LS_NO_ROW : row / LS_PAGE_ROWS >= LS_FIRST_DENSE_PAGE)
            continue;
        if (run && row / LS_PAGE_ROWS != page) {
            found |= sample_page(&self, page, run);
            run = 0;
        }
        page = row / LS_PAGE_ROWS;
        self.rows[place] = row % LS_PAGE_ROWS;
        run |= UINT64_C(1) << place;
    }
    return run ? found | sample_page(&self, page, run) : found;
}

// ---- The rest of the state.

bool ls_mirror_read_singleton(const ls_mirror *mirror, const ls_layout *singleton,
                              uint8_t *packed) {
    return ls_page_reader_read_singleton(PRESENT(mirror), singleton, packed);
}

bool ls_mirror_read_seat(const ls_mirror *mirror, ls_player player, ls_seat *seat) {
    return ls_page_reader_read_seat(PRESENT(mirror), player, seat);
}

void ls_mirror_write_json(const ls_mirror *mirror, ls_buffer *out) {
    ls_page_reader_write_json(PRESENT(mirror), false, out, NULL, NULL);
}

void ls_mirror_write_rounded_json(const ls_mirror *mirror, ls_buffer *out) {
    ls_page_reader_write_json(PRESENT(mirror), true, out, NULL, NULL);
}
