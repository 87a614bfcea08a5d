// The rules on one system's terms.
#include "base/memory.h"
#include "sim/jobs.h"
#include "sim/reduce.h"
#include "sim/spatial.h"

#define REFUSE(...) LS_FAIL(error, LS_ERROR_GAME, __VA_ARGS__)

static const char *const TERM_NAMES[] = {
    "",       "read",          "write",    "maybe",      "with",           "without",
    "any",    "even_disabled", "lookup",   "modify",     "read_singleton", "write_singleton",
    "reduce", "send",          "receive",  "swept",      "if_singleton",   "if_any",
    "near",   "group",         "playback", "sequential", "batch",          "place",
    "carry",  "cell",          "coarse",   "sort_rows",  "sweep",          "predicted"};

static void grant_implementers(ls_scheduled *system, const ls_types *types, uint16_t type,
                               unsigned access) {
    const ls_implementers *list = &types->implementers[type];
    for (uint32_t i = 0; i < list->count; i++)
        ls_grant(system, list->items[i].layout->id, access);
}

static bool form_takes(const ls_system *system, uint32_t kind) {
    bool filters = kind >= LS_TERM_WITH && kind <= LS_TERM_EVEN_DISABLED;
    bool indexes = kind >= LS_TERM_PLACE && kind <= LS_TERM_SORT_ROWS;
    bool needs_rows = ls_is_row_term(kind) || kind == LS_TERM_SWEPT || kind == LS_TERM_BATCH;
    if (kind == LS_TERM_PREDICTED)
        return system->form != LS_FORM_INDEX && system->form != LS_FORM_SWEEP;
    switch (system->form) {
    case LS_FORM_INDEX:
        return filters || indexes || kind == LS_TERM_GROUP;
    case LS_FORM_SWEEP:
        return kind == LS_TERM_SWEEP;
    case LS_FORM_JOB:
        if (ls_is_row_term(kind))
            return !system->job->extract;
        return kind < LS_TERM_PLACE && !needs_rows && kind != LS_TERM_REDUCE;
    case LS_FORM_TASK:
        return kind < LS_TERM_PLACE && !needs_rows;
    default:
        return kind < LS_TERM_PLACE;
    }
}

static bool sets_a_number(uint32_t kind) {
    return kind == LS_TERM_GROUP || kind == LS_TERM_PLAYBACK || kind == LS_TERM_BATCH ||
           (kind >= LS_TERM_CELL && kind <= LS_TERM_SORT_ROWS);
}

static bool check_form(const ls_system *system, ls_error *error) {
    if (system->form < LS_FORM_ROWS || system->form > LS_FORM_SWEEP)
        return REFUSE("its form, %u, is unknown", system->form);
    if (system->form == LS_FORM_JOB ? !system->job
                                    : system->form != LS_FORM_INDEX && !system->run[LS_SIMD_SCALAR])
        return REFUSE("it has nothing to run");
    for (uint32_t i = 0; i < system->term_count; i++) {
        uint32_t kind = system->terms[i].kind;
        if (!kind || kind >= LS_COUNT_OF(TERM_NAMES))
            return REFUSE("the kind of term %u, %u, is unknown", i + 1, kind);
        for (uint32_t earlier = 0; sets_a_number(kind) && earlier < i; earlier++)
            if (system->terms[earlier].kind == kind)
                return REFUSE("it has two `%s` terms; keep one", TERM_NAMES[kind]);
        if (!form_takes(system, kind))
            return REFUSE("this form of system takes no `%s` term%s", TERM_NAMES[kind],
                          ls_is_row_term(kind) && system->form != LS_FORM_INDEX
                              ? "; it has no rows of its own, so use `lookup` or `modify`"
                          : kind == LS_TERM_PREDICTED
                              ? "; it is predicted whenever a system that uses it is"
                              : "");
    }
    return true;
}

static bool read_number(ls_scheduled *system, const ls_term *term, ls_error *error) {
    if (term->kind == LS_TERM_PLAYBACK) {
        if (term->first < 0 || term->first >= LS_POINT_COUNT)
            return REFUSE("its `playback` is not one of the six points");
        system->playback = (ls_point)term->first;
    } else if (term->kind == LS_TERM_BATCH) {
        if (term->first < 1 || term->first > LS_MAX_ENTITIES)
            return REFUSE("its `batch` must be from 1 to %u rows", LS_MAX_ENTITIES);
        system->batch_rows = (uint32_t)term->first;
    }
    system->sequential |= term->kind == LS_TERM_SEQUENTIAL;
    system->predicted |= term->kind == LS_TERM_PREDICTED;
    return true;
}

