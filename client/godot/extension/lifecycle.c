// Opening a connection, polling it, its events, and the operator's calls on a local match.
#include "connection.h"
#include "values.h"

enum { MAX_DATA_FILES = 64 };
_Static_assert(MAX_DATA_FILES + 16 <= MAX_TEXTS, "a call keeps each file's name, and the options");

static void on_joined(void *self, ls_client *client LS_UNUSED) { emit(self, "joined", NULL, 0); }

static void on_updated(void *self, ls_client *client LS_UNUSED, uint64_t tick) {
    EMIT(self, "updated", from_int((int64_t)tick));
}

static void on_entered(void *self, ls_client *client LS_UNUSED, ls_entity entity) {
    EMIT(self, "entity_entered", from_int((int64_t)entity));
}

static void on_left(void *self, ls_client *client LS_UNUSED, ls_entity entity) {
    EMIT(self, "entity_left", from_int((int64_t)entity), from_bool(false));
}

static void on_destroyed(void *self, ls_client *client LS_UNUSED, ls_entity entity) {
    EMIT(self, "entity_left", from_int((int64_t)entity), from_bool(true));
}

static variant fields_of(ls_value notice) {
    ls_field whole = field_for(notice.type);
    return read_field(&whole, notice.data);
}

static void on_notice(void *self, ls_client *client LS_UNUSED, uint64_t tick, ls_value notice) {
    EMIT(self, "notice", from_text(notice.type->name), fields_of(notice), from_int((int64_t)tick));
}

static void on_stage(void *self, ls_client *client LS_UNUSED, uint64_t id, ls_notice_stage stage,
                     uint64_t tick, ls_value notice) {
    EMIT(self, "predicted_notice", from_int((int64_t)id), from_int(stage),
         from_text(notice.type->name), fields_of(notice), from_int((int64_t)tick));
}

static void on_warning(void *self, ls_client *client LS_UNUSED, const char *text) {
    EMIT(self, "warned", from_text(text));
}

static ls_client_options client_options(method_call *request, const variant *given) {
    ls_client_options options = ls_client_defaults();
    options.address = text_option(request, given, "address");
    options.name = text_option(request, given, "player_name");
    options.token = text_option(request, given, "token");
    options.server_key = text_option(request, given, "server_key");
    options.resume_token = text_option(request, given, "resume_token");
    options.game_name = text_option(request, given, "game_name");
    options.rules_version = count_option(request, given, "rules_version");
    options.spectate = count_option(request, given, "spectate");
    options.own_timeline = count_option(request, given, "own_timeline");
    options.game = ls_client_module_game(request->self->module);
    options.predictor = options.game && count_option(request, given, "predict") ? LS_PREDICT : NULL;
    options.simulator = count_option(request, given, "simulate") ? LS_SIMULATE : NULL;
    options.connect_timeout_ms = count_option(request, given, "connect_timeout_ms");
    options.reconnect_timeout_ms = count_option(request, given, "reconnect_timeout_ms");
    options.interpolation_delay_ms = count_option(request, given, "interpolation_delay_ms");
    options.max_prediction_ms = count_option(request, given, "max_prediction_ms");
    options.input_delay_ms = count_option(request, given, "input_delay_ms");
    options.smoothing_ms = count_option(request, given, "smoothing_ms");
    options.impairment.lag_ms = count_option(request, given, "lag_ms");
    options.impairment.jitter_ms = count_option(request, given, "jitter_ms");
    options.impairment.loss = number_option(given, "loss");
    options.callbacks = (ls_client_callbacks){on_joined,    on_updated, on_entered, on_left,
                                              on_destroyed, on_notice,  on_warning};
    options.predicted_notice = on_stage;
    options.user = request->self;
    return options;
}

// The bytes belong to the array in `dictionary`, and so last for the call.
static const void *bytes_at(const variant *dictionary, variant key, size_t *size) {
    variant array = item_at(dictionary, key);
    uint32_t count = 0;
    const void *bytes =
        type_of(&array) == TYPE(PACKED_BYTE_ARRAY) ? items_of(&array, &count) : NULL;
    drop(&array);
    *size = count;
    return bytes;
}

// `contents` has each file's bytes under the name of its type.
static uint32_t list_files(method_call *request, const variant *contents, ls_data_file *files) {
    variant names = call(contents, "keys", NULL, 0);
    uint32_t count = size_of(&names);
    if (count > MAX_DATA_FILES) {
        ls_error_set(&request->error, LS_ERROR_LIMIT, "a match takes at most %d data files",
                     MAX_DATA_FILES);
        count = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        variant name = item_at(&names, from_int(i));
        files[i] = (ls_data_file){.type = text_of(request, &name)};
        const void *bytes = bytes_at(contents, name, &files[i].size);
        files[i].bytes = bytes ? bytes : "";
    }
    drop(&names);
    return count;
}

