#include "base/memory.h"
#include "cli/commands.h"
#include "cli/secrets.h"
#include "cli/serve_flags.h"
#include "os/folder.h"
#include "recorder/resume.h"
#include "secure/join_token.h"
#include <errno.h>
#include <unistd.h>

#define MIN_ADMIN_TOKEN_BYTES 16
// For a match's last keyframe and the ticks after it.
#define REHEARSAL_S 300

// An unfinished recording.
typedef struct leftover {
    const char *path;
    ls_found_game game; // All zeros if it cannot be resumed.
    ls_game_flags found_by;
    ls_error obstacle;
    ls_buffer set_aside_as;
} leftover;

typedef struct server {
    ls_serve_flags flags;
    ls_found_game game;
    ls_match_settings settings;
    ls_buffer join_key, admin_token;
    ls_error key_trouble; // Why the keys will not outlast the process.
    ls_paths recordings;
    leftover *leftovers;
    uint32_t leftover_count;
} server;

static bool choose_game(server *self, ls_error *error) {
    const ls_game_flags *shared = &self->flags.shared;
    ls_host_options *options = &self->flags.hosting.options;
    if (!ls_find_game(shared, &self->game, error) ||
        !ls_match_settings_read(shared, self->game.schema, NULL, &self->settings, error))
        return false;
    options->game = self->game.game;
    options->schema = self->game.schema;
    options->settings = self->settings.packed;
    options->world.seed = shared->seed;
    options->fixed_seed = shared->seed_given;
    options->workers = (uint32_t)shared->workers;
    options->game_name = shared->game;
    options->games_folder = shared->games;
    if (options->room.players_to_start > options->schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "--players is %u, but %s has at most %u",
                       options->room.players_to_start, options->schema->game,
                       options->schema->max_players);
    // A mistake in the game should stop the server now, and not its first player later.
    ls_world_options trial = options->world;
    trial.settings = self->settings.native;
    ls_world *world = ls_world_create(options->game, &trial, error);
    if (!world)
        return false;
    ls_world_destroy(world);
    return true;
}

static bool read_secrets(server *self, ls_error *error) {
    ls_host_options *options = &self->flags.hosting.options;
    if (!ls_secret_read(self->flags.join_key_file, LS_JOIN_KEY_VARIABLE, LS_MIN_JOIN_KEY_BYTES,
                        &self->join_key, error) ||
        !ls_secret_read(self->flags.admin_token_file, LS_ADMIN_TOKEN_VARIABLE,
                        MIN_ADMIN_TOKEN_BYTES, &self->admin_token, error))
        return false;
    options->join_key = ls_buffer_bytes(&self->join_key);
    options->http.admin_token = (const char *)self->admin_token.data;
    return true;
}

// `keys` holds fresh ones, for where there is no file. Another server may be making it just now.
static bool keep_keys(const char *path, ls_server_keys *keys, ls_error *error) {
    if (!ls_path_exists(path) && ls_key_file_write(path, keys, 0, error))
        return true;
    return ls_path_exists(path) && ls_key_file_read(path, keys, error);
}

static bool is_within(const char *path, const char *real_folder) {
    char *parent = ls_path_parent(path), *real = realpath(parent, NULL);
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
    ls_error trouble;
    bool kept = keep_keys((char *)beside.data, keys, &trouble);
    bool damaged = !kept && ls_path_exists((char *)beside.data);
    if (!kept)
        *(damaged ? error : &self->key_trouble) = trouble;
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
    char *real_folder = access(folder, W_OK | X_OK) == 0 ? realpath(folder, NULL) : NULL;
    if (!real_folder)
        return LS_FAIL(error, LS_ERROR_SYSTEM,
                       "%s: cannot write recordings there: %s; choose another folder with --record",
                       folder, strerror(errno));
    bool placed = place_keys(self, real_folder, error);
    free(real_folder);
    return placed;
}