static bool bind_index(ls_scheduled *system, ls_schedule *schedule, ls_extra *extra,
                       ls_error *error) {
    const ls_system *index = extra->term->subject;
    if (!index || !index->name || index->form != LS_FORM_INDEX)
        return REFUSE("term %u names no spatial index", extra->position + 1);
    for (ls_scheduled *earlier = schedule->systems; earlier < system; earlier++)
        if (earlier->indexer && !strcmp(earlier->name, index->name)) {
            extra->source = earlier;
            earlier->indexer->searched |= extra->term->kind == LS_TERM_NEAR;
            return true;
        }
    return REFUSE("it reads the index `%s`, which is not built before it; put the index earlier "
                  "in LS_SYSTEMS, in the same group or an earlier one",
                  index->name);
}

// A sweep's results are found by row number, so no row may move between its index and its reader.
static bool check_rows_stay(const ls_scheduled *index, const ls_scheduled *reader,
                            ls_error *error) {
    if (index->phase != reader->phase)
        return REFUSE("a playback point lies between it and the index `%s`; put them in one "
                      "group, on one side of the fixed step",
                      index->name);
    for (const ls_scheduled *between = index + 1; between < reader; between++)
        if (between->exclusive)
            return REFUSE("the index `%s` sorts rows between it and the index `%s`", between->name,
                          index->name);
    return true;
}

static bool bind_sweep(ls_scheduled *system, ls_schedule *schedule, ls_extra *extra,
                       ls_error *error) {
    for (ls_scheduled *earlier = schedule->systems; earlier < system; earlier++)
        if (earlier->sweeper && earlier->sweeper->result == extra->layout)
            extra->source = earlier;
    if (!extra->source)
        return REFUSE("no sweep before it gives `%s`", extra->layout->name);
    const ls_scheduled *index = extra->source->sweeper->index;
    for (const ls_extra *other = system->extras; other < extra; other++)
        if (other->term->kind == LS_TERM_SWEPT)
            return other->source->sweeper->index == index ||
                   REFUSE("it reads sweeps of two indexes; use a system for each");
    return check_rows_stay(index, system, error) &&
           ls_filter_add(&system->rows.filter, index->system->terms, index->system->term_count,
                         true, error);
}

static bool read_receive(ls_scheduled *system, ls_schedule *schedule, const ls_layout *layout,
                         ls_error *error) {
    if (system->access[layout->id] & LS_RECEIVES)
        return REFUSE("two of its terms receive `%s`", layout->name);
    for (const ls_scheduled *earlier = schedule->systems; earlier < system; earlier++)
        if (earlier->access[layout->id] & LS_RECEIVES &&
            (earlier->phase == LS_TICK_PHASE_FIXED) != (system->phase == LS_TICK_PHASE_FIXED))
            return REFUSE("it receives `%s`, as `%s` does, and only one of them is in the fixed "
                          "step; use an event type for each",
                          layout->name, earlier->name);
    ls_grant(system, layout->id, LS_RECEIVES | (schedule->received[layout->id] ? 0 : LS_DELIVERS));
    system->receives = schedule->received[layout->id] = true;
    return true;
}

static bool read_singleton_term(ls_scheduled *system, ls_extra *extra, ls_error *error) {
    const ls_layout *layout = extra->layout;
    uint32_t kind = extra->term->kind;
    bool writes = kind == LS_TERM_WRITE_SINGLETON || kind == LS_TERM_REDUCE;
    if ((writes || !ls_is_read_only(layout)) && !ls_expect_role(layout, LS_ROLE_SINGLETON, error))
        return false;
    if (writes && system->access[layout->id] & (LS_WRITES_SINGLETON | LS_REDUCES))
        return REFUSE("two of its terms write `%s`", layout->name);
    ls_grant(system, layout->id,
             kind == LS_TERM_REDUCE            ? LS_REDUCES
             : kind == LS_TERM_WRITE_SINGLETON ? LS_WRITES_SINGLETON | LS_READS_SINGLETON
             : kind == LS_TERM_READ_SINGLETON  ? LS_READS_SINGLETON
                                               : LS_WATCHES_SINGLETON);
    system->reduces |= kind == LS_TERM_REDUCE;
    return kind != LS_TERM_REDUCE || ls_reduce_init(extra, error);
}

