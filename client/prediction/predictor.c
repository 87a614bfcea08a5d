// A predictor's life cycle, and the events that it takes from its session.
#include "base/memory.h"
#include "prediction/internal.h"

enum { TOLERANCES_A_SECOND = 6, MIN_TOLERANCE_TICKS = 2 };

#define SERVER_REFUSAL                                                                             \
    "playing without prediction: the server is of release 1.0.0, or its build of the game marks "  \
    "no system as (predicted)"
#define GAME_REFUSAL                                                                               \
    "playing without prediction: the game marks no system as (predicted), so only a simulating "   \
    "client can predict it"

static bool has_predicted_systems(const ls_game *game) {
    for (const ls_system *const *system = game->systems; system && *system; system++)
        for (uint32_t i = 0; i < (*system)->term_count; i++)
            if ((*system)->terms[i].kind == LS_TERM_PREDICTED)
                return true;
    return false;
}

static bool has_rewound_types(const ls_schema *schema) {
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (schema->types[id].flags & LS_REWOUND)
            return true;
    return false;
}

static bool join(ls_predictor *table, ls_session *session, const ls_session_link *link,
                 const ls_welcome *welcome, ls_error *error) {
    ls_prediction *self = (ls_prediction *)table;
    if (table->active)
        ls_forget_prediction(self);
    self->session = session;
    self->link = *link;
    self->status = ls_session_get_status(session);
    self->is_thin = !ls_session_simulates(session);
    self->public_seed = welcome->public_seed;
    table->active = false;
    table->refusal = NULL;
    bool plays = welcome->player != LS_NO_SEAT && !welcome->replay;
    if (self->is_thin && !(welcome->predicts && has_predicted_systems(table->game))) {
        if (plays)
            table->refusal = has_predicted_systems(table->game) ? SERVER_REFUSAL : GAME_REFUSAL;
        return true;
    }
    if (ls_session_schema(session)->fingerprint != table->schema->fingerprint)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the room's game has other types than this client's");
    table->active = true;
    table->draws_past = self->is_thin || (plays && has_rewound_types(table->schema));
    self->tolerance = ls_max_u32(welcome->tick_rate_hz / TOLERANCES_A_SECOND, MIN_TOLERANCE_TICKS);
    self->budget = ls_step_budget_of(welcome->tick_rate_hz, self->options.max_prediction_ms);
    self->input_hashes =
        ls_resize(self->input_hashes, self->budget.most_ticks + 1, sizeof *self->input_hashes);
    return true;
}

static bool take_event(ls_predictor *table, const ls_session_event *event) {
    ls_prediction *self = (ls_prediction *)table;
    switch (event->kind) {
    case LS_SESSION_UPDATED:
        self->has_update = self->has_news = true;
        self->is_outdated |= self->is_thin;
        return true;
    case LS_SESSION_ENTERED:
    case LS_SESSION_LEFT:
    case LS_SESSION_DESTROYED:
        self->has_other_entities = true;
        ls_take_presence(self, event);
        return true;
    case LS_SESSION_NOTICE:
        ls_fifo_push(&self->confirmed_notices, (ls_queued){0, event->tick, event->layout->id, 0},
                     (ls_bytes){event->packed, event->layout->size});
        return true;
    default:
        return false;
    }
}

static void destroy(ls_predictor *table) {
    ls_prediction *self = (ls_prediction *)table;
    ls_world_destroy(self->present);
    ls_world_destroy(self->before);
    ls_world_destroy(self->replaced);
    ls_inputs_destroy(self->inputs);
    ls_identities_free(&self->identities);
    ls_ledger_clear(&self->spawns);
    ls_ledger_clear(&self->notices);
    ls_fifo_clear(&self->confirmed_notices);
    ls_fifo_clear(&self->notice_events);
    ls_interpolator_destroy(self->interpolator);
    ls_buffer_free(&self->scratch);
    ls_arena_free(&self->view);
    ls_past_clear(&self->past);
    void *arrays[] = {self->input_hashes,  self->shown.items,    self->displaced.items,
                      self->renamed.items, self->smoothed.items, self->generations,
                      self->entered.items, self->arrivals.items, self->departures,
                      self->candidates,    self->value};
    for (size_t i = 0; i < LS_COUNT_OF(arrays); i++)
        ls_free(arrays[i]);
    ls_schema_destroy((ls_schema *)table->schema);
    ls_free(self);
}

static ls_world *world(ls_predictor *table) {
    const ls_prediction *self = (ls_prediction *)table;
    return self->has_present ? self->present : NULL;
}

static ls_entity server_entity(ls_predictor *table, ls_entity name) {
    return ls_translate(&((ls_prediction *)table)->identities, LS_TO_SERVER, name);
}

static void to_server(ls_predictor *table, const ls_layout *layout, uint8_t *packed) {
    ls_translate_value(&((ls_prediction *)table)->identities, LS_TO_SERVER, layout, packed);
}

static void from_server(ls_predictor *table, const ls_layout *layout, uint8_t *packed) {
    ls_translate_value(&((ls_prediction *)table)->identities, LS_FROM_SERVER, layout, packed);
}

ls_predictor *ls_predictor_create(const ls_game *game, const ls_predictor_options *options,
                                  ls_error *error) {
    ls_schema *schema = ls_schema_create(game, error);
    if (!schema)
        return NULL;
    ls_prediction *self = LS_NEW(ls_prediction);
    self->table = (ls_predictor){.game = game,
                                 .schema = schema,
                                 .join = join,
                                 .take_tick = ls_predictor_take_tick,
                                 .take_event = take_event,
                                 .advance = ls_predictor_advance,
                                 .destroy = destroy,
                                 .next_entity = ls_predictor_next_entity,
                                 .read = ls_predictor_read,
                                 .is_enabled = ls_predictor_is_enabled,
                                 .read_singleton = ls_predictor_read_singleton,
                                 .interpolate = ls_predictor_interpolate,
                                 .is_predicted = ls_predictor_is_predicted,
                                 .world = world,
                                 .server_entity = server_entity,
                                 .to_server = to_server,
                                 .from_server = from_server};
    self->options = *options;
    if (!options->max_prediction_ms)
        self->options.max_prediction_ms = LS_DEFAULT_MAX_PREDICTION_MS;
    if (!options->smoothing_ms)
        self->options.smoothing_ms = LS_DEFAULT_SMOOTHING_MS;
    self->inputs = ls_inputs_create(schema);
    self->interpolator = ls_interpolator_create(schema);
    ls_choose_blended_types(self);
    for (uint32_t i = 0; schema->input && i < schema->input->column_count; i++)
        self->others_decay |= schema->input->columns[i].decay_ticks != 0;
    size_t largest = 0;
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++)
        if (type->role == LS_ROLE_COMPONENT || type->role == LS_ROLE_NOTICE)
            largest = ls_max_size(largest, type->size);
    self->value = ls_allocate(1, largest);
    return &self->table;
}
