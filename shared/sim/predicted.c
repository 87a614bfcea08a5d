// A view lacks hidden types, but a predicted system may still use one as scratch space: one system
// writes it, and a later one reads it in the same tick. The engine then supplies it, with its
// defaults. So a system is refused only if it requires a hidden type that nothing supplies. What
// merely makes a prediction less exact is a caveat, which `lockstep schedule` prints.
#include "sim/predicted.h"

#include "sim/spatial.h"

#define REFUSE(...) LS_FAIL(error, LS_ERROR_GAME, __VA_ARGS__)
#define FOR_EACH_ROW_TERM(term, system)                                                            \
    for (const ls_row_term *(term) = (system)->rows.filter.terms;                                  \
         (term) < (system)->rows.filter.terms + (system)->rows.filter.count; (term)++)

enum { WRITES = LS_WRITES_ROWS | LS_MODIFIES | LS_WRITES_SINGLETON | LS_REDUCES };

static bool is_required(const ls_row_term *term) {
    return term->kind == LS_TERM_READ || term->kind == LS_TERM_WRITE || term->kind == LS_TERM_WITH;
}

// A trait is hidden if all its implementers are.
static bool is_hidden(const ls_types *types, uint16_t type) {
    const ls_implementers *list = &types->implementers[type];
    for (uint32_t i = 0; i < list->count; i++)
        if (!(list->items[i].layout->flags & LS_HIDDEN))
            return false;
    return list->count || types->schema->types[type].flags & LS_HIDDEN;
}

// Only a visible term can say which entities of a view have a hidden component.
static bool has_visible_term(const ls_scheduled *system, const ls_types *types) {
    FOR_EACH_ROW_TERM(term, system) {
        if (is_required(term) && !is_hidden(types, term->type))
            return true;
    }
    return false;
}

static bool supplies(const ls_scheduled *system, const ls_types *types, uint16_t type) {
    unsigned access = system->predicted ? system->access[type] : 0;
    return access & (LS_WRITES_SINGLETON | LS_REDUCES) ||
           (access & LS_WRITES_ROWS && has_visible_term(system, types));
}

// The first marked system, up to `last`, that supplies the type, or NULL.
static const ls_scheduled *supplier(const ls_schedule *schedule, const ls_scheduled *last,
                                    const ls_types *types, uint16_t type) {
    for (const ls_scheduled *system = schedule->systems; system <= last; system++)
        if (supplies(system, types, type))
            return system;
    return NULL;
}

static bool is_lacking(const ls_schedule *schedule, const ls_scheduled *system,
                       const ls_types *types, uint16_t type) {
    return is_hidden(types, type) && !supplier(schedule, system, types, type);
}

// A type without which the system does nothing, and that a view lacks, or LS_NO_TYPE.
static uint16_t first_lacking(const ls_schedule *schedule, const ls_scheduled *system,
                              const ls_types *types) {
    uint16_t lacking_any = LS_NO_TYPE;
    bool has_any = false;
    FOR_EACH_ROW_TERM(term, system) {
        bool lacking = is_lacking(schedule, system, types, term->type);
        if (lacking && is_required(term))
            return term->type;
        if (term->kind == LS_TERM_ANY && lacking)
            lacking_any = term->type;
        has_any |= term->kind == LS_TERM_ANY && !lacking;
    }
    for (uint32_t i = 0; i < system->touched_count; i++)
        if (system->access[system->touched[i]] & (LS_READS_SINGLETON | LS_WATCHES_SINGLETON) &&
            is_lacking(schedule, system, types, system->touched[i]))
            return system->touched[i];
    return has_any ? LS_NO_TYPE : lacking_any;
}

static bool check(const ls_schedule *schedule, const ls_scheduled *system, const ls_types *types,
                  ls_error *error) {
    if (system->job && system->system->job->extract)
        return REFUSE("a job with `extract` cannot be predicted, since its results may come in a "
                      "later tick; take (predicted) off it");
    uint16_t lacking = first_lacking(schedule, system, types);
    if (lacking == LS_NO_TYPE)
        return true;
    const char *name = types->schema->types[lacking].name;
    if (system->access[lacking] & LS_WRITES_ROWS)
        return REFUSE("it is predicted and writes the hidden `%s`, and a client cannot tell which "
                      "entities have that; add a `with` term for a component that they show",
                      name);
    return REFUSE("it is predicted and needs the hidden `%s`, so a client would never run it; show "
                  "`%s`, or write it in an earlier predicted system",
                  name, name);
}

