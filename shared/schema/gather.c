// From a game's descriptor to its schema: finds every type, numbers them and compiles them.
#include "base/hash.h"
#include "base/memory.h"
#include "base/module_abi.h"
#include "base/text.h"
#include "base/versions.h"
#include "schema/compile.h"

// Each type comes after those that it nests.
typedef struct type_list {
    const ls_type *items[LS_MAX_TYPES];
    uint32_t count;
} type_list;

static bool add_type(type_list *list, const ls_type *type, uint32_t depth, ls_error *error) {
    if (!type)
        return true;
    if (!ls_check_name("type", type->name, error))
        return false;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == type || !strcmp(list->items[i]->name, type->name))
            return ls_same_type(list->items[i], type) ||
                   MISTAKE(error,
                           "two different types are named `%s`; declare it once, in a header",
                           type->name);
    if (depth > LS_MAX_NESTING)
        return MISTAKE(error, "type `%s` is nested more than %d deep, or in itself", type->name,
                       LS_MAX_NESTING);
    if (!ls_check_type(type, error))
        return false;
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!add_type(list, type->fields[i].nested, depth + 1, error))
            return false;
    if (list->count == LS_MAX_TYPES)
        return MISTAKE(error, "the game has more than %d types", LS_MAX_TYPES);
    list->items[list->count++] = type;
    return true;
}

static bool add_terms(type_list *list, const ls_term *terms, uint32_t count, bool in_query,
                      ls_error *error) {
    if (count > LS_MAX_TERMS || (count && !terms))
        return MISTAKE(error, "it needs a list of at most %d terms", LS_MAX_TERMS);
    for (uint32_t i = 0; i < count; i++) {
        const ls_query *query =
            terms[i].kind == LS_TERM_IF_ANY && !in_query ? terms[i].subject : NULL;
        if (!add_type(list, terms[i].type, 0, error) ||
            (query && !add_terms(list, query->terms, query->term_count, true, error)))
            return false;
    }
    return true;
}

static bool add_system(type_list *list, const ls_system *system, ls_error *error) {
    const ls_job *job = system->form == LS_FORM_JOB ? system->job : NULL;
    return add_terms(list, system->terms, system->term_count, false, error) &&
           (!job || (add_type(list, job->item, 0, error) && add_type(list, job->shared, 0, error) &&
                     add_type(list, job->result, 0, error)));
}

static bool gather(type_list *list, ls_schema *schema, const ls_game *game, ls_error *error) {
    for (const ls_type *const *type = game->types; type && *type; type++)
        if (!add_type(list, *type, 0, error))
            return false;
    if (!add_type(list, game->join_type, 0, error))
        return false;
    uint32_t count = 0;
    for (; game->systems && game->systems[count]; count++) {
        const ls_system *system = game->systems[count];
        if (count == LS_MAX_SYSTEMS)
            return MISTAKE(error, "the game has more than %d systems", LS_MAX_SYSTEMS);
        if (!ls_check_name("system", system->name, error))
            return false;
        for (uint32_t i = 0; i < count; i++)
            if (!strcmp(game->systems[i]->name, system->name))
                return MISTAKE(error, "two systems are named `%s`, or it is listed twice",
                               system->name);
        if (!add_system(list, system, error))
            return LS_FAIL_WITHIN(error, "system `%s`", system->name);
    }
    const char **jobs = (const char **)ls_schema_take(schema, count, sizeof *jobs);
    for (uint32_t i = 0; i < count; i++)
        if (game->systems[i]->form == LS_FORM_JOB)
            jobs[schema->job_count++] = game->systems[i]->name;
    schema->jobs = jobs;
    return true;
}

static bool check_versions(const ls_game *game, ls_error *error) {
    if (!ls_abi_is_known(game->abi) || game->struct_size < ls_game_size(game->abi))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the game was built for module ABI %u, and this engine has %d; build it "
                       "again with these headers, starting its descriptor with LS_GAME_HEADER",
                       game->abi, LS_MODULE_ABI);
    // Its further members, such as a hook, would be ignored, and the match would silently differ.
    if (game->struct_size > ls_game_size(game->abi))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the game's ls_game has %u bytes, and this engine knows %zu; it is from "
                       "newer headers, so use a newer engine or build it again with these",
                       game->struct_size, ls_game_size(game->abi));
    if (!ls_version_is_known(game->simulation_version, LS_SIMULATION_VERSION))
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the game was built for simulation version %u, and this engine has %d; "
                       "build it again with these headers",
                       game->simulation_version, LS_SIMULATION_VERSION);
    return true;
}

static bool read_header(ls_schema *schema, const ls_game *game, ls_error *error) {
    if (!ls_check_name("game", game->name, error))
        return false;
    schema->game = game->name;
    schema->hints = game->hints ? game->hints : "";
    schema->rules_version = game->rules_version;
    schema->simulation_version = game->simulation_version;
    schema->tick_rate_hz = game->tick_rate_hz ? game->tick_rate_hz : 30;
    schema->max_players = game->max_players ? game->max_players : LS_MAX_PLAYERS;
    size_t hint_size = strlen(schema->hints);
    if (hint_size > LS_MAX_GAME_HINT_BYTES || ls_utf8_prefix(schema->hints, hint_size) != hint_size)
        return MISTAKE(error, "the game's hints must be UTF-8 of at most %d bytes",
                       LS_MAX_GAME_HINT_BYTES);
    if (schema->tick_rate_hz > LS_MAX_TICK_RATE_HZ)
        return MISTAKE(error, "tick_rate_hz is %u, and the limit is %d", game->tick_rate_hz,
                       LS_MAX_TICK_RATE_HZ);
    if (schema->max_players > LS_MAX_PLAYERS)
        return MISTAKE(error, "max_players is %u, and the limit is %d", game->max_players,
                       LS_MAX_PLAYERS);
    if (game->fixed_steps > LS_MAX_FIXED_STEPS)
        return MISTAKE(error, "fixed_steps is %u, and the limit is %d", game->fixed_steps,
                       LS_MAX_FIXED_STEPS);
    return true;
}

