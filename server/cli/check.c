#include "base/memory.h"
#include "cli/check_report.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "os/folder.h"
#include "os/sanitizer.h"
#include "replay/match_file.h"
#include "schema/data.h"
#include "schema/values.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

typedef struct check_flags {
    ls_game_flags shared;
    uint64_t ticks, bots, trial;
    bool ticks_given, bots_given, is_trial;
    const char *against, *inputs;
    ls_text_list allowed;
} check_flags;

static void show_progress(uint64_t tick, uint64_t ticks) {
    (void)fprintf(stderr, "\rtick %" PRIu64 " of %" PRIu64, tick, ticks);
}

static bool check_other_build(const check_flags *flags, const ls_schema *schema, ls_error *error) {
    ls_found_game other;
    if (!ls_find_game(&(ls_game_flags){.game = flags->against}, &other, error))
        return false;
    bool same = !strcmp(schema->game, other.schema->game) &&
                schema->rules_version == other.schema->rules_version &&
                schema->fingerprint == other.schema->fingerprint;
    ls_found_game_close(&other);
    return same || LS_FAIL(error, LS_ERROR_INVALID,
                           "--against needs another build of the same game, rules version and "
                           "types, and %s is not one",
                           flags->against);
}

static bool run_and_print(const check_flags *flags, const ls_check_options *options, bool *clean,
                          ls_error *error) {
    if (flags->against && !check_other_build(flags, options->schema, error))
        return false;
    ls_check_report *report = LS_NEW(ls_check_report);
    bool done = ls_check_game(options, report, error);
    if (options->progress)
        (void)fputs("\r\033[K", stderr);
    if (done) {
        ls_buffer out = {0};
        (flags->shared.json ? ls_write_check_json : ls_write_check_text)(&out, report);
        ls_print_buffer(&out);
        ls_buffer_free(&out);
        *clean = !report->finding_count;
    }
    ls_check_report_free(report);
    free(report);
    return done;
}

static bool read_recorded_settings(const ls_recording_header *header, const ls_schema *schema,
                                   ls_match_settings *settings, ls_error *error) {
    *settings = (ls_match_settings){.data = ls_data_decode(schema, header->data, error)};
    if (settings->data)
        settings->native = ls_value_from_packed(schema->settings, header->settings);
    return settings->data != NULL;
}

// Every line is read before the first tick, so that a late mistake does not waste a long check.
static bool read_script_settings(const check_flags *flags, const ls_match_file *match,
                                 const ls_found_game *found, ls_match_settings *settings,
                                 ls_error *error) {
    const ls_schema *schema = found->schema;
    uint8_t base[LS_MAX_INPUT_BYTES];
    if (schema->settings)
        memcpy(base, schema->settings->defaults, schema->settings->size);
    if (!ls_script_read_settings(match->script, schema, base, error) ||
        !ls_match_settings_read(&flags->shared, found, base, settings, error))
        return false;
    uint64_t lines = 0;
    ls_script_begin(match->script, schema, settings->packed);
    return flags->is_trial || ((flags->shared.data.count ||
                                ls_script_check_data(match->script, settings->data, error)) &&
                               ls_script_check_rest(match->script, &lines, error));
}

static bool read_settings(const check_flags *flags, const ls_match_file *match,
                          const ls_found_game *found, ls_match_settings *settings,
                          ls_error *error) {
    if (match->script)
        return read_script_settings(flags, match, found, settings, error);
    if (!match->recording)
        return ls_match_settings_read(&flags->shared, found, NULL, settings, error);
    const ls_game_flags *shared = &flags->shared;
    if (shared->seed_given || shared->settings || shared->set.count || shared->data.count)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s: a recording has its own seed, settings and data; to change them, make "
                       "a script of it with `lockstep inputs`",
                       match->path);
    return read_recorded_settings(match->recording->header, found->schema, settings, error) ||
           LS_FAIL_WITHIN(error, "%s", match->path);
}

static uint64_t ticks_to_play(const check_flags *flags, const ls_match_file *match) {
    if (!flags->ticks_given && match->header.has_ticks)
        return match->header.ticks;
    if (!flags->ticks_given && match->script)
        return ls_max_u64(flags->ticks, ls_script_last_tick(match->script));
    return match->recording ? ls_min_u64(flags->ticks, match->header.ticks) : flags->ticks;
}

// Leaves `path` empty if there is none.
static void find_sanitized_build(const ls_found_game *found, ls_buffer *path) {
    if (!found->path || !ls_sanitizer_can_run())
        return;
    ls_write_format(path, "%s" LS_SANITIZED_SUFFIX, found->path);
    if (!ls_path_exists((const char *)path->data))
        ls_buffer_free(path);
}

