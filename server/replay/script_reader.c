#include "base/memory.h"
#include "base/text.h"
#include "flags/text_file.h"
#include "replay/script.h"
#include "schema/json.h"
#include "schema/values.h"
#include "sim/prediction.h"
#include <inttypes.h>

struct ls_script {
    ls_text_file *file;
    ls_script_header header;
    json_t *header_json; // Or NULL.
    bool decides_jobs;

    json_t *line; // The next to apply, or NULL at the end.
    uint64_t tick;
    uint64_t tick_line; // The first line of the tick that was last filled.

    // Lines may name only some fields, and players join by being named, so these are followed.
    const ls_schema *schema;
    uint8_t settings[LS_MAX_INPUT_BYTES];
    uint8_t held[LS_MAX_PLAYERS][LS_MAX_HELD_BYTES];
    bool joined[LS_MAX_PLAYERS];
};

// ---- Keys.

static bool refuse_name(const ls_suggestion *nearest, const char *what, ls_error *error) {
    if (nearest->best)
        return LS_FAIL(error, LS_ERROR_INVALID, "unknown %s \"%s\"; did you mean \"%s\"?", what,
                       nearest->word, nearest->best);
    return LS_FAIL(error, LS_ERROR_INVALID, "unknown %s \"%s\"", what, nearest->word);
}

// `known` ends with NULL.
static bool check_keys(json_t *object, const char *const *known, ls_error *error) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        ls_suggestion nearest = {.word = json_object_iter_key(at)};
        const char *const *key = known;
        while (*key && strcmp(*key, nearest.word) != 0)
            key++;
        if (*key)
            continue;
        for (key = known; *key; key++)
            ls_suggest(&nearest, *key);
        return refuse_name(&nearest, "key", error);
    }
    return true;
}

// `present` is NULL for a key that must be there.
static bool read_number(const json_t *object, const char *key, uint64_t most, uint64_t *value,
                        bool *present, ls_error *error) {
    const json_t *json = json_object_get(object, key);
    if (present)
        *present = json != NULL;
    if (!json)
        return present || LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" is missing", key);
    return ls_json_read_unsigned(json, most, value, error) || LS_FAIL_WITHIN(error, "\"%s\"", key);
}

// Leaves NULL where the key is absent.
static bool read_text(const json_t *object, const char *key, const char **text, ls_error *error) {
    const json_t *json = json_object_get(object, key);
    *text = json_string_value(json);
    return !json || *text || LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" must be a string", key);
}

static bool read_flag(const json_t *object, const char *key, bool *on, ls_error *error) {
    const json_t *json = json_object_get(object, key);
    *on = json_is_true(json);
    return !json || json_is_boolean(json) ||
           LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" must be true or false", key);
}

static bool read_policy(const json_t *object, ls_policy *policy, bool *present, ls_error *error) {
    const char *name = NULL;
    if (!read_text(object, "policy", &name, error))
        return false;
    *present = name != NULL;
    return !name || ls_policy_parse(name, policy, error);
}

static bool read_settings(const ls_schema *schema, const json_t *json, uint8_t *settings,
                          ls_error *error) {
    if (schema->settings)
        return ls_json_read_value(schema->settings, json, LS_CHECK_RANGES, settings, error);
    return (json_is_object(json) && !json_object_size(json)) ||
           LS_FAIL(error, LS_ERROR_INVALID, "%s has no settings", schema->game);
}

// ---- Lines.

static bool blame_line(const ls_script *script, ls_error *error) {
    return ls_text_file_blame(script->file, ls_text_file_line(script->file), error);
}

// Moves to the next line that is not blank.
static bool parse_line(ls_script *script, ls_error *error) {
    json_decref(script->line);
    script->line = NULL;
    const char *text = NULL;
    do {
        if (!ls_text_file_next(script->file, &text, error))
            return false;
        if (!text)
            return true;
    } while (!text[strspn(text, " \t\x1a")]);

    json_error_t problem;
    script->line = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (json_is_object(script->line))
        return true;
    if (script->line)
        ls_error_set(error, LS_ERROR_INVALID, "each line must be one JSON object");
    else
        ls_error_set(error, LS_ERROR_INVALID, "column %d: %s; each line must be one JSON object",
                     problem.column, problem.text);
    return blame_line(script, error);
}

