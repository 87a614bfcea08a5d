// Measures each predicted entity against the truth, and gathers runs of errors into corrections.
#include "prediction_replay/internal.h"

#include "schema/position.h"
#include "session/interpolation.h"
#include <math.h>

typedef struct error_meter {
    const ls_excerpt *excerpt;
    ls_prediction_report *report;
    // By type id and column: what a measured number is divided by, or 0. NULL where a type has
    // none.
    double *per[LS_MAX_TYPES];
    ls_correction *open; // By slot: the run that the entity is in, unless its size is 0.
    uint32_t open_count, open_capacity;
    uint8_t *shown, *real; // Each has space for any component.
} error_meter;

static bool is_number(const ls_member *member) {
    return member->shape == LS_SHAPE_SINGLE &&
           (ls_kind_is_integer(member->kind) || ls_kind_is_float(member->kind));
}

static void add_column(error_meter *meter, const ls_layout *type, const ls_column *column,
                       double per) {
    if (!meter->per[type->id])
        meter->per[type->id] = ls_allocate(type->column_count, sizeof(double));
    meter->per[type->id][column - type->columns] = per;
}

// Positions, or in a game that has none, all numbers.
static void choose_columns(error_meter *meter) {
    const ls_schema *schema = meter->excerpt->schema;
    const ls_layout *end = schema->types + schema->type_count;
    size_t largest = 0;
    bool has_position = false;
    for (const ls_layout *type = schema->types; type < end; type++) {
        if (type->role != LS_ROLE_COMPONENT)
            continue;
        largest = ls_max_size(largest, type->size);
        ls_position position = ls_position_of(schema, type);
        if (!position.x)
            continue;
        has_position = true;
        add_column(meter, type, position.x, position.x_per);
        add_column(meter, type, position.y, position.y_per);
    }
    for (const ls_layout *type = schema->types; !has_position && type < end; type++)
        for (uint32_t i = 0; type->role == LS_ROLE_COMPONENT && i < type->column_count; i++)
            if (is_number(type->columns[i].member))
                add_column(meter, type, &type->columns[i], 1);
    meter->shown = ls_allocate(1, largest);
    meter->real = ls_allocate(1, largest);
}

static bool is_own(const error_meter *meter, const ls_world *truth, ls_entity entity) {
    uint32_t count;
    const uint16_t *types = ls_world_components(truth, entity, &count);
    for (uint32_t i = 0; i < count; i++) {
        const ls_layout *type = &meter->excerpt->schema->types[types[i]];
        for (uint32_t c = 0; c < type->column_count; c++)
            if (type->columns[c].member->is_owner &&
                ls_world_read(truth, entity, type->id, meter->real) &&
                meter->real[type->columns[c].offset] == meter->excerpt->options.player)
                return true;
    }
    return false;
}

// False if the client predicts nothing of the entity that is measured.
static bool measure(const error_meter *meter, const ls_world *predicted, const ls_world *truth,
                    ls_correction *error) {
    const ls_excerpt *excerpt = meter->excerpt;
    uint32_t count;
    const uint16_t *types = ls_world_components(truth, error->entity, &count);
    double squares = 0, worst = 0;
    bool measured = false;
    for (uint32_t i = 0; i < count; i++) {
        const ls_layout *type = &excerpt->schema->types[types[i]];
        if (!meter->per[type->id] ||
            !(excerpt->options.simulate || ls_world_predicts_type(truth, type->id)) ||
            !ls_world_read(predicted, error->entity, type->id, meter->shown) ||
            !ls_world_read(truth, error->entity, type->id, meter->real))
            continue;
        for (uint32_t c = 0; c < type->column_count; c++) {
            const ls_column *column = &type->columns[c];
            double per = meter->per[type->id][c];
            if (per == 0 || !ls_excerpt_shows(excerpt, truth, type, column, error->own))
                continue;
            double gap = fabs(ls_column_number(column, meter->shown) -
                              ls_column_number(column, meter->real)) /
                         per;
            gap = isfinite(gap * gap) ? gap : 0; // JSON could not hold it.
            measured = true;
            squares += gap * gap;
            if (gap > worst) {
                worst = gap;
                error->component = type;
                error->column = c;
            }
        }
    }
    error->size = sqrt(squares);
    return measured;
}