static bool claim_role(ls_schema *schema, const ls_layout *layout, ls_error *error) {
    const ls_layout **only = layout->role == LS_ROLE_SETTINGS ? &schema->settings
                             : layout->role == LS_ROLE_INPUT  ? &schema->input
                             : layout->role == LS_ROLE_RESULT ? &schema->result
                                                              : NULL;
    if (only && *only)
        return MISTAKE(error, "`%s` and `%s` both have the role %s, and a game has only one",
                       (*only)->name, layout->name, ls_role_name(layout->role));
    if (only)
        *only = layout;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ls_layout *)a)->name, ((const ls_layout *)b)->name);
}

static bool compile_types(ls_schema *schema, const type_list *list, ls_error *error) {
    ls_layout *layouts = ls_schema_take(schema, list->count, sizeof *layouts);
    for (uint32_t i = 0; i < list->count; i++)
        layouts[i] = (ls_layout){.name = list->items[i]->name, .type = list->items[i]};
    qsort(layouts, list->count, sizeof *layouts, by_name);
    for (uint32_t i = 0; i < list->count; i++) {
        layouts[i].id = (uint16_t)i;
        if (i && !by_name(&layouts[i - 1], &layouts[i]))
            return MISTAKE(error, "type `%s` nests another type of the same name", layouts[i].name);
    }
    schema->types = layouts;
    schema->type_count = list->count;
    uint64_t budget = LS_MAX_SCHEMA_VALUE_BYTES;
    for (uint32_t i = 0; i < list->count; i++) {
        ls_layout *layout = &layouts[ls_schema_find(schema, list->items[i]->name)->id];
        if (!ls_compile_layout(schema, layout, &budget, error) ||
            !claim_role(schema, layout, error))
            return false;
        schema->has_rewinds |= layout->rewind != NULL;
        schema->has_data |= layout->role == LS_ROLE_DATA;
        for (uint32_t j = 0; j < layout->member_count; j++)
            schema->has_enums |= layout->members[j].name_count > 0;
    }
    return true;
}

static bool read_join_rules(ls_schema *schema, const ls_game *game, ls_error *error) {
    const ls_layout *join = game->join_type ? ls_schema_find(schema, game->join_type->name) : NULL;
    if (join && (join->role != LS_ROLE_STRUCT || join->size > LS_MAX_JOIN_BYTES))
        return MISTAKE(error, "the join_type `%s` must be an LS_STRUCT of at most %d bytes",
                       join->name, LS_MAX_JOIN_BYTES);
    if (game->teams > LS_MAX_PLAYERS)
        return MISTAKE(error, "teams is %u, and the limit is %d", game->teams, LS_MAX_PLAYERS);
    schema->join = join;
    schema->teams = game->teams;
    schema->tracks_links = game->link != NULL;
    return true;
}

static void describe(ls_buffer *out, const char *name, const uint64_t *numbers, size_t count) {
    ls_write_blob(out, name, strlen(name));
    for (size_t i = 0; i < count; i++)
        ls_write_varint(out, numbers[i]);
}

static uint64_t fingerprint_of(const ls_schema *schema) {
    ls_buffer bytes = {0};
    describe(&bytes, "", (uint64_t[]){schema->max_players, schema->job_count}, 2);
    for (uint32_t i = 0; i < schema->job_count; i++)
        describe(&bytes, schema->jobs[i], NULL, 0);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ls_layout *layout = &schema->types[i];
        // Hiding a data type moves it among the data's bytes, and so changes their hash.
        uint32_t ignored =
            layout->role == LS_ROLE_DATA ? 0 : LS_HIDDEN | LS_PRIVATE | LS_PREDICTION_FLAGS;
        uint64_t head[] = {layout->role, layout->flags & ~ignored, layout->member_count};
        describe(&bytes, layout->name, head, LS_COUNT_OF(head));
        for (uint32_t j = 0; j < layout->member_count; j++) {
            const ls_member *member = &layout->members[j];
            uint64_t numbers[] = {
                member->kind,           member->shape,
                member->capacity,       member->nested ? member->nested->id : LS_NO_TYPE,
                member->reduction,      (uint64_t)member->least,
                (uint64_t)member->most, (uint64_t)member->initial};
            describe(&bytes, member->name, numbers, LS_COUNT_OF(numbers));
            for (uint32_t k = 0; k < member->name_count; k++)
                describe(&bytes, member->names[k], NULL, 0);
        }
    }
    uint64_t fingerprint = ls_hash(bytes.data, bytes.size);
    ls_buffer_free(&bytes);
    return fingerprint;
}

bool ls_schema_fill(ls_schema *schema, const ls_game *game, ls_error *error) {
    if (!game)
        return LS_FAIL(error, LS_ERROR_INVALID, "no game was given");
    type_list list = {.count = 0};
    if (!check_versions(game, error))
        return false;
    ls_game wide = ls_game_widened(game);
    game = &wide;
    if (!read_header(schema, game, error) || !gather(&list, schema, game, error) ||
        !compile_types(schema, &list, error) || !read_join_rules(schema, game, error))
        return false;
    schema->fingerprint = fingerprint_of(schema);
    return true;
}

ls_schema *ls_schema_create(const ls_game *game, ls_error *error) {
    ls_schema *schema = LS_NEW(ls_schema);
    if (ls_schema_fill(schema, game, error))
        return schema;
    ls_schema_destroy(schema);
    return NULL;
}