static bool read_tick(ls_script *script, ls_error *error) {
    uint64_t before = script->tick;
    if (!read_number(script->line, "tick", INT64_MAX, &script->tick, NULL, error))
        return false;
    if (!script->tick)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "tick 0 is the start state; inputs begin at tick 1");
    return script->tick >= before ||
           LS_FAIL(error, LS_ERROR_INVALID,
                   "tick %" PRIu64 " comes after tick %" PRIu64 "; lines must be in tick order",
                   script->tick, before);
}

static bool next_line(ls_script *script, ls_error *error) {
    return parse_line(script, error) &&
           (!script->line || read_tick(script, error) || blame_line(script, error));
}

static bool read_header(ls_script *script, ls_error *error) {
    static const char *const keys[] = {"game",      "rules_version", "seed",  "settings",  "policy",
                                       "tick_rate", "scripted_jobs", "ticks", "data_hash", NULL};
    json_t *json = script->header_json;
    ls_script_header *header = &script->header;
    bool has_rate = false;
    return check_keys(json, keys, error) && read_text(json, "game", &header->game, error) &&
           read_text(json, "data_hash", &header->data_hash, error) &&
           read_number(json, "rules_version", UINT32_MAX, &header->rules_version,
                       &header->has_rules_version, error) &&
           read_number(json, "seed", UINT64_MAX, &header->seed, &header->has_seed, error) &&
           read_number(json, "ticks", INT64_MAX, &header->ticks, &header->has_ticks, error) &&
           read_number(json, "tick_rate", LS_MAX_TICK_RATE_HZ, &header->tick_rate_hz, &has_rate,
                       error) &&
           (!has_rate || header->tick_rate_hz ||
            LS_FAIL(error, LS_ERROR_INVALID, "\"tick_rate\" must be 1 or more")) &&
           read_policy(json, &header->policy, &header->has_policy, error) &&
           read_flag(json, "scripted_jobs", &script->decides_jobs, error);
}

static bool read_first_line(ls_script *script, ls_error *error) {
    if (!parse_line(script, error))
        return false;
    if (!script->line)
        return true;
    if (json_object_get(script->line, "tick") || json_object_get(script->line, "player"))
        return read_tick(script, error) || blame_line(script, error);
    script->header_json = json_incref(script->line);
    script->header.line = ls_text_file_line(script->file);
    return (read_header(script, error) || blame_line(script, error)) && next_line(script, error);
}

ls_script *ls_script_open(const char *path, ls_error *error) {
    ls_script *script = LS_NEW(ls_script);
    script->file = ls_text_file_open(path, error);
    if (script->file && read_first_line(script, error))
        return script;
    ls_script_close(script);
    return NULL;
}

void ls_script_close(ls_script *script) {
    if (!script)
        return;
    json_decref(script->line);
    json_decref(script->header_json);
    ls_text_file_close(script->file);
    free(script);
}

const ls_script_header *ls_script_header_of(const ls_script *script) { return &script->header; }
bool ls_script_decides_jobs(const ls_script *script) { return script->decides_jobs; }

uint64_t ls_script_last_tick(const ls_script *script) { return script->tick; }

bool ls_script_check_data(const ls_script *script, const ls_data *data, ls_error *error) {
    const char *wanted = script->header.data_hash;
    if (!wanted || strtoull(wanted, NULL, 16) == ls_data_hash(data, LS_DATA_WHOLE))
        return true;
    ls_error_set(error, LS_ERROR_INVALID,
                 "its match had other data than the game's default; give those files with --data, "
                 "which `lockstep data --type NAME` prints from the recording");
    return ls_text_file_blame(script->file, script->header.line, error);
}

bool ls_script_blame(const ls_script *script, ls_error *error) {
    return ls_text_file_blame(script->file, script->tick_line, error);
}

bool ls_script_read_settings(const ls_script *script, const ls_schema *schema, uint8_t *settings,
                             ls_error *error) {
    const json_t *json = json_object_get(script->header_json, "settings");
    return !json || json_is_null(json) || read_settings(schema, json, settings, error) ||
           ls_text_file_blame(script->file, script->header.line, error);
}

void ls_script_begin(ls_script *script, const ls_schema *schema, const uint8_t *settings) {
    script->schema = schema;
    if (schema->settings)
        memcpy(script->settings, settings, schema->settings->size);
}

// ---- A player's lines.

static bool add_join(ls_script *script, ls_player player, const ls_join *join, ls_inputs *inputs,
                     ls_error *error) {
    const ls_layout *input = script->schema->input;
    if (script->joined[player])
        return LS_FAIL(error, LS_ERROR_INVALID, "player %d has already joined", player);
    script->joined[player] = true;
    if (input)
        memcpy(script->held[player], input->defaults, input->size);
    return join ? ls_inputs_add_join(inputs, player, join, error)
                : ls_inputs_join(inputs, player, NULL, error);
}

