// A search reads only positions and owners, and what it costs beyond that follows what is found.
// Each block of rows has a summary: the seats that own something in it, and a bounding box for each
// run of 64 rows. A summary is kept while the block's hashes stay the same. Where a game sorts its
// rows by place, the boxes rule out most runs. Where a run touches many areas, two small tables
// give those that cover an entity's column and line of a grid, so a row costs the same for any
// number.
#include "state_sender/area_search.h"

#include "base/arena.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "schema/position.h"
#include "state_sender/internal.h"

#include <lockstep/fixed.h>
#include <lockstep/random.h>
#include <math.h>

enum {
    RUN_ROWS = 64,
    BLOCK_RUNS = LS_BLOCK_ROWS / RUN_ROWS,
    PASS_QUERIES = 64, // A set of queries is a u64.
    FEW_QUERIES = 3,
    GRID_CELLS = 256,
    SEAT_VALUES = 256
};

#define NO_BOX ((ls_area_box){INFINITY, INFINITY, -INFINITY, -INFINITY})

typedef struct block_summary {
    uint64_t key; // From the hashes of what was summarised, or 0.
    uint64_t seats[SEAT_VALUES / 64];
    ls_area_box box, runs[BLOCK_RUNS];
} block_summary;

struct ls_area_search {
    const ls_wire_layout *wire;
    ls_position *positions;   // By type id.
    block_summary *summaries; // Those of each table in turn.
    uint32_t summary_capacity;
    ls_area_box extent; // Of the last frame. It places the grid, so it affects only the speed.
    ls_arena arena;
};

// One field of a table.
typedef struct field {
    const ls_frame_component *component;
    uint32_t column;
    uint32_t offset, size; // In the column's packed value.
    ls_kind kind;
    float scale; // To the game's units.
    const uint64_t *hashes;
    size_t hash_stride;
} field;

typedef struct searched_table {
    uint32_t number, first_block, end_block;
    field x, y; // With no component, if it has no position.
    field *owners, *masks;
    uint32_t owner_count, mask_count;
} searched_table;

typedef struct grid_axis {
    float start, cells_a_unit;
    uint64_t queries[GRID_CELLS];
} grid_axis;

typedef struct search_pass {
    ls_area_search *search;
    const ls_frame *frame;
    searched_table *tables;
    uint32_t table_count, block_count, part_count;
    ls_area_query *const *queries;
    uint32_t query_count;
    uint64_t of_seat[SEAT_VALUES], seats[SEAT_VALUES / 64];
    grid_axis across, down;
    ls_area_box extents[LS_SEARCH_PARTS];
} search_pass;

ls_area_search *ls_area_search_create(const ls_stream *stream) {
    const ls_schema *schema = stream->wire.schema;
    ls_area_search *search = LS_NEW(ls_area_search);
    search->wire = &stream->wire;
    search->positions = ls_allocate(schema->type_count, sizeof *search->positions);
    bool has_position = false;
    for (uint32_t t = 0; t < schema->type_count; t++) {
        if (schema->types[t].role != LS_ROLE_COMPONENT || !stream->wire.types[t].visible)
            continue;
        // Moving an area would reveal a position that is meant only for its owner.
        ls_position position = ls_position_of(schema, &schema->types[t]);
        if (position.x && position.x->audience == LS_AUDIENCE_ALL &&
            position.y->audience == LS_AUDIENCE_ALL) {
            search->positions[t] = position;
            has_position = true;
        }
    }
    if (has_position)
        return search;
    ls_area_search_destroy(search);
    return NULL;
}

void ls_area_search_destroy(ls_area_search *search) {
    if (!search)
        return;
    ls_free(search->positions);
    ls_free(search->summaries);
    ls_arena_free(&search->arena);
    ls_free(search);
}

// ---- Reading fields.

static const int32_t *as_int32(const ls_frame *frame, const field *axis, uint32_t first) {
    bool is_int32 = axis->kind == LS_KIND_I32 || axis->kind == LS_KIND_FIXED;
    return is_int32 && !frame->packed
               ? (const int32_t *)axis->component->columns[axis->column] + first
               : NULL;
}

