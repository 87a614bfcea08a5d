#include "replay/game_search.h"

#include "base/memory.h"
#include "base/text.h"
#include "games/bundled.h"
#include "os/folder.h"
#include "replay/log_lines.h"
#include "replay/replayer.h"

void ls_found_game_close(ls_found_game *found) {
    if (found->schema)
        ls_schema_destroy(found->schema);
    if (found->module)
        ls_module_close(found->module);
    free(found->path);
    *found = (ls_found_game){0};
}

static bool open_module(const char *path, ls_found_game *found, ls_error *error) {
    *found = (ls_found_game){.module = ls_module_open(path, error)};
    if (!found->module)
        return false;
    found->path = ls_copy_text(path);
    found->game = ls_module_game(found->module);
    found->schema = ls_schema_create(found->game, error);
    if (found->schema)
        return true;
    ls_found_game_close(found);
    return LS_FAIL_WITHIN(error, "%s", path);
}

// ---- Searching --games and the bundled games.

typedef struct search {
    const char *name;
    const uint32_t *rules_version; // Or NULL for the highest.
    const uint64_t *fingerprint;   // Preferred, or NULL.
    ls_found_game best;
    ls_buffer others;  // The versions of that name that did not fit.
    ls_error unloaded; // Why a module could not be looked at.
} search;

static bool has_fingerprint(const search *wanted, const ls_found_game *game) {
    return wanted->fingerprint && game->schema->fingerprint == *wanted->fingerprint;
}

// Takes the candidate. Among equals the first wins.
static void consider(search *wanted, ls_found_game *candidate) {
    const ls_schema *schema = candidate->schema;
    bool named = strcmp(schema->game, wanted->name) == 0;
    bool fits =
        named && (!wanted->rules_version || schema->rules_version == *wanted->rules_version);
    if (named && !fits)
        ls_write_format(&wanted->others, "%s%u", wanted->others.size ? ", " : "",
                        schema->rules_version);
    if (fits && (!wanted->best.game || schema->rules_version > wanted->best.schema->rules_version ||
                 has_fingerprint(wanted, candidate) > has_fingerprint(wanted, &wanted->best))) {
        ls_found_game_close(&wanted->best);
        wanted->best = *candidate;
    } else {
        ls_found_game_close(candidate);
    }
}

static bool search_folder(search *wanted, const char *folder, ls_error *error) {
    ls_paths paths = {0};
    bool listed = ls_list_files(folder, LS_MODULE_SUFFIX, true, &paths, error);
    for (uint32_t i = 0; listed && i < paths.count; i++) {
        ls_found_game candidate;
        if (open_module(paths.items[i], &candidate, &wanted->unloaded))
            consider(wanted, &candidate);
    }
    ls_paths_free(&paths);
    return listed;
}

static bool search_bundled(search *wanted, ls_error *error) {
    const ls_game *game;
    for (size_t i = 0; (game = ls_bundled_game_at(i)); i++) {
        if (strcmp(game->name, wanted->name) != 0)
            continue;
        ls_found_game candidate = {.game = game, .schema = ls_schema_create(game, error)};
        if (!candidate.schema)
            return false;
        consider(wanted, &candidate);
    }
    return true;
}

static bool refuse(const search *wanted, ls_error *error) {
    ls_suggestion nearest = {.word = wanted->name};
    ls_buffer text = {0}, names = {0};
    const ls_game *game;
    for (size_t i = 0; (game = ls_bundled_game_at(i)); i++) {
        if (game != ls_bundled_game(game->name))
            continue;
        ls_suggest(&nearest, game->name);
        ls_write_format(&names, "%s%s", names.size ? ", " : "", game->name);
    }
    if (wanted->rules_version)
        ls_write_format(&text, "it needs %s with rules version %u", wanted->name,
                        *wanted->rules_version);
    else
        ls_write_format(&text, "there is no game '%s'", wanted->name);
    if (wanted->others.size)
        ls_write_format(&text, ", and the versions here are %s", (char *)wanted->others.data);
    else if (!wanted->rules_version && nearest.best)
        ls_write_format(&text, " (did you mean '%s'?)", nearest.best);
    else if (!wanted->rules_version)
        ls_write_format(&text, " (the bundled ones are %s)", (char *)names.data);
    ls_write_text(&text, "; give its module with --game, or a folder that has it with --games");
    if (wanted->unloaded.status != LS_OK)
        ls_write_format(&text, "; a module there did not load: %s", wanted->unloaded.message);
    ls_error_set(error, LS_ERROR_VERSION, "%s", (char *)text.data);
    ls_buffer_free(&text);
    ls_buffer_free(&names);
    return false;
}

static bool find(const ls_game_flags *flags, search *wanted, ls_found_game *found,
                 ls_error *error) {
    bool done = !flags->games || search_folder(wanted, flags->games, error);
    if (done && (!wanted->best.game || wanted->rules_version))
        done = search_bundled(wanted, error);
    done = done && (wanted->best.game || refuse(wanted, error));
    ls_buffer_free(&wanted->others);
    if (!done)
        ls_found_game_close(&wanted->best);
    *found = wanted->best;
    return done;
}

static bool is_path(const char *game) {
    return strpbrk(game, LS_PATH_SEPARATORS) || strstr(game, LS_MODULE_SUFFIX);
}

bool ls_find_named_game(const ls_game_flags *flags, const char *name, const uint32_t *rules_version,
                        ls_found_game *found, ls_error *error) {
    search wanted = {.name = name, .rules_version = rules_version};
    return find(flags, &wanted, found, error);
}

bool ls_find_game(const ls_game_flags *flags, ls_found_game *found, ls_error *error) {
    const char *game = flags->game ? flags->game : LS_DEFAULT_GAME;
    return is_path(game) ? open_module(game, found, error)
                         : ls_find_named_game(flags, game, NULL, found, error);
}

bool ls_find_recorded_game(const ls_game_flags *flags, const ls_schema *recorded,
                           ls_found_game *found, ls_error *error) {
    search wanted = {.name = recorded->game,
                     .rules_version = &recorded->rules_version,
                     .fingerprint = &recorded->fingerprint};
    bool by_name = !flags->game || (!is_path(flags->game) && !strcmp(flags->game, recorded->game));
    if (!(by_name ? find(flags, &wanted, found, error) : ls_find_game(flags, found, error)))
        return false;
    if (ls_replayer_accepts(recorded, found->schema, error))
        return true;
    ls_found_game_close(found);
    return false;
}

ls_pool *ls_start_workers(const ls_game_flags *flags, ls_tuning *tuning, ls_error *error) {
    ls_pool *pool = ls_pool_create((uint32_t)flags->workers, error);
    *tuning = ls_tuning_defaults();
    tuning->log = flags->log ? ls_print_log_entry : NULL;
    tuning->executor = pool ? ls_pool_executor(pool) : NULL;
    return pool;
}