// After an upgrade --game is the new version, and the one that a room needs lies in --games.
static bool find_game_of(const server *self, leftover *one) {
    ls_recording_file *file = ls_recording_file_open(one->path, &one->obstacle);
    if (!file)
        return false;
    const ls_schema *recorded = file->header->schema;
    one->found_by = self->flags.shared;
    bool found = ls_find_recorded_game(&one->found_by, recorded, &one->game, &one->obstacle);
    if (!found && one->found_by.game) {
        one->found_by.game = NULL;
        ls_error unused; // The first says how --game differs.
        found = ls_find_recorded_game(&one->found_by, recorded, &one->game, &unused);
    }
    ls_recording_file_close(file);
    return found;
}

// Each is tried in a child process, which must be done before this one has threads.
static bool rehearse_leftovers(server *self, ls_error *error) {
    if (!ls_list_files(self->flags.hosting.options.record_folder, LS_RECORDING_SUFFIX, false,
                       &self->recordings, error))
        return false;
    self->leftovers = ls_allocate(self->recordings.count, sizeof *self->leftovers);
    // Newest first, since it wins where two rooms have one name.
    for (uint32_t i = self->recordings.count; i--;) {
        if (!ls_resume_wanted(self->recordings.items[i]))
            continue;
        leftover *one = &self->leftovers[self->leftover_count++];
        one->path = self->recordings.items[i];
        if (!find_game_of(self, one) ||
            ls_resume_dry_run(one->path, one->game.game, REHEARSAL_S, &one->obstacle))
            continue;
        ls_found_game_close(&one->game);
        if (one->obstacle.status == LS_ERROR_GAME &&
            !ls_resume_set_aside(one->path, &one->set_aside_as, NULL))
            one->set_aside_as.size = 0;
    }
    return true;
}

static void resume_leftovers(server *self) {
    ls_hosting *hosting = &self->flags.hosting;
    ls_logger *logger = hosting->options.logger;
    ls_buffer game_flags = {0};
    for (uint32_t i = 0; i < self->leftover_count; i++) {
        leftover *one = &self->leftovers[i];
        const char *aside = (const char *)one->set_aside_as.data, *why = one->obstacle.message;
        game_flags.size = 0;
        ls_write_text(&game_flags, "");
        ls_write_game_flags(&game_flags, &one->found_by);
        if (one->set_aside_as.size)
            ls_log_event(
                logger, "room_set_aside",
                json_pack("{so so}", "recording", ls_text_json(aside), "reason", ls_text_json(why)),
                "A room was set aside: %s. `lockstep verify --reproduce %s%s` reproduces it", why,
                aside, (const char *)game_flags.data);
        else if (!one->game.game ||
                 !ls_host_resume(hosting->host, one->path, one->game.game, one->game.schema,
                                 hosting->options.room.last_tick, &one->obstacle))
            ls_log(logger, LS_LOG_WARNING, "%s was not resumed: %s", one->path, why);
    }
    ls_buffer_free(&game_flags);
}

static bool serve(server *self, ls_error *error) {
    ls_hosting *hosting = &self->flags.hosting;
    if (!choose_game(self, error) || !read_secrets(self, error) || !prepare_disk(self, error) ||
        (self->flags.resume && !rehearse_leftovers(self, error)) ||
        !ls_hosting_open(hosting, self->flags.shared.json, error))
        return false;
    if (self->key_trouble.status != LS_OK)
        ls_log(hosting->options.logger, LS_LOG_WARNING,
               "the server's keys will change at a restart, which breaks pins and --resume; choose "
               "a place for them with --key-file (%s)",
               self->key_trouble.message);
    resume_leftovers(self);
    ls_host_run(hosting->host);
    return true;
}

static void release(server *self) {
    ls_hosting_close(&self->flags.hosting);
    for (uint32_t i = 0; i < self->leftover_count; i++) {
        ls_found_game_close(&self->leftovers[i].game);
        ls_buffer_free(&self->leftovers[i].set_aside_as);
    }
    free(self->leftovers);
    ls_paths_free(&self->recordings);
    ls_secret_free(&self->join_key);
    ls_secret_free(&self->admin_token);
    ls_match_settings_free(&self->settings);
    ls_found_game_close(&self->game);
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