static void read_axis(const ls_frame *frame, const field *axis, uint32_t first, uint32_t count,
                      float *restrict to) {
    const int32_t *values = as_int32(frame, axis, first);
    float scale = axis->scale;
    if (values) {
        for (uint32_t i = 0; i < count; i++)
            to[i] = (float)values[i] * scale;
        return;
    }
    uint8_t packed[RUN_ROWS * sizeof(uint64_t)];
    ls_frame_read_column(frame, axis->component, axis->column, first, count, packed);
    for (uint32_t i = 0; i < count; i++) {
        int64_t value = ls_scalar_load(axis->kind, packed + (size_t)i * axis->size);
        to[i] = scale * (ls_kind_is_float(axis->kind)    ? (float)ls_float_value(axis->kind, value)
                         : ls_kind_is_signed(axis->kind) ? (float)value
                                                         : (float)(uint64_t)value);
    }
}

// One byte of an owner or a mask, in its packed form.
static uint8_t read_byte(const ls_frame *frame, const field *from, uint32_t row, uint32_t byte) {
    const ls_column *column = &from->component->layout->columns[from->column];
    if (frame->packed || (LS_LITTLE_ENDIAN && !(column->content & LS_NEEDS_PACKING))) {
        const uint8_t *values = from->component->columns[from->column];
        return values[(size_t)row * column->size + from->offset + byte];
    }
    uint8_t few[64], *packed = column->size > sizeof few ? ls_allocate(column->size, 1) : few;
    ls_frame_read_column(frame, from->component, from->column, row, 1, packed);
    uint8_t value = packed[from->offset + byte];
    if (packed != few)
        ls_free(packed);
    return value;
}

// ---- Summaries.

LS_INLINE void bound_runs_inline(const int32_t *values, uint32_t run_count, int32_t *least,
                                 int32_t *most) {
    for (uint32_t run = 0; run < run_count; run++, values += RUN_ROWS) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (uint32_t i = 0; i < RUN_ROWS; i++) {
            low = values[i] < low ? values[i] : low;
            high = values[i] > high ? values[i] : high;
        }
        least[run] = low;
        most[run] = high;
    }
}

static LS_AVX2_DISPATCH_VOID(bound_runs,
                             (const int32_t *values, uint32_t run_count, int32_t *least,
                              int32_t *most),
                             (values, run_count, least, most));

// Unlike fminf and fmaxf, these are one instruction. They too pass over a `value` that is NaN.
static float lower(float value, float bound) { return value < bound ? value : bound; }
static float higher(float value, float bound) { return value > bound ? value : bound; }

static void bound_axis(const ls_frame *frame, const field *axis, uint32_t first, uint32_t count,
                       float *least, float *most) {
    const int32_t *values = as_int32(frame, axis, first);
    uint32_t run = 0;
    if (values) {
        int32_t low[BLOCK_RUNS], high[BLOCK_RUNS];
        bound_runs(values, count / RUN_ROWS, low, high);
        for (; run < count / RUN_ROWS; run++) {
            least[run] = (float)low[run] * axis->scale;
            most[run] = (float)high[run] * axis->scale;
        }
    }
    for (; run * RUN_ROWS < count; run++) {
        float numbers[RUN_ROWS];
        uint32_t rows = ls_min_u32(count - run * RUN_ROWS, RUN_ROWS);
        read_axis(frame, axis, first + run * RUN_ROWS, rows, numbers);
        least[run] = INFINITY;
        most[run] = -INFINITY;
        for (uint32_t i = 0; i < rows; i++) {
            least[run] = lower(numbers[i], least[run]);
            most[run] = higher(numbers[i], most[run]);
        }
    }
}

static ls_area_box join(ls_area_box a, ls_area_box b) {
    return (ls_area_box){lower(a.left, b.left), lower(a.top, b.top), higher(a.right, b.right),
                         higher(a.bottom, b.bottom)};
}

static uint64_t mix_field(uint64_t key, const field *from, uint32_t block) {
    if (!key || !from->hashes)
        return 0;
    key = ls_mix_in(key, (uint64_t)from->component->layout->id << 32 | from->column);
    return ls_mix_in(key, from->hashes[block * from->hash_stride]) | 1;
}