static bool read_typed(ls_scheduled *system, ls_schedule *schedule, ls_types *types,
                       ls_extra *extra, ls_error *error) {
    const ls_layout *layout = extra->layout;
    uint32_t kind = extra->term->kind;
    switch (kind) {
    case LS_TERM_LOOKUP:
    case LS_TERM_MODIFY:
        grant_implementers(system, types, layout->id,
                           kind == LS_TERM_MODIFY ? LS_MODIFIES | LS_LOOKS_UP : LS_LOOKS_UP);
        return ls_is_on_rows(layout) || ls_expect_role(layout, LS_ROLE_COMPONENT, error);
    case LS_TERM_SEND:
        ls_grant(system, layout->id, LS_SENDS);
        return layout->role == LS_ROLE_NOTICE || layout->role == LS_ROLE_DIFF ||
               ls_expect_role(layout, LS_ROLE_EVENT, error);
    case LS_TERM_RECEIVE:
        return (layout->role == LS_ROLE_DIFF || ls_expect_role(layout, LS_ROLE_EVENT, error)) &&
               read_receive(system, schedule, layout, error);
    case LS_TERM_SWEPT:
        ls_grant(system, layout->id, LS_READS_ROWS);
        return bind_sweep(system, schedule, extra, error);
    case LS_TERM_SWEEP:
        ls_grant(system, layout->id, LS_WRITES_ROWS);
        return ls_expect_role(layout, LS_ROLE_STRUCT, error) &&
               bind_index(system, schedule, extra, error) &&
               check_rows_stay(extra->source, system, error);
    default:
        return read_singleton_term(system, extra, error);
    }
}

static bool read_term(ls_scheduled *system, ls_schedule *schedule, ls_types *types,
                      uint32_t position, ls_error *error) {
    const ls_term *term = &system->system->terms[position];
    if (term->kind >= LS_TERM_GROUP && term->kind != LS_TERM_SWEEP)
        return read_number(system, term, error);
    ls_extra *extra = &system->extras[system->extra_count++];
    *extra = (ls_extra){.term = term, .position = position};
    if (term->kind == LS_TERM_NEAR)
        return bind_index(system, schedule, extra, error);
    if (term->kind == LS_TERM_IF_ANY) {
        const ls_query *query = term->subject;
        extra->condition = LS_NEW(ls_cached_query);
        extra->condition->term_count = query ? query->term_count : 0;
        return ls_filter_from_query(&extra->condition->filter, types, query, error);
    }
    extra->layout = ls_types_resolve(types, term->type, error);
    return extra->layout && read_typed(system, schedule, types, extra, error);
}

static bool check_access(ls_scheduled *system, const ls_schema *schema, ls_error *error) {
    bool is_job = system->system->form == LS_FORM_JOB;
    for (uint32_t i = 0; i < system->touched_count; i++)
        system->sequential |=
            !is_job && system->access[system->touched[i]] & (LS_MODIFIES | LS_WRITES_SINGLETON);
    for (uint32_t i = 0; i < system->touched_count; i++) {
        const ls_layout *layout = &schema->types[system->touched[i]];
        unsigned access = system->access[layout->id];
        if (access & LS_WRITES_ROWS && access & LS_LOOKS_UP && !system->sequential && !is_job)
            return REFUSE("it writes `%s` in parallel and reads it on other entities, so the "
                          "result would depend on timing; read a spatial index or another "
                          "component, or declare it (sequential)",
                          layout->name);
        bool changes =
            access & (LS_WRITES_ROWS | LS_MODIFIES | LS_WRITES_SINGLETON | LS_REDUCES | LS_SENDS) &&
            layout->role != LS_ROLE_NOTICE && layout->role != LS_ROLE_STRUCT;
        if (changes && system->read_only)
            return REFUSE("presentation only reads, and it changes `%s`; move it to simulation",
                          layout->name);
    }
    if (system->read_only && (is_job || system->exclusive))
        return REFUSE("presentation only reads, so it has no jobs and sorts no rows");
    return true;
}

bool ls_read_terms(ls_scheduled *system, ls_schedule *schedule, ls_types *types, ls_error *error) {
    const ls_system *described = system->system;
    ls_filter *filter = &system->rows.filter;
    filter->types = types;
    system->rows.term_count = described->term_count;
    if (!check_form(described, error) ||
        !ls_filter_add(filter, described->terms, described->term_count, false, error))
        return false;
    for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count; term++)
        if (term->kind <= LS_TERM_MAYBE)
            grant_implementers(system, types, term->type,
                               term->kind == LS_TERM_WRITE ? LS_WRITES_ROWS : LS_READS_ROWS);
    system->extras = ls_allocate(described->term_count, sizeof *system->extras);
    for (uint32_t i = 0; i < described->term_count; i++)
        if (!ls_is_row_term(described->terms[i].kind) &&
            !read_term(system, schedule, types, i, error))
            return false;
    bool ok = described->form == LS_FORM_INDEX   ? ls_indexer_init(system, types, error)
              : described->form == LS_FORM_SWEEP ? ls_sweeper_init(system, error)
              : described->form == LS_FORM_JOB   ? ls_job_init(system, types, error)
                                                 : true;
    return ok && check_access(system, types->schema, error);
}
