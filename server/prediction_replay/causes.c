// Finds what led to a correction. For the ticks up to the correction's first, it keeps the entity's
// components, and the commands and events that wait for it, after each stage of the predicted world
// and of the true one. It then walks back from the wrong field to the stage at which the two
// parted. If that system read something of the entity that already differed, the walk goes on from
// there, and if a command or an event made the change, it ends at the system that sent it.
#include "prediction_replay/internal.h"

#include "base/hash.h"
#include "schema/pending.h"

enum {
    TRACED_TICKS = 64,
    PRESENCE = UINT16_MAX, // In place of a column: whether the component is there, and enabled.
    ENABLED = 1 << 8,      // In place of a pending record's kind, for a component of the entity.
    DISABLED = 2 << 8
};

// The entity after one stage, as records whose `kind` is as above and whose `number` is a type id.
typedef struct stage_state {
    ls_stage stage;
    ls_fifo records;
} stage_state;

typedef struct tick_trace {
    stage_state *stages;
    uint32_t count, capacity;
} tick_trace;

enum { PREDICTED, TRUE_WORLD };

typedef struct traced_entity {
    ls_correction *correction;
    tick_trace ticks[2][TRACED_TICKS]; // By how long before the correction's first tick.
} traced_entity;

typedef struct cause_finder {
    const ls_excerpt *excerpt;
    traced_entity *entities;
    uint32_t count;
    ls_buffer packed;
} cause_finder;

// ---- Tracing.

static void clear_tick(tick_trace *tick) {
    while (tick->count)
        ls_fifo_clear(&tick->stages[--tick->count].records);
}

static void keep_components(cause_finder *finder, const ls_world *world, ls_entity entity,
                            ls_fifo *records) {
    uint32_t count;
    const uint16_t *types = ls_world_components(world, entity, &count);
    for (uint32_t i = 0; i < count; i++) {
        finder->packed.size = 0;
        ls_world_read(
            world, entity, types[i],
            ls_buffer_extend(&finder->packed, finder->excerpt->schema->types[types[i]].size));
        uint32_t kind = ls_world_read_enabled(world, entity, types[i]) ? ENABLED : DISABLED;
        ls_fifo_push(records, (ls_queued){.number = types[i], .kind = kind},
                     ls_buffer_bytes(&finder->packed));
    }
}

static void keep_pending(ls_world *world, ls_entity entity, ls_fifo *records) {
    const ls_frame *frame = ls_world_frame(world);
    ls_reader reader = ls_reader_of(frame->pending.data, frame->pending.size);
    for (ls_pending record; ls_pending_read(&reader, &record);) {
        ls_queued head = {.number = record.type, .kind = record.kind};
        ls_bytes value = {0};
        for (uint32_t i = 0; i < record.value_count; i++) {
            const ls_layout *layout;
            value.data = ls_pending_read_value(&reader, frame->schema, &layout);
            value.size = layout->size;
            head.number = layout->id;
        }
        if (record.entity == entity && record.kind != LS_PENDING_JOB)
            ls_fifo_push(records, head, value);
    }
}

static void trace(cause_finder *finder, int side, ls_world *world, const ls_stage *stage) {
    bool is_first = stage->kind == LS_STAGE_PLAYBACK &&
                    !strcmp(stage->name, ls_point_name(LS_BEGIN_INITIALIZATION));
    for (traced_entity *traced = finder->entities; traced < finder->entities + finder->count;
         traced++) {
        uint64_t age =
            traced->correction ? traced->correction->first_tick - ls_world_tick(world) : UINT64_MAX;
        if (age >= TRACED_TICKS || (stage->system && stage->system->form == LS_FORM_INDEX))
            continue;
        tick_trace *tick = &traced->ticks[side][age];
        if (is_first) // A rollback replaces what was predicted before.
            clear_tick(tick);
        LS_RESERVE(tick->stages, tick->capacity, tick->count + 1);
        stage_state *state = &tick->stages[tick->count++];
        *state = (stage_state){.stage = *stage};
        keep_components(finder, world, traced->correction->entity, &state->records);
        keep_pending(world, traced->correction->entity, &state->records);
    }
}

static void trace_predicted(void *data, ls_world *world, const ls_stage *stage) {
    trace(data, PREDICTED, world, stage);
}