static void summarise(const ls_frame *frame, const searched_table *table, uint32_t first,
                      uint32_t count, block_summary *summary) {
    uint32_t block = first / LS_BLOCK_ROWS;
    uint64_t key = mix_field(mix_field(count, &table->x, block), &table->y, block);
    for (uint32_t o = 0; o < table->owner_count; o++)
        key = mix_field(key, &table->owners[o], block);
    if (key && key == summary->key)
        return;
    summary->key = key;
    float left[BLOCK_RUNS], top[BLOCK_RUNS], right[BLOCK_RUNS], bottom[BLOCK_RUNS];
    bound_axis(frame, &table->x, first, count, left, right);
    bound_axis(frame, &table->y, first, count, top, bottom);
    summary->box = NO_BOX;
    for (uint32_t run = 0; run * RUN_ROWS < count; run++) {
        summary->runs[run] = (ls_area_box){left[run], top[run], right[run], bottom[run]};
        summary->box = join(summary->runs[run], summary->box);
    }
    memset(summary->seats, 0, sizeof summary->seats);
    for (uint32_t o = 0; o < table->owner_count; o++)
        for (uint32_t row = first; row < first + count; row++) {
            uint32_t seat = read_byte(frame, &table->owners[o], row, 0);
            summary->seats[seat / 64] |= ls_row_bit(seat % 64);
        }
}

// ---- Finding.

static bool overlaps(ls_area_box a, ls_area_box b) {
    return (a.left <= b.right) & (b.left <= a.right) & (a.top <= b.bottom) & (b.top <= a.bottom);
}

static bool contains(ls_area_box box, float x, float y) {
    return overlaps(box, (ls_area_box){x, y, x, y});
}

static uint64_t overlapping(const search_pass *pass, uint64_t queries, ls_area_box box) {
    uint64_t kept = 0;
    while (queries) {
        uint32_t q = ls_take_row(&queries);
        kept |= (uint64_t)overlaps(pass->queries[q]->with_margin, box) << q;
    }
    return kept;
}

static int32_t cell_of(const grid_axis *axis, float at) {
    return (int32_t)lower(higher((at - axis->start) * axis->cells_a_unit, 0), GRID_CELLS - 1);
}

static uint64_t owning_queries(const search_pass *pass, const searched_table *table, uint32_t row) {
    uint64_t queries = 0;
    for (uint32_t o = 0; o < table->owner_count; o++)
        queries |= pass->of_seat[read_byte(pass->frame, &table->owners[o], row, 0)];
    return queries;
}

static bool is_seen(const ls_frame *frame, const searched_table *table, uint32_t row,
                    ls_viewer viewer) {
    if (!table->mask_count || viewer == LS_VIEWER_ALL)
        return true;
    if (viewer >= frame->seat_count)
        return false;
    uint32_t team = frame->seats[viewer].team;
    for (const field *mask = table->masks; mask < table->masks + table->mask_count; mask++)
        if (team / 8 >= mask->size || !(read_byte(frame, mask, row, team / 8) >> team % 8 & 1))
            return false;
    return true;
}

// For a row with no position.
static void find_anywhere(const search_pass *pass, const searched_table *table, uint32_t row,
                          uint32_t part) {
    const ls_frame *frame = pass->frame;
    uint64_t owning = owning_queries(pass, table, row);
    ls_found found = {ls_frame_u64(frame, frame->tables[table->number].entities, row),
                      table->number, row, 0, LS_FOUND_ANYWHERE};
    for (uint32_t q = 0; q < pass->query_count; q++) {
        ls_found_list *list = &pass->queries[q]->found[part];
        if (!(owning >> q & 1) && !is_seen(frame, table, row, pass->queries[q]->viewer))
            continue;
        LS_RESERVE(list->items, list->capacity, list->count + 1);
        list->items[list->count++] = found;
    }
}

// The positions of some adjacent rows.
typedef struct row_run {
    const searched_table *table;
    uint32_t first, count;
    float xs[RUN_ROWS], ys[RUN_ROWS];
} row_run;