static bool check_game(const check_flags *flags, const ls_match_file *match,
                       const ls_found_game *found, const char *const *command, bool *clean,
                       ls_error *error) {
    uint32_t seats = found->schema->max_players;
    if (flags->bots_given && flags->bots > seats)
        return LS_FAIL(error, LS_ERROR_INVALID, "--bots is %" PRIu64 ", and `%s` has %u seats",
                       flags->bots, found->schema->game, seats);
    if (flags->ticks_given && flags->ticks < match->first_tick)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s starts at tick %" PRIu64 ", and --ticks names the last tick to play",
                       match->path, match->first_tick);
    ls_match_settings settings = {0};
    if (!read_settings(flags, match, found, &settings, error)) {
        ls_match_settings_free(&settings);
        return false;
    }
    const ls_script_header *header = &match->header;
    ls_buffer sanitized = {0};
    find_sanitized_build(found, &sanitized);
    ls_check_options options = {
        .game = found->game,
        .schema = found->schema,
        .settings = settings.native,
        .data = settings.data,
        .packed_settings = settings.packed,
        .policy = header->has_policy ? header->policy : LS_POLICY_DETERMINISTIC,
        .inputs = flags->inputs,
        .seed = header->has_seed && !flags->shared.seed_given ? header->seed : flags->shared.seed,
        .start = ls_buffer_bytes(&match->start),
        .first_tick = match->first_tick,
        .ticks = ticks_to_play(flags, match),
        .bots = ls_min_u32((uint32_t)flags->bots, seats),
        .workers = flags->shared.workers ? (uint32_t)flags->shared.workers : 8,
        .is_module = found->module != NULL,
        .has_other_build = flags->against != NULL,
        .sanitized_path = (const char *)sanitized.data,
        .allowed = flags->allowed.items,
        .allowed_count = flags->allowed.count,
        .command = command,
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL};
    if (options.policy == LS_POLICY_SERIAL) // It has the same hashes, and would hide every race.
        options.policy = LS_POLICY_DETERMINISTIC;
    bool done = true;
    if (flags->is_trial)
        ls_check_play(&options, (ls_trial)flags->trial, LS_PARENT_CHANNEL);
    else
        done = run_and_print(flags, &options, clean, error);
    ls_buffer_free(&sanitized);
    ls_match_settings_free(&settings);
    return done;
}

static bool open_inputs(const char *path, ls_match_file *match, ls_error *error) {
    if (!strcmp(path, "-") ||
        (ls_path_exists(path) && ls_status_of_path(path, true).kind != LS_PATH_FILE))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "--inputs %s: give a plain file, since each trial reads it", path);
    return ls_match_file_open(match, path, error);
}

static bool switch_to_sanitized_build(ls_found_game *found, ls_error *error) {
    ls_buffer path = {0};
    find_sanitized_build(found, &path);
    ls_found_game_close(found);
    bool opened = path.data
                      ? ls_find_game(&(ls_game_flags){.game = (char *)path.data}, found, error)
                      : LS_FAIL(error, LS_ERROR_INVALID, "the game has no sanitized build");
    ls_buffer_free(&path);
    return opened;
}

static bool check(check_flags *flags, char **argv, bool *clean, ls_error *error) {
    if (flags->is_trial && !ls_process_attach(error))
        return LS_FAIL_WITHIN(error, "--trial");
    if (flags->trial == LS_TRIAL_OTHER_BUILD)
        flags->shared.game = flags->against;
    ls_match_file match = {0};
    ls_found_game found = {0};
    bool done = (!flags->inputs || open_inputs(flags->inputs, &match, error)) &&
                ls_match_file_find_game(&match, &flags->shared, &found, error) &&
                (flags->trial != LS_TRIAL_SANITIZED || switch_to_sanitized_build(&found, error)) &&
                check_game(flags, &match, &found, (const char *const *)argv, clean, error);
    ls_found_game_close(&found);
    ls_match_file_close(&match);
    return done;
}

int ls_command_check_game(int argc, char **argv) {
    check_flags given = {.shared = LS_GAME_FLAG_DEFAULTS, .ticks = 300, .bots = 4};
    const ls_flag flags[] = {
        LS_GAME_FLAGS_WITH(&given.shared, "8"),
        LS_MATCH_FLAGS(&given.shared, "1"),
        {"ticks", "N", "How many ticks to play. The default is 300, or all that --inputs has.",
         .number = &given.ticks, .given = &given.ticks_given},
        {"inputs", "FILE", "Play this recording or input script in place of bots.",
         .text = &given.inputs},
        {"bots", "N", "Players that send seeded random inputs. The default is 4.",
         .number = &given.bots, .most = LS_MAX_PLAYERS, .given = &given.bots_given},
        {"against", "PATH", "Also compare with this other build of the game's module.",
         .text = &given.against},
        {"allow", "NAME",
         "Accept this import, static variable or instruction. May repeat, and hold *.",
         .list = &given.allowed},
        {"allow-import", "NAME", "The same as --allow.", .list = &given.allowed},
        {"trial", "N", "Only for the processes that the check itself starts.",
         .number = &given.trial, .most = LS_TRIAL_COUNT - 1, .given = &given.is_trial},
        LS_JSON_FLAG(&given.shared),
        {0}};
    ls_command_line line = {
        .command = "lockstep check",
        .summary = "Hunts for non-determinism: plays one match under many conditions, and names "
                   "the system and field where they part. Exits 1 on a finding.",
        .example = "lockstep check --game ./my_game.so --ticks 1000",
        .flags = flags};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool clean = true;
    if (given.bots_given && given.inputs) {
        int status = ls_command_misused(&line, "give --bots or --inputs, not both");
        ls_command_line_free(&line);
        return status;
    }
    bool done = check(&given, argv, &clean, &error);
    ls_command_line_free(&line);
    return !done ? ls_command_failed(&line, &error) : clean ? LS_EXIT_DONE : LS_EXIT_NO;
}