static void trace_true(void *data, ls_world *world, const ls_stage *stage) {
    trace(data, TRUE_WORLD, world, stage);
}

// ---- Walking back.

// A stage of both worlds.
typedef struct moment {
    const stage_state *sides[2];
} moment;

typedef struct walk {
    const ls_excerpt *excerpt;
    const ls_world *truth;
    bool own;
    const moment *moments; // Latest first, so the stage before `at` is `at + 1`.
    uint32_t count, at;
    const ls_layout *component;
    uint32_t column;
} walk;

static const ls_queued *find_component(const stage_state *state, uint16_t type) {
    const ls_queued *record = ls_fifo_first(&state->records);
    while (record && (record->kind < ENABLED || record->number != type))
        record = ls_fifo_next(&state->records, record);
    return record;
}

static bool differs(const walk *way, uint32_t at, const ls_layout *component, uint32_t column) {
    const ls_queued *a = find_component(way->moments[at].sides[0], component->id);
    const ls_queued *b = find_component(way->moments[at].sides[1], component->id);
    if (column == PRESENCE)
        return (a ? a->kind : 0) != (b ? b->kind : 0) &&
               (way->excerpt->options.simulate || !(component->flags & LS_HIDDEN));
    const ls_column *field = &component->columns[column];
    return a && b && ls_excerpt_shows(way->excerpt, way->truth, component, field, way->own) &&
           memcmp(ls_queued_bytes(a).data + field->offset, ls_queued_bytes(b).data + field->offset,
                  field->size) != 0;
}

static bool pending_differs(const walk *way, uint32_t at, const ls_layout *type) {
    uint64_t sums[2] = {0, 0};
    for (int side = 0; side < 2; side++) {
        const ls_fifo *records = &way->moments[at].sides[side]->records;
        for (const ls_queued *record = NULL; (record = ls_fifo_next(records, record));)
            if (record->kind < ENABLED && record->number == type->id)
                sums[side] += ls_hash(ls_queued_bytes(record).data, record->size) + record->kind;
    }
    return sums[0] != sums[1];
}

// Moves to the stage that made the difference in what waits for the entity, if there is one.
static bool follow_pending(walk *way, const ls_layout *type) {
    uint32_t from = way->at;
    while (way->at + 1 < way->count && pending_differs(way, way->at + 1, type))
        way->at++;
    return way->at != from;
}

// Moves to the stage since which the field has differed.
static void follow_field(walk *way) {
    while (way->at + 1 < way->count && differs(way, way->at + 1, way->component, way->column))
        way->at++;
}

static const ls_stage *stage_of(const walk *way) {
    return &way->moments[way->at].sides[TRUE_WORLD]->stage;
}

// Moves to a field of the entity that the present system reads, and that another made differ. Of
// several it takes the latest to differ, since the older differences have so far done no harm.
static bool follow_terms(walk *way, const ls_system *system) {
    walk best = {.at = UINT32_MAX};
    for (const ls_term *term = system->terms; term < system->terms + system->term_count; term++) {
        const ls_layout *type = term->kind <= LS_TERM_ANY
                                    ? ls_schema_find(way->excerpt->schema, term->type->name)
                                    : NULL;
        uint32_t columns = type && term->kind <= LS_TERM_MAYBE ? type->column_count : 0;
        for (uint32_t i = 0; type && i <= columns; i++) {
            if (i && type->columns[i - 1].audience == LS_AUDIENCE_SERVER)
                continue; // These are mostly scratch space, as in the kit's bodies.
            walk next = *way;
            next.component = type;
            next.column = i ? i - 1 : PRESENCE;
            follow_field(&next);
            if (next.at > way->at && next.at < best.at && stage_of(&next)->system != system)
                best = next;
        }
    }
    if (best.component)
        *way = best;
    return best.component != NULL;
}

static const char *follow_events(walk *way, const ls_system *system) {
    for (const ls_term *term = system->terms; term < system->terms + system->term_count; term++)
        if (term->kind == LS_TERM_RECEIVE &&
            follow_pending(way, ls_schema_find(way->excerpt->schema, term->type->name)))
            return term->type->name;
    return NULL;
}

