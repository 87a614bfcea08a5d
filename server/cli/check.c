#include "check/check.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "os/system.h"
#include "schema/json.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

typedef struct check_flags {
    ls_game_flags shared;
    uint64_t ticks, bots, trial;
    bool bots_given, is_trial;
    const char *against;
    ls_text_list allowed_imports;
} check_flags;

static void write_trials(ls_buffer *out, uint32_t trials, bool json) {
    for (int trial = 0, written = 0; trial < LS_TRIAL_COUNT; trial++)
        if (trials >> trial & 1)
            ls_write_format(out, json ? "%s\"%s\"" : "%s%s",
                            !written++ ? ""
                            : json     ? ","
                                       : ", ",
                            ls_trial_name((ls_trial)trial));
}

// The parts of the check that need what some systems do not have.
static const struct {
    ls_system_feature feature;
    const char *name, *loss;
} optional_parts[] = {
    {LS_READS_IMPORTS, "import", "calls of clocks, rand and inexact maths are not looked for"},
    {LS_POISONS_HEAP, "heap-poison", "the poison trials leave the game's own heap blocks alone"},
    {LS_FIXES_ADDRESSES, "fixed-addresses", "a game that depends on addresses may fail any trial"}};

static void write_lacks(ls_buffer *out, bool json) {
    for (size_t i = 0, written = 0; i < LS_COUNT_OF(optional_parts); i++) {
        if (ls_system_has(optional_parts[i].feature))
            continue;
        if (json)
            ls_write_format(out, "%s\"%s\"", written++ ? "," : "", optional_parts[i].name);
        else
            ls_write_format(out, "%s  %s: %s.\n",
                            written++ ? "" : "This system lacks what a check on Linux has:\n",
                            optional_parts[i].name, optional_parts[i].loss);
    }
}

static void write_finding_json(ls_buffer *out, const ls_finding *finding) {
    ls_write_format(out, "{\"kind\":\"%s\"", ls_finding_kind_name(finding->kind));
    if (finding->is_uncalled)
        ls_write_text(out, ",\"tick\":null");
    else
        ls_write_format(out, ",\"tick\":%" PRIu64, finding->tick);
    ls_label_write_json(out, &finding->stage);
    ls_difference_write_json(out, &finding->difference, "reference", "changed");
    ls_write_text(out, ",\"trials\":[");
    write_trials(out, finding->trials, true);
    ls_write_text(out, "]");
    ls_json_write_text_key(out, "detail", finding->detail);
    ls_json_write_text_key(out, "cause", finding->cause);
    ls_json_write_text_key(out, "cure", finding->cure);
    ls_write_text(out, "}");
}

static void write_json(ls_buffer *out, const ls_check_report *report) {
    ls_write_format(out, "{\"ok\":%s,\"ticks\":%" PRIu64 ",\"trials\":[",
                    ls_json_bool(!report->finding_count), report->ticks);
    write_trials(out, report->trials, true);
    ls_write_text(out, "],\"lacks\":[");
    write_lacks(out, true);
    ls_write_text(out, "],\"findings\":[");
    for (uint32_t i = 0; i < report->finding_count; i++) {
        ls_write_text(out, i ? "," : "");
        write_finding_json(out, &report->findings[i]);
    }
    ls_write_text(out, "]}\n");
}

static void write_headline(ls_buffer *out, const ls_finding *finding) {
    const ls_difference *difference = &finding->difference;
    if (finding->is_uncalled) {
        ls_write_format(out, "the module imports `%s`, though no call was seen", finding->detail);
        return;
    }
    ls_label_write(out, finding->tick, &finding->stage);
    if (finding->kind == LS_FINDING_IMPORT) {
        ls_write_format(out, ": the first call of `%s`", finding->detail);
        return;
    }
    if (!difference->part) {
        ls_write_format(out, ": %s", *finding->detail ? finding->detail : "the state differs");
        return;
    }
    ls_write_text(out, ", ");
    ls_difference_write_place(out, difference);
    if (finding->kind == LS_FINDING_NAN)
        ls_write_text(out, " is NaN");
    else if (finding->kind == LS_FINDING_UNDECLARED_WRITE)
        ls_write_format(out, ": changed from %s to %s", difference->here, difference->there);
    else
        ls_write_format(out, ": %s in the reference, %s in the trial", difference->here,
                        difference->there);
}

