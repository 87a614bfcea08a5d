#include "base/memory.h"
#include "cli/commands.h"
#include "cli/secret_files.h"
#include "cli/serve_flags.h"
#include "cli/serve_game.h"
#include "os/folder.h"
#include "secure/join_token.h"
#include <errno.h>

#define MIN_ADMIN_TOKEN_BYTES 16

typedef struct server {
    ls_serve_flags flags;
    ls_serve_game game;
    ls_buffer join_key, admin_token, webhook_key;
    char *results_folder; // The default one.
    ls_error key_error;   // Why the keys will not outlast the process.
} server;

static bool choose_game(server *self, ls_error *error) {
    const ls_game_flags *shared = &self->flags.shared;
    ls_host_options *options = &self->flags.hosting.options;
    options->world.seed = shared->seed;
    options->fixed_seed = shared->seed_given;
    options->workers = (uint32_t)shared->workers;
    options->game_name = shared->game;
    options->games_folder = shared->games;
    return ls_serve_game_open(&self->game, shared, options, error);
}

static bool read_secrets(server *self, ls_error *error) {
    ls_host_options *options = &self->flags.hosting.options;
    if (!ls_secret_read(self->flags.join_key_file, LS_JOIN_KEY_VARIABLE, LS_MIN_JOIN_KEY_BYTES,
                        &self->join_key, error) ||
        !ls_secret_read(self->flags.admin_token_file, LS_ADMIN_TOKEN_VARIABLE,
                        MIN_ADMIN_TOKEN_BYTES, &self->admin_token, error))
        return false;
    if (options->webhook.url &&
        !ls_secret_read(self->flags.webhook_key_file, LS_WEBHOOK_KEY_VARIABLE,
                        LS_MIN_JOIN_KEY_BYTES, &self->webhook_key, error))
        return false;
    options->join_key = ls_buffer_bytes(&self->join_key);
    if (options->token_audience && !options->join_key.size)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--token-audience needs a join key; without one, anyone may join");
    options->http.admin_token = (const char *)self->admin_token.data;
    return true;
}

static bool prepare_for_backend(server *self, ls_error *error) {
    ls_host_options *options = &self->flags.hosting.options;
    if (options->admin_rooms_only &&
        (!options->http.admin_token || self->flags.hosting.no_http || !ls_host_has_http()))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--admin-rooms-only needs the admin API: HTTP, and --admin-token-file");
    options->webhook.key = ls_buffer_bytes(&self->webhook_key);
    if (options->webhook.url && !self->webhook_key.size)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--webhook needs --webhook-key-file; `lockstep keygen` makes a key");
    if (options->results_folder)
        return ls_make_folder(options->results_folder, error);
    if (options->record_folder) // Hidden, so that `recordings/*` names only recordings.
        options->results_folder = self->results_folder =
            ls_path_join(options->record_folder, ".results");
    return true;
}

// `keys` holds fresh ones, for where there is no file. Another server may be making it just now.
static bool keep_keys(const char *path, ls_server_keys *keys, ls_error *error) {
    if (!ls_path_exists(path) && ls_key_file_write(path, keys, 0, error))
        return true;
    return ls_path_exists(path) && ls_key_file_read(path, keys, error);
}

static bool is_within(const char *path, const char *real_folder) {
    char *parent = ls_path_parent(path), *real = ls_path_resolve(parent);
    size_t length = strlen(real_folder);
    bool within =
        real && strncmp(real, real_folder, length) == 0 && (!real[length] || real[length] == '/');
    free(real);
    free(parent);
    return within;
}

// Recordings get copied and shared, so the keys lie beside their folder and never in it.
static bool place_keys(server *self, const char *real_folder, ls_error *error) {
    ls_server_keys *keys = &self->flags.hosting.options.keys;
    const char *chosen = self->flags.key_file;
    if (chosen && real_folder && is_within(chosen, real_folder))
        return LS_FAIL(error, LS_ERROR_INVALID, "%s: keep the keys outside the recordings folder",
                       chosen);
    if (chosen || !real_folder)
        return !chosen || keep_keys(chosen, keys, error);
    ls_buffer beside = {0};
    ls_write_format(&beside, "%s.key", real_folder);
    ls_error failure;
    bool kept = keep_keys((char *)beside.data, keys, &failure);
    bool damaged = !kept && ls_path_exists((char *)beside.data);
    if (!kept)
        *(damaged ? error : &self->key_error) = failure;
    ls_buffer_free(&beside);
    return !damaged;
}

static bool prepare_disk(server *self, ls_error *error) {
    const char *folder = self->flags.hosting.options.record_folder;
    if (!folder && self->flags.resume)
        return LS_FAIL(error, LS_ERROR_INVALID, "--resume needs recordings: drop --no-record");
    if (!folder)
        return place_keys(self, NULL, error);
    if (!ls_make_folder(folder, error))
        return false;
    char *real_folder = ls_may_write_in(folder) ? ls_path_resolve(folder) : NULL;
    if (!real_folder)
        return LS_FAIL(error, LS_ERROR_SYSTEM,
                       "%s: cannot write recordings there: %s; choose another folder with --record",
                       folder, strerror(errno));
    bool placed = place_keys(self, real_folder, error);
    free(real_folder);
    return placed;
}

// Every child process runs a game's code, which might log its environment or pass it on. The
// webhook's URL may hold a password.
static void forget_secret_variables(void) {
    static const char *const names[] = {LS_JOIN_KEY_VARIABLE, LS_ADMIN_TOKEN_VARIABLE,
                                        LS_WEBHOOK_KEY_VARIABLE, LS_WEBHOOK_VARIABLE};
    for (size_t i = 0; i < LS_COUNT_OF(names); i++)
        unsetenv(names[i]);
}

static bool serve(server *self, ls_error *error) {
    ls_hosting *hosting = &self->flags.hosting;
    if (!read_secrets(self, error))
        return false;
    forget_secret_variables();
    if (!choose_game(self, error) || !prepare_for_backend(self, error) ||
        !prepare_disk(self, error) || !ls_hosting_open(hosting, self->flags.shared.json, error))
        return false;
    if (self->key_error.status != LS_OK)
        ls_log(hosting->options.logger, LS_LOG_WARNING,
               "the server's keys will change at a restart, which breaks pins and --resume; choose "
               "a place for them with --key-file (%s)",
               self->key_error.message);
    if (self->flags.resume && !ls_host_resume(hosting->host, error))
        return false;
    ls_host_run(hosting->host);
    return true;
}

static void release(server *self) {
    ls_hosting_close(&self->flags.hosting);
    ls_secret_free(&self->join_key);
    ls_secret_free(&self->admin_token);
    ls_secret_free(&self->webhook_key);
    free(self->results_folder);
    ls_serve_game_close(&self->game);
}

int ls_command_serve(int argc, char **argv) {
    server self = {0};
    ls_command_line *line = &self.flags.line;
    if (!ls_serve_flags_parse(&self.flags, argc, argv))
        return line->exit_status;
    ls_error error;
    bool served = serve(&self, &error);
    release(&self);
    int status = served ? LS_EXIT_DONE : ls_command_failed(line, &error);
    ls_command_line_free(line);
    return status;
}