// The name of the component's own member that holds the column.
static const char *field_name(const ls_layout *component, uint32_t column) {
    const ls_member *member = component->members + component->member_count - 1;
    while (member->offset > component->columns[column].offset)
        member--;
    return member->name;
}

static bool client_runs(const walk *way, const ls_system *system) {
    ls_schedule_entry entry;
    for (uint32_t place = 0; ls_world_schedule_entry(way->truth, place, &entry); place++)
        if (entry.system == system)
            return entry.predicted || way->excerpt->options.simulate;
    return false;
}

static ls_cause walk_back(walk *way) {
    const char *event = NULL;
    for (follow_field(way);;) {
        if (way->at + 1 >= way->count)
            return (ls_cause){LS_CAUSE_UNKNOWN, .system = NULL};
        if (stage_of(way)->kind == LS_STAGE_PLAYBACK)
            follow_pending(way, way->component);
        const ls_system *system = stage_of(way)->system;
        if (!system || way->at + 1 == way->count || !client_runs(way, system) ||
            (event = follow_events(way, system)) || !follow_terms(way, system))
            break;
    }
    const ls_stage *stage = stage_of(way);
    return (ls_cause){client_runs(way, stage->system) ? LS_CAUSE_UNFORESEEN
                                                      : LS_CAUSE_NOT_PREDICTED,
                      stage->name, event, way->component->name,
                      way->column == PRESENCE ? NULL : field_name(way->component, way->column)};
}

static ls_cause find_cause(const ls_excerpt *excerpt, const traced_entity *traced,
                           const ls_world *truth) {
    const ls_correction *correction = traced->correction;
    moment *moments = NULL;
    uint32_t count = 0, capacity = 0;
    for (uint32_t age = 0; age < TRACED_TICKS; age++) {
        const tick_trace *a = &traced->ticks[0][age], *b = &traced->ticks[1][age];
        // Only presentation systems, which come last, may be missing from one.
        uint32_t stages = ls_min_u32(a->count, b->count);
        if (!stages)
            break;
        LS_RESERVE(moments, capacity, count + stages);
        while (stages--)
            moments[count++] = (moment){{&a->stages[stages], &b->stages[stages]}};
    }
    walk way = {excerpt, truth, correction->own,       moments,
                count,   0,     correction->component, correction->column};
    ls_cause cause = walk_back(&way);
    ls_free(moments);
    return cause;
}

static void forget(traced_entity *traced) {
    for (int side = 0; side < 2; side++)
        for (tick_trace *tick = traced->ticks[side]; tick < traced->ticks[side] + TRACED_TICKS;
             tick++) {
            clear_tick(tick);
            ls_free(tick->stages);
        }
    memset(traced, 0, sizeof *traced);
}

static void explain_due(void *data, ls_predictor *predictor LS_UNUSED, const ls_world *truth) {
    cause_finder *finder = data;
    for (traced_entity *traced = finder->entities; traced < finder->entities + finder->count;
         traced++)
        if (traced->correction && traced->correction->first_tick == ls_world_tick(truth)) {
            traced->correction->cause = find_cause(finder->excerpt, traced, truth);
            forget(traced);
        }
}

bool ls_find_causes(const ls_excerpt *excerpt, ls_prediction_report *report, ls_error *error) {
    cause_finder finder = {
        excerpt, .entities = ls_allocate((size_t)2 * LS_TRACED_CORRECTIONS, sizeof(traced_entity))};
    for (uint32_t i = 0; i < report->own.traced_count; i++)
        finder.entities[finder.count++].correction = &report->own.traced[i];
    for (uint32_t i = 0; i < report->others.traced_count; i++)
        finder.entities[finder.count++].correction = &report->others.traced[i];
    const ls_probe predicted = {&finder, .after_stage = trace_predicted};
    const ls_probe truth = {&finder, .after_stage = trace_true};
    ls_prediction_report *again = LS_NEW(ls_prediction_report);
    bool ok = !finder.count ||
              ls_run_excerpt(excerpt, &(ls_run_observer){&finder, explain_due, &predicted, &truth},
                             again, error);
    for (uint32_t i = 0; i < finder.count; i++)
        forget(&finder.entities[i]);
    ls_free(again);
    ls_free(finder.entities);
    ls_buffer_free(&finder.packed);
    return ok;
}