static void write_text(ls_buffer *out, const ls_check_report *report) {
    for (uint32_t i = 0; i < report->finding_count; i++) {
        const ls_finding *finding = &report->findings[i];
        write_headline(out, finding);
        if (finding->trials > 1u << LS_TRIAL_REFERENCE) {
            ls_write_text(out, "\n  Exposed by:   ");
            write_trials(out, finding->trials, false);
        }
        ls_write_format(out, "\n  Likely cause: %s\n  Cure:         %s\n\n", finding->cause,
                        finding->cure);
    }
    ls_write_format(out, "%u finding%s in %" PRIu64 " ticks. Trials: ", report->finding_count,
                    report->finding_count == 1 ? "" : "s", report->ticks);
    write_trials(out, report->trials, false);
    ls_write_text(out, ".\n");
    write_lacks(out, false);
}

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
        (flags->shared.json ? write_json : write_text)(&out, report);
        ls_print_buffer(&out);
        ls_buffer_free(&out);
        *clean = !report->finding_count;
    }
    free(report);
    return done;
}

static bool check_game(const check_flags *flags, const ls_found_game *found,
                       const char *const *command, bool *clean, ls_error *error) {
    uint32_t seats = found->schema->max_players;
    if (flags->bots_given && flags->bots > seats)
        return LS_FAIL(error, LS_ERROR_INVALID, "--bots is %" PRIu64 ", and `%s` has %u seats",
                       flags->bots, found->schema->game, seats);
    ls_match_settings settings;
    if (!ls_match_settings_read(&flags->shared, found, NULL, &settings, error))
        return false;
    ls_check_options options = {.game = found->game,
                                .schema = found->schema,
                                .settings = settings.native,
                                .data = settings.data,
                                .seed = flags->shared.seed,
                                .ticks = flags->ticks,
                                .bots = ls_min_u32((uint32_t)flags->bots, seats),
                                .workers =
                                    flags->shared.workers ? (uint32_t)flags->shared.workers : 8,
                                .is_module = found->module != NULL,
                                .has_other_build = flags->against != NULL,
                                .allowed_imports = flags->allowed_imports.items,
                                .allowed_import_count = flags->allowed_imports.count,
                                .command = command,
                                .progress = isatty(STDERR_FILENO) ? show_progress : NULL};
    bool done = true;
    if (flags->is_trial)
        ls_check_play(&options, (ls_trial)flags->trial, LS_PARENT_CHANNEL);
    else
        done = run_and_print(flags, &options, clean, error);
    ls_match_settings_free(&settings);
    return done;
}

static bool check(check_flags *flags, char **argv, bool *clean, ls_error *error) {
    if (flags->is_trial && !ls_process_attach(error))
        return LS_FAIL_WITHIN(error, "--trial");
    if (flags->trial == LS_TRIAL_OTHER_BUILD)
        flags->shared.game = flags->against;
    ls_found_game found;
    if (!ls_find_game(&flags->shared, &found, error))
        return false;
    bool done = check_game(flags, &found, (const char *const *)argv, clean, error);
    ls_found_game_close(&found);
    return done;
}

int ls_command_check_game(int argc, char **argv) {
    check_flags given = {.shared = LS_GAME_FLAG_DEFAULTS, .ticks = 300, .bots = 4};
    const ls_flag flags[] = {
        LS_GAME_FLAGS_WITH(&given.shared, "8"),
        LS_MATCH_FLAGS(&given.shared, "1"),
        {"ticks", "N", "How many ticks to play. The default is 300.", .number = &given.ticks},
        {"bots", "N", "Players that send seeded random inputs. The default is 4.",
         .number = &given.bots, .most = LS_MAX_PLAYERS, .given = &given.bots_given},
        {"against", "PATH", "Also compare with this other build of the game's module.",
         .text = &given.against},
        {"allow-import", "NAME", "Accept an import that never reaches the state. May repeat.",
         .list = &given.allowed_imports},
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
    bool done = check(&given, argv, &clean, &error);
    ls_command_line_free(&line);
    return !done ? ls_command_failed(&line, &error) : clean ? LS_EXIT_DONE : LS_EXIT_NO;
}