static uint64_t rows_within(const row_run *run, ls_area_box box) {
    static const uint32_t outside[RUN_ROWS];
    uint32_t inside[RUN_ROWS];
    for (uint32_t i = 0; i < run->count; i++)
        inside[i] = contains(box, run->xs[i], run->ys[i]);
    return ls_differing_rows(inside, outside, run->count);
}

// Sets `rows` for each of the `near` queries: those that may be in its box, and perhaps some more.
static void cover_rows(const search_pass *pass, const row_run *run, uint64_t near, uint64_t *rows) {
    bool are_few = ls_count_rows(near) <= FEW_QUERIES;
    for (uint64_t queries = near; queries;) {
        uint32_t q = ls_take_row(&queries);
        rows[q] = are_few ? rows_within(run, pass->queries[q]->with_margin) : 0;
    }
    if (are_few)
        return;
    int32_t columns[RUN_ROWS], lines[RUN_ROWS];
    for (uint32_t i = 0; i < run->count; i++) {
        columns[i] = cell_of(&pass->across, run->xs[i]);
        lines[i] = cell_of(&pass->down, run->ys[i]);
    }
    for (uint32_t i = 0; i < run->count; i++)
        for (uint64_t queries =
                 near & pass->across.queries[columns[i]] & pass->down.queries[lines[i]];
             queries;)
            rows[ls_take_row(&queries)] |= ls_row_bit(i);
}

static void find_for_query(const ls_frame *frame, const row_run *run, ls_area_query *query,
                           uint64_t rows, uint64_t owned, uint32_t part) {
    const searched_table *table = run->table;
    const void *entities = frame->tables[table->number].entities;
    ls_area_box box = query->box, with_margin = query->with_margin;
    float middle_x = (box.left + box.right) / 2, middle_y = (box.top + box.bottom) / 2;
    uint32_t sample_bits = query->sample_bits, number = table->number;
    bool has_masks = table->mask_count;
    ls_found_list *list = &query->found[part];
    LS_RESERVE(list->items, list->capacity, list->count + RUN_ROWS);
    ls_found *next = list->items + list->count;
    for (rows |= owned; rows;) {
        uint32_t i = ls_take_row(&rows), row = run->first + i;
        ls_entity entity = ls_frame_u64(frame, entities, row);
        if (owned >> i & 1) {
            *next++ = (ls_found){entity, number, row, 0, LS_FOUND_ANYWHERE};
            continue;
        }
        if (!ls_is_sampled(entity, sample_bits) ||
            (has_masks && !is_seen(frame, table, row, query->viewer)))
            continue;
        float x = run->xs[i], y = run->ys[i], dx = x - middle_x, dy = y - middle_y;
        *next = (ls_found){entity, number, row, dx * dx + dy * dy,
                           contains(box, x, y) ? LS_FOUND_INSIDE : LS_FOUND_IN_MARGIN};
        next += contains(with_margin, x, y);
    }
    list->count = (uint32_t)(next - list->items);
}

static void find_in_run(const search_pass *pass, const searched_table *table, uint32_t first,
                        uint32_t count, uint64_t near, bool has_owned, uint32_t part) {
    row_run run;
    run.table = table;
    run.first = first;
    run.count = count;
    read_axis(pass->frame, &table->x, first, count, run.xs);
    read_axis(pass->frame, &table->y, first, count, run.ys);
    uint64_t covered[PASS_QUERIES], owned[PASS_QUERIES], owning = 0;
    cover_rows(pass, &run, near, covered);
    for (uint32_t i = 0; has_owned && i < count; i++)
        for (uint64_t queries = owning_queries(pass, table, first + i); queries;) {
            uint32_t q = ls_take_row(&queries);
            owned[q] = (owning >> q & 1 ? owned[q] : 0) | ls_row_bit(i);
            owning |= ls_row_bit(q);
        }
    for (uint64_t queries = near | owning; queries;) {
        uint32_t q = ls_take_row(&queries);
        uint64_t rows = near >> q & 1 ? covered[q] : 0, own = owning >> q & 1 ? owned[q] : 0;
        if (rows | own)
            find_for_query(pass->frame, &run, pass->queries[q], rows, own, part);
    }
}