// `value` is where the join's packed value goes.
static bool read_join(const ls_script *script, ls_join *join, uint8_t *value, ls_error *error) {
    const ls_schema *schema = script->schema;
    const json_t *given = json_object_get(script->line, "value");
    const char *name = NULL;
    uint64_t team = 0;
    bool has_team = false;
    if (!read_text(script->line, "name", &name, error) ||
        !read_number(script->line, "team", LS_MAX_PLAYERS - 1, &team, &has_team, error))
        return false;
    *join = (ls_join){.name = {(const uint8_t *)name, name ? strlen(name) : 0},
                      .team = has_team ? (int)team : LS_DEFAULT_TEAM};
    return ls_join_check(schema, join, error) &&
           (!given || ls_json_read_join_value(schema, given, value, join, error));
}

static bool read_player(const ls_script *script, ls_player *player, ls_error *error) {
    uint64_t seat = 0;
    bool read =
        read_number(script->line, "player", script->schema->max_players - 1, &seat, NULL, error);
    *player = (ls_player)seat;
    return read;
}

static const ls_layout *find_order(const ls_script *script, ls_error *error) {
    ls_suggestion nearest = {0};
    if (!read_text(script->line, "order", &nearest.word, error))
        return NULL;
    const ls_layout *layout = ls_schema_find(script->schema, nearest.word);
    if (layout && layout->role == LS_ROLE_ORDER)
        return layout;
    for (uint32_t i = 0; i < script->schema->type_count; i++)
        if (script->schema->types[i].role == LS_ROLE_ORDER)
            ls_suggest(&nearest, script->schema->types[i].name);
    refuse_name(&nearest, "order", error);
    return NULL;
}

static bool add_order(ls_script *script, ls_inputs *inputs, ls_error *error) {
    static const char *const keys[] = {"tick", "player", "order", "sequence", NULL};
    static const char *const nested_keys[] = {"tick",     "player", "order",
                                              "sequence", "fields", NULL};
    const ls_layout *layout = find_order(script, error);
    uint8_t value[LS_MAX_INPUT_BYTES];
    ls_input order = {.kind = LS_INPUT_ORDER};
    bool numbered = false;
    if (!layout || !read_player(script, &order.player, error) ||
        !read_number(script->line, "sequence", UINT64_MAX, &order.number, &numbered, error))
        return false;

    json_t *fields = json_object_get(script->line, "fields");
    if (fields && !check_keys(script->line, nested_keys, error))
        return false;
    if (!fields && ls_script_nests_fields(layout))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "a field of %s has the name of a key of the line, so put its fields in an "
                       "object under \"fields\"",
                       layout->name);
    for (const char *const *key = keys; *key; key++)
        json_object_del(script->line, *key);
    memcpy(value, layout->defaults, layout->size);
    order.subject = layout->id;
    order.value = (ls_bytes){value, layout->size};
    return ls_json_read_value(layout, fields ? fields : script->line, LS_CHECK_RANGES, value,
                              error) &&
           (script->joined[order.player] || add_join(script, order.player, NULL, inputs, error)) &&
           ls_inputs_add(inputs, &order, error);
}

static bool add_held(ls_script *script, ls_player player, const json_t *json, ls_inputs *inputs,
                     ls_error *error) {
    const ls_layout *layout = script->schema->input;
    if (!layout)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s has no held input", script->schema->game);
    ls_input held = {LS_INPUT_HELD, player, .value = {script->held[player], layout->size}};
    return ls_json_read_value(layout, json, LS_CHECK_RANGES, script->held[player], error) &&
           ls_inputs_add(inputs, &held, error);
}

static bool add_seat_line(ls_script *script, ls_inputs *inputs, ls_error *error) {
    static const char *const keys[] = {"tick", "player", "join",  "name",  "team", "value",
                                       "link", "input",  "leave", "order", NULL};
    const json_t *held = json_object_get(script->line, "input");
    uint8_t value[LS_MAX_JOIN_BYTES];
    ls_join given;
    ls_player player = 0;
    bool join = false, leave = false, connected = false;
    if (!check_keys(script->line, keys, error) || !read_player(script, &player, error) ||
        !read_flag(script->line, "join", &join, error) ||
        !read_flag(script->line, "leave", &leave, error) ||
        !read_flag(script->line, "link", &connected, error) ||
        !read_join(script, &given, value, error))
        return false;
    join |= given.name.data || given.layout || given.team != LS_DEFAULT_TEAM;
    if ((join || !script->joined[player]) && !add_join(script, player, &given, inputs, error))
        return false;
    if (json_object_get(script->line, "link") && !ls_inputs_link(inputs, player, connected, error))
        return false;
    if (held && !add_held(script, player, held, inputs, error))
        return false;
    script->joined[player] = !leave;
    return !leave || ls_inputs_leave(inputs, player, error);
}