bool ls_schedule_plan_prediction(ls_schedule *schedule, const ls_types *types, ls_error *error) {
    schedule->predicted_types = ls_allocate(types->schema->type_count, sizeof(bool));
    // Backwards, since a sweep that becomes marked passes the mark on to its index.
    for (uint32_t place = schedule->count; place--;) {
        const ls_scheduled *system = &schedule->systems[place];
        for (uint32_t i = 0; system->predicted && i < system->extra_count; i++)
            if (system->extras[i].source)
                system->extras[i].source->predicted = true;
    }
    for (uint32_t place = 0; place < schedule->count; place++) {
        const ls_scheduled *system = &schedule->systems[place];
        if (!system->predicted || system->indexer || system->sweeper)
            continue;
        if (!check(schedule, system, types, error))
            return LS_FAIL_WITHIN(error, "system `%s`", system->name);
        schedule->predicts = true;
        for (uint32_t i = 0; i < system->touched_count; i++)
            if (system->access[system->touched[i]] & WRITES)
                schedule->predicted_types[system->touched[i]] = true;
    }
    return true;
}

static bool lists(const ls_types *types, uint16_t type, const uint16_t *ids, uint32_t count) {
    const ls_implementers *list = &types->implementers[type];
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < count; j++)
            if (list->items[i].layout->id == ids[j])
                return true;
    return false;
}

static bool writes_scratch(const ls_row_term *term, const ls_types *types) {
    const ls_layout *layout = &types->schema->types[term->type];
    return term->kind == LS_TERM_WRITE && layout->role == LS_ROLE_COMPONENT &&
           layout->flags & LS_HIDDEN;
}

// `without` is ignored, since a predicted tick may remove what it names.
void ls_add_scratch_components(const ls_schedule *schedule, const ls_types *types, uint16_t *ids,
                               uint32_t *count) {
    for (uint32_t place = 0; place < schedule->count; place++) {
        const ls_scheduled *system = &schedule->systems[place];
        bool matches = false;
        for (uint32_t i = 0; system->predicted && i < system->rows.filter.count; i++)
            matches |= writes_scratch(&system->rows.filter.terms[i], types);
        if (!matches || !has_visible_term(system, types))
            continue;
        FOR_EACH_ROW_TERM(term, system) {
            matches &= !is_required(term) || writes_scratch(term, types) ||
                       lists(types, term->type, ids, *count);
        }
        FOR_EACH_ROW_TERM(term, system) {
            if (matches && writes_scratch(term, types))
                ls_insert_type(ids, count, term->type);
        }
    }
}

static bool uses(const ls_scheduled *system, uint16_t type) {
    FOR_EACH_ROW_TERM(term, system) {
        if (term->type == type)
            return true;
    }
    return system->access[type] != 0;
}

// Each type's fields are described once, for the first marked system that reads them.
static void write_field_caveats(const ls_schedule *schedule, const ls_scheduled *system,
                                const ls_layout *layout, ls_buffer *out) {
    for (const ls_scheduled *earlier = schedule->systems; earlier < system; earlier++)
        if (earlier->predicted && earlier->access[layout->id])
            return;
    uint32_t withheld = 0;
    const ls_column *rounded = NULL;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        bool is_sent = column->audience != LS_AUDIENCE_SERVER && !column->member->is_seen_by;
        if (!is_sent)
            ls_write_format(out, "%s`%s.%s`", withheld++ ? ", " : "", layout->name, column->path);
        else if (column->step > 1 && !rounded)
            rounded = column;
    }
    if (withheld)
        ls_write_format(out, " %s not sent, and %s at 0\n", withheld > 1 ? "are" : "is",
                        withheld > 1 ? "start" : "starts");
    if (rounded && !schedule->predicted_types[layout->id])
        ls_write_format(out, "`%s.%s` arrives rounded, since no predicted system writes `%s`\n",
                        layout->name, rounded->path, layout->name);
}

void ls_write_caveats(const ls_schedule *schedule, const ls_scheduled *system,
                      const ls_types *types, ls_buffer *out) {
    for (uint16_t type = 0; system->predicted && type < types->schema->type_count; type++) {
        const ls_layout *layout = &types->schema->types[type];
        unsigned access = system->access[type];
        if (!uses(system, type))
            continue;
        for (uint32_t place = 0; access & LS_RECEIVES && place < schedule->count; place++)
            if (!schedule->systems[place].predicted &&
                schedule->systems[place].access[type] & LS_SENDS)
                ls_write_format(out, "it gets no `%s` from `%s`, which is not predicted\n",
                                layout->name, schedule->systems[place].name);
        if (!ls_is_on_rows(layout) && !ls_is_singleton(layout))
            continue;
        if (is_lacking(schedule, system, types, type))
            ls_write_format(out, "`%s` is hidden, so it is absent\n", layout->name);
        else if (!is_hidden(types, type) && access)
            write_field_caveats(schedule, system, layout, out);
        else if (is_hidden(types, type) && supplier(schedule, system, types, type) == system)
            ls_write_format(out, "`%s` is hidden, so it starts from its defaults\n", layout->name);
    }
}