static void prefetch_values(const void *column, size_t size, uint32_t first, uint32_t count) {
    for (size_t at = 0; at < count * size; at += LS_CACHE_LINE)
        __builtin_prefetch((const char *)column + first * size + at);
}

static void prefetch_run(const ls_frame *frame, const searched_table *table, uint32_t first,
                         uint32_t rows_left) {
    uint32_t count = ls_min_u32(rows_left, RUN_ROWS);
    prefetch_values(table->x.component->columns[table->x.column], table->x.size, first, count);
    prefetch_values(table->y.component->columns[table->y.column], table->y.size, first, count);
    prefetch_values(frame->tables[table->number].entities, sizeof(ls_entity), first, count);
}

// Returns the bounds of its positions.
static ls_area_box find_in_block(const search_pass *pass, const searched_table *table,
                                 uint32_t block, uint32_t part) {
    uint32_t first = (block - table->first_block) * LS_BLOCK_ROWS;
    uint32_t count = ls_min_u32(pass->frame->tables[table->number].rows - first, LS_BLOCK_ROWS);
    uint64_t all = ls_first_rows(pass->query_count);
    if (!table->x.component) {
        for (uint32_t row = first; row < first + count; row++)
            find_anywhere(pass, table, row, part);
        return NO_BOX;
    }
    block_summary *summary = &pass->search->summaries[block];
    summarise(pass->frame, table, first, count, summary);
    bool has_owned = false;
    for (uint32_t word = 0; word < LS_COUNT_OF(pass->seats); word++)
        has_owned |= (summary->seats[word] & pass->seats[word]) != 0;
    uint64_t near_block = overlapping(pass, all, summary->box);
    if (!near_block && !has_owned)
        return summary->box;
    uint64_t near[BLOCK_RUNS];
    for (uint32_t run = 0; run * RUN_ROWS < count; run++) {
        near[run] = overlapping(pass, near_block, summary->runs[run]);
        if (near[run])
            prefetch_run(pass->frame, table, first + run * RUN_ROWS, count - run * RUN_ROWS);
    }
    for (uint32_t run = 0, at = 0; at < count; run++, at += RUN_ROWS)
        if (near[run] || has_owned)
            find_in_run(pass, table, first + at, ls_min_u32(count - at, RUN_ROWS), near[run],
                        has_owned, part);
    return summary->box;
}

static void find_in_part(void *data, uint32_t part, uint32_t worker LS_UNUSED) {
    search_pass *pass = data;
    uint32_t end = (uint32_t)((uint64_t)pass->block_count * (part + 1) / pass->part_count);
    const searched_table *table = pass->tables;
    ls_area_box extent = NO_BOX;
    for (uint32_t block = (uint32_t)((uint64_t)pass->block_count * part / pass->part_count);
         block < end; block++) {
        while (block >= table->end_block)
            table++;
        extent = join(find_in_block(pass, table, block, part), extent);
    }
    pass->extents[part] = extent;
}

// ---- Preparing a pass.

static field field_of(const ls_frame_source *source, uint32_t table,
                      const ls_frame_component *component, uint32_t column) {
    field made = {.component = component, .column = column};
    made.hashes =
        ls_source_block_hashes(source, table, component->layout->id, column, &made.hash_stride);
    return made;
}

static field axis_of(const ls_frame_source *source, uint32_t table,
                     const ls_frame_component *component, const ls_column *column, double per) {
    field axis =
        field_of(source, table, component, (uint32_t)(column - component->layout->columns));
    axis.kind = column->member->kind;
    axis.size = column->size;
    axis.scale = (float)(1 / (axis.kind == LS_KIND_FIXED ? per * LS_FIXED_ONE : per));
    return axis;
}