// ---- The match's lines.

static bool add_job_line(ls_script *script, bool merge, ls_inputs *inputs, ls_error *error) {
    const char *const keys[] = {"tick", merge ? "merge" : "drop", "started", NULL};
    ls_input decision = {.kind = merge ? LS_INPUT_JOB_MERGE : LS_INPUT_JOB_DROP};
    ls_suggestion nearest = {0};
    if (!check_keys(script->line, keys, error) ||
        !read_text(script->line, keys[1], &nearest.word, error) ||
        !read_number(script->line, "started", INT64_MAX, &decision.number, NULL, error))
        return false;
    script->decides_jobs = true;
    for (; decision.subject < script->schema->job_count; decision.subject++) {
        if (strcmp(script->schema->jobs[decision.subject], nearest.word) == 0)
            return ls_inputs_add(inputs, &decision, error);
        ls_suggest(&nearest, script->schema->jobs[decision.subject]);
    }
    return refuse_name(&nearest, "job", error);
}

static bool add_operator_line(ls_script *script, ls_inputs *inputs, ls_error *error) {
    static const char *const keys[] = {"tick", "settings", "policy", NULL};
    const json_t *settings = json_object_get(script->line, "settings");
    const ls_layout *layout = script->schema->settings;
    ls_policy policy = LS_POLICY_DETERMINISTIC;
    bool has_policy = false;
    if (!check_keys(script->line, keys, error) ||
        !read_policy(script->line, &policy, &has_policy, error) ||
        (settings && !read_settings(script->schema, settings, script->settings, error)))
        return false;
    if (settings && layout) {
        ls_input change = {LS_INPUT_SETTINGS, .value = {script->settings, layout->size}};
        if (!ls_inputs_add(inputs, &change, error))
            return false;
    }
    return !has_policy || ls_inputs_policy(inputs, policy, error);
}

static bool add_line(ls_script *script, ls_inputs *inputs, ls_error *error) {
    const json_t *line = script->line;
    if (json_object_get(line, "order"))
        return add_order(script, inputs, error);
    if (json_object_get(line, "merge") || json_object_get(line, "drop"))
        return add_job_line(script, json_object_get(line, "merge") != NULL, inputs, error);
    if (json_object_get(line, "settings") || json_object_get(line, "policy"))
        return add_operator_line(script, inputs, error);
    return add_seat_line(script, inputs, error);
}

static bool apply_line(ls_script *script, ls_inputs *inputs, ls_error *error) {
    return (add_line(script, inputs, error) || blame_line(script, error)) &&
           next_line(script, error);
}

bool ls_script_fill(ls_script *script, uint64_t tick, ls_inputs *inputs, ls_error *error) {
    script->tick_line = ls_text_file_line(script->file);
    while (script->line && script->tick == tick)
        if (!apply_line(script, inputs, error))
            return false;
    return true;
}

static bool pass_over(ls_script *script, uint64_t last_tick, uint64_t *lines, ls_error *error) {
    ls_inputs *unused = ls_inputs_create(script->schema);
    bool sound = true;
    for (*lines = 0; sound && script->line && script->tick <= last_tick; ++*lines) {
        ls_inputs_clear(unused);
        sound = apply_line(script, unused, error);
    }
    ls_inputs_destroy(unused);
    return sound;
}

bool ls_script_skip(ls_script *script, const ls_world *world, ls_error *error) {
    uint8_t settings[sizeof script->settings];
    uint64_t lines = 0;
    memcpy(settings, script->settings, sizeof settings);
    if (!pass_over(script, ls_world_tick(world), &lines, error))
        return false;
    memcpy(script->settings, settings, sizeof settings);
    for (ls_player player = 0; player < script->schema->max_players; player++) {
        script->joined[player] = ls_world_seat(world, player)->occupied;
        const uint8_t *held = ls_world_held(world, player);
        if (held)
            memcpy(script->held[player], held, ls_held_size(script->schema));
    }
    return true;
}

bool ls_script_check_rest(ls_script *script, uint64_t *lines, ls_error *error) {
    return pass_over(script, UINT64_MAX, lines, error);
}