// ---- The methods.

static variant listen(method_call *request) {
    drop(&request->self->listener);
    request->self->listener = copy_of(request->arguments[0]);
    return (variant){0};
}

static bool is_first(method_call *request, const void *existing) {
    return !existing || LS_FAIL(&request->error, LS_ERROR_INVALID, "a connection opens only once");
}

static variant load_module(method_call *request) {
    if (is_first(request, request->self->module))
        request->self->module = ls_client_module_open(text_at(request, 0), &request->error);
    return from_bool(true);
}

static variant create_match(method_call *request) {
    const variant *given = request->arguments[0];
    ls_data_file files[MAX_DATA_FILES];
    ls_local_options options = ls_local_defaults();
    options.game = ls_client_module_game(request->self->module);
    options.stepped = count_option(request, given, "stepped");
    options.replay_path = text_option(request, given, "replay_path");
    options.replay_bytes = bytes_at(given, from_text("replay_bytes"), &options.replay_size);
    variant seed = item_at(given, from_text("seed"));
    options.seed = (uint64_t)to_int(&seed);
    drop(&seed);
    options.settings_json = text_option(request, given, "settings");
    options.data_files = files;
    options.data_file_count = list_files(request, request->arguments[1], files);
    options.bots = count_option(request, given, "bots");
    options.last_tick = count_option(request, given, "last_tick");
    options.record_path = text_option(request, given, "record_path");
    if (is_first(request, request->self->local) && request->error.status == LS_OK)
        request->self->local = ls_local_create(&options, &request->error);
    return from_bool(true);
}

static variant open_client(method_call *request) {
    connection *self = request->self;
    const variant *given = request->arguments[0];
    ls_client_options options = client_options(request, given);
    ls_local_join join = {sizeof join, -1, (int)count_option(request, given, "team_from_1") - 1,
                          text_option(request, given, "join_value")};
    if (is_first(request, self->client) && request->error.status == LS_OK)
        self->client = self->local ? ls_local_connect(self->local, &options, &join, &request->error)
                                   : ls_client_connect(&options, &request->error);
    return from_bool(true);
}

// Null while the client is open, and then its Error and the message.
static variant poll_client(method_call *request) {
    ls_error why = {0};
    if (ls_client_poll(request->client, &why))
        return (variant){0};
    variant end = empty(TYPE(ARRAY));
    append(&end, from_int(godot_error(why.status, false)));
    append(&end, from_text(why.status == LS_OK ? "" : why.message));
    return end;
}

static variant leave(method_call *request) {
    ls_client_close(request->client);
    return (variant){0};
}

static bool has_match(method_call *request) {
    return request->self->local ||
           LS_FAIL(&request->error, LS_ERROR_INVALID, "the client is not in a local match");
}

static variant step(method_call *request) {
    int64_t ticks = to_int(request->arguments[0]);
    if (ticks < 0 || ticks > UINT32_MAX)
        ls_error_set(&request->error, LS_ERROR_INVALID, "a match cannot step by %.0f ticks",
                     (double)ticks);
    else if (has_match(request))
        ls_local_step(request->self->local, (uint32_t)ticks, &request->error);
    return from_bool(true);
}

static variant pause_match(method_call *request) {
    return from_bool(
        has_match(request) &&
        ls_local_pause(request->self->local, to_int(request->arguments[0]), &request->error));
}

static variant change_setting(method_call *request) {
    return from_bool(has_match(request) && ls_local_set(request->self->local, text_at(request, 0),
                                                        text_at(request, 1), &request->error));
}

static variant end_match(method_call *request) {
    return from_bool(has_match(request) && ls_local_end(request->self->local, &request->error));
}

const method lifecycle_methods[] = {{"listen", "v:c", listen},
                                    {"load_module", "b:s", load_module},
                                    {"create_match", "b:dd", create_match},
                                    {"open", "b:d", open_client},
                                    {"poll", "v:", poll_client},
                                    {"leave", "v:", leave},
                                    {"step", "b:i", step},
                                    {"pause_match", "b:b", pause_match},
                                    {"change_setting", "b:ss", change_setting},
                                    {"end_match", "b:", end_match},
                                    {0}};