static void add_table(search_pass *pass, const ls_frame_source *source, uint32_t number) {
    ls_area_search *search = pass->search;
    const ls_frame_table *from = &pass->frame->tables[number];
    uint32_t access_count = 0;
    bool visible = false;
    for (uint32_t c = 0; c < from->component_count; c++) {
        const ls_type_plan *plan = &search->wire->types[from->components[c].layout->id];
        access_count += plan->access_count;
        visible |= plan->visible;
    }
    if (!visible)
        return;
    searched_table *table = &pass->tables[pass->table_count++];
    field *fields = ls_arena_take(&search->arena, 2 * (size_t)access_count * sizeof *fields);
    *table = (searched_table){number, pass->block_count, .owners = fields,
                              .masks = fields + access_count};
    table->end_block = pass->block_count += ls_divide_up(from->rows, LS_BLOCK_ROWS);
    for (uint32_t c = 0; c < from->component_count; c++) {
        const ls_frame_component *component = &from->components[c];
        const ls_position *position = &search->positions[component->layout->id];
        if (position->x && !table->x.component) {
            table->x = axis_of(source, number, component, position->x, position->x_per);
            table->y = axis_of(source, number, component, position->y, position->y_per);
        }
        const ls_type_plan *plan = &search->wire->types[component->layout->id];
        for (uint32_t a = 0; a < plan->access_count; a++) {
            const ls_access_field *access = &plan->access[a];
            field *made = access->is_owner ? &table->owners[table->owner_count++]
                                           : &table->masks[table->mask_count++];
            *made = field_of(source, number, component, access->column);
            made->offset = access->offset - component->layout->columns[access->column].offset;
            made->size = access->size;
        }
    }
}

static void start_axis(grid_axis *axis, float least, float most) {
    float cells_a_unit = most > least ? (float)GRID_CELLS / (most - least) : 0;
    bool is_usable = isfinite(least) && isfinite(cells_a_unit);
    *axis = (grid_axis){is_usable ? least : 0, is_usable ? cells_a_unit : 0, {0}};
}

static void cover(grid_axis *axis, float least, float most, uint32_t query) {
    for (int32_t cell = cell_of(axis, least), last = cell_of(axis, most); cell <= last; cell++)
        axis->queries[cell] |= ls_row_bit(query);
}

static void start_queries(search_pass *pass) {
    ls_area_box extent = pass->search->extent;
    start_axis(&pass->across, extent.left, extent.right);
    start_axis(&pass->down, extent.top, extent.bottom);
    memset(pass->of_seat, 0, sizeof pass->of_seat);
    memset(pass->seats, 0, sizeof pass->seats);
    for (uint32_t q = 0; q < pass->query_count; q++) {
        ls_area_query *query = pass->queries[q];
        cover(&pass->across, query->with_margin.left, query->with_margin.right, q);
        cover(&pass->down, query->with_margin.top, query->with_margin.bottom, q);
        if (query->viewer < pass->frame->seat_count) {
            pass->of_seat[query->viewer] |= ls_row_bit(q);
            pass->seats[query->viewer / 64] |= ls_row_bit(query->viewer % 64);
        }
        for (uint32_t part = 0; part < LS_SEARCH_PARTS; part++)
            query->found[part].count = 0;
    }
}

void ls_area_search_run(ls_area_search *search, const ls_frame_source *source,
                        ls_area_query *const *queries, uint32_t count) {
    search_pass pass = {.search = search, .frame = source->frame};
    ls_arena_reset(&search->arena);
    pass.tables = ls_arena_take(&search->arena, pass.frame->table_count * sizeof *pass.tables);
    for (uint32_t t = 0; t < pass.frame->table_count; t++)
        add_table(&pass, source, t);
    uint32_t known = search->summary_capacity;
    LS_RESERVE(search->summaries, search->summary_capacity, pass.block_count);
    for (; known < search->summary_capacity; known++)
        search->summaries[known].key = 0;
    pass.part_count = source->executor ? LS_SEARCH_PARTS : 1;
    for (uint32_t first = 0; first < count; first += PASS_QUERIES) {
        pass.queries = queries + first;
        pass.query_count = ls_min_u32(count - first, PASS_QUERIES);
        start_queries(&pass);
        if (source->executor)
            source->executor->run(source->executor->self, find_in_part, &pass, pass.part_count);
        else
            find_in_part(&pass, 0, 0);
        search->extent = NO_BOX;
        for (uint32_t part = 0; part < pass.part_count; part++)
            search->extent = join(pass.extents[part], search->extent);
    }
}