static ls_prediction_errors *errors_of(const error_meter *meter, const ls_correction *correction) {
    return correction->own ? &meter->report->own : &meter->report->others;
}

static void close_run(const error_meter *meter, ls_correction *run) {
    if (run->size == 0)
        return;
    ls_prediction_errors *errors = errors_of(meter, run);
    errors->corrections++;
    uint32_t at = errors->traced_count;
    errors->traced_count += at < LS_TRACED_CORRECTIONS;
    for (; at && errors->traced[at - 1].size < run->size; at--)
        if (at < LS_TRACED_CORRECTIONS)
            errors->traced[at] = errors->traced[at - 1];
    if (at < LS_TRACED_CORRECTIONS)
        errors->traced[at] = *run;
    run->size = 0;
}

static void add_error(error_meter *meter, const ls_correction *error) {
    ls_prediction_errors *errors = errors_of(meter, error);
    errors->samples++;
    errors->exact += error->size == 0;
    errors->total += error->size;
    errors->largest = fmax(errors->largest, error->size);
    uint32_t slot = ls_entity_index(error->entity);
    LS_RESERVE(meter->open, meter->open_capacity, slot + 1);
    for (; meter->open_count <= slot; meter->open_count++)
        meter->open[meter->open_count] = (ls_correction){0};
    ls_correction *run = &meter->open[slot];
    if (error->size == 0 || run->entity != error->entity)
        close_run(meter, run);
    if (run->size == 0)
        *run = *error;
    run->size = fmax(run->size, error->size);
}

// A spawn counts from when it is confirmed, since only then has it the server's id.
static void measure_tick(void *data, ls_predictor *predictor, const ls_world *truth) {
    error_meter *meter = data;
    uint32_t cursor = 0;
    for (ls_entity name; (name = predictor->next_entity(predictor, &cursor));) {
        ls_correction error = {.entity = predictor->server_entity(predictor, name),
                               .first_tick = ls_world_tick(truth)};
        if (!error.entity || !predictor->is_predicted(predictor, name))
            continue;
        error.own = is_own(meter, truth, error.entity);
        if (measure(meter, predictor->world(predictor), truth, &error))
            add_error(meter, &error);
    }
}

static bool measure_errors(const ls_excerpt *excerpt, ls_prediction_report *report,
                           ls_error *error) {
    error_meter meter = {excerpt, .report = report};
    choose_columns(&meter);
    bool ok = ls_run_excerpt(excerpt, &(ls_run_observer){&meter, .predicted = measure_tick}, report,
                             error);
    for (uint32_t slot = 0; slot < meter.open_count; slot++)
        close_run(&meter, &meter.open[slot]);
    for (uint32_t id = 0; id < excerpt->schema->type_count; id++)
        ls_free(meter.per[id]);
    ls_free(meter.open);
    ls_free(meter.shown);
    ls_free(meter.real);
    return ok;
}

bool ls_replay_prediction(ls_replayer *replayer, const ls_prediction_replay_options *options,
                          ls_prediction_report *report, ls_error *error) {
    ls_excerpt excerpt;
    memset(report, 0, sizeof *report);
    bool ok = ls_excerpt_read(&excerpt, replayer, options, error) &&
              (options->simulate || ls_world_has_predicted_systems(ls_replayer_world(replayer)) ||
               LS_FAIL(error, LS_ERROR_INVALID,
                       "`%s` marks no system as (predicted), so a thin client predicts nothing; "
                       "--simulate replays it for a simulating client",
                       excerpt.schema->game)) &&
              measure_errors(&excerpt, report, error) && ls_find_causes(&excerpt, report, error);
    ls_excerpt_free(&excerpt);
    return ok;
}
