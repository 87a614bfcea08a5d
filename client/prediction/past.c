#include "prediction/past.h"

#include "base/memory.h"
#include "state_codec/row_map.h"

enum { TICKS = LS_MIRROR_HISTORY_UPDATES };

typedef struct ls_past_row {
    ls_entity id;
    const ls_frame_table *table; // Packed, and without ids or enabled bits.
    uint32_t row;
} ls_past_row;

static bool is_rewound(const ls_frame_table *table) {
    for (uint32_t i = 0; i < table->component_count; i++)
        if (table->components[i].layout->flags & LS_REWOUND)
            return true;
    return false;
}

static const ls_frame_table *keep_table(const ls_frame *frame, const ls_frame_table *table,
                                        ls_arena *arena) {
    ls_frame_component *components =
        ls_arena_take(arena, table->component_count * sizeof *components);
    ls_frame_table *kept = ls_arena_take(arena, sizeof *kept);
    *kept = (ls_frame_table){.rows = table->rows, .components = components};
    for (const ls_frame_component *component = table->components;
         component < table->components + table->component_count; component++) {
        const ls_layout *layout = component->layout;
        if (layout->flags & LS_HIDDEN)
            continue;
        void **columns = (void **)ls_arena_take(arena, layout->column_count * sizeof(void *));
        uint8_t *values = ls_arena_take(arena, (size_t)table->rows * layout->size);
        for (uint32_t i = 0; i < layout->column_count; i++) {
            columns[i] = values + (size_t)table->rows * layout->columns[i].offset;
            if (layout->columns[i].member->shape == LS_SHAPE_SINGLE)
                ls_frame_read_column(frame, component, i, 0, table->rows, columns[i]);
        }
        components[kept->component_count++] = (ls_frame_component){layout, columns, NULL};
    }
    return kept;
}

void ls_past_keep(ls_past *past, const ls_frame *confirmed) {
    const ls_frame_table *end = confirmed->tables + confirmed->table_count;
    ls_past_tick *kept = &past->ticks[confirmed->tick % TICKS];
    size_t count = 0;
    for (const ls_frame_table *table = confirmed->tables; table < end; table++)
        count += is_rewound(table) ? table->rows : 0;
    ls_arena_reset(&kept->arena);
    ls_past_row *rows = ls_arena_take(&kept->arena, count * sizeof *rows);
    past->newest = kept->tick = confirmed->tick;
    kept->rows = rows;
    kept->row_count = 0;
    for (const ls_frame_table *table = confirmed->tables; table < end; table++) {
        const ls_frame_table *copy =
            is_rewound(table) ? keep_table(confirmed, table, &kept->arena) : NULL;
        for (uint32_t row = 0; copy && row < table->rows; row++)
            rows[kept->row_count++] =
                (ls_past_row){ls_frame_u64(confirmed, table->entities, row), copy, row};
    }
    qsort(rows, kept->row_count, sizeof *rows, ls_compare_keys);
}

void ls_past_clear(ls_past *past) {
    for (uint32_t i = 0; i < TICKS; i++) {
        ls_arena_free(&past->ticks[i].arena);
        past->ticks[i].row_count = 0;
    }
}

// False, with nothing written, where that tick lacks the entity or its component.
static bool read_tick(const ls_past *past, uint64_t tick, ls_entity id, const ls_sampling *what,
                      ls_scalars *scalars, uint64_t place) {
    const ls_past_tick *kept = &past->ticks[tick % TICKS];
    uint32_t at = ls_seek_key(kept->rows, kept->row_count, sizeof *kept->rows, id);
    if (kept->tick != tick || at == kept->row_count || kept->rows[at].id != id)
        return false;
    const ls_frame_table *table = kept->rows[at].table;
    for (const ls_frame_component *component = table->components;
         component < table->components + table->component_count; component++) {
        if (component->layout->id != what->component->id)
            continue;
        for (uint32_t i = 0; i < what->column_count; i++) {
            const ls_column *column = &component->layout->columns[what->columns[i]];
            const uint8_t *values = component->columns[what->columns[i]];
            scalars[i][place] = ls_scalar_load(column->member->kind,
                                               values + (size_t)kept->rows[at].row * column->size);
        }
        return true;
    }
    return false;
}

void ls_past_sample(const ls_past *past, const ls_entity *group, uint64_t set, double tick,
                    const ls_sampling *what, ls_samples *samples) {
    if (tick >= (double)past->newest)
        return;
    uint64_t earlier = (uint64_t)tick, oldest = past->newest - ls_min_u64(past->newest, TICKS - 1);
    LS_FOR_EACH_PLACE(place, set) {
        // An entity that came later than the moment is drawn as it came.
        uint64_t first = ls_max_u64(earlier, oldest);
        while (first <= past->newest &&
               !read_tick(past, first, group[place], what, samples->before, place))
            first++;
        if (first == earlier &&
            read_tick(past, first + 1, group[place], what, samples->after, place))
            samples->brackets[place] = (ls_bracket){tick - (double)earlier, 1};
    }
}
