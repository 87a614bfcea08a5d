#include "base/memory.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "cli/profile.h"
#include "os/clock.h"
#include "os/folder.h"
#include "recorder/recorder.h"
#include "replay/bots.h"
#include "replay/script.h"
#include "schema/data.h"
#include "sim/inspect.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define MISSING_TICKS "missing --ticks: say how many ticks to run"

typedef struct run_flags {
    ls_game_flags shared;
    uint64_t ticks, bots, tick_rate_hz, keyframe_ticks, parallel_threshold;
    uint32_t policy;
    const char *inputs, *record, *profile_trace;
    bool ticks_given, bots_given, policy_given;
    bool hashes, profile, paced, force, no_log;
} run_flags;

typedef struct match {
    run_flags flags; // With the script's header filled in.
    ls_script *script;
    ls_start_state start; // All zeros without --from.
    ls_found_game found;
    ls_match_settings settings;
    ls_pool *pool;
    ls_world *world;
    ls_inputs *inputs;
    ls_bots *bots;
    ls_disk_worker *disk_worker;
    ls_recorder *recorder;
    ls_profile *profile;

    uint64_t hash;
    uint64_t simulating_ns; // Steps and hashes alone.
    ls_durations durations; // With recording.
    ls_buffer result;
    bool game_failed, warned;
} match;

// ---- Setting up.

static void take_defaults(run_flags *flags, const ls_script_header *header) {
    if (header->has_seed && !flags->shared.seed_given)
        flags->shared.seed = header->seed;
    if (header->has_policy && !flags->policy_given)
        flags->policy = header->policy;
    if (header->has_ticks && !flags->ticks_given)
        flags->ticks = header->ticks;
    flags->ticks_given |= header->has_ticks;
    if (!flags->tick_rate_hz)
        flags->tick_rate_hz = header->tick_rate_hz;
}

static bool choose_game(match *run, ls_error *error) {
    const ls_game_flags *shared = &run->flags.shared;
    const ls_script_header *header = run->script ? ls_script_header_of(run->script) : NULL;
    if (shared->game || !header || !header->game)
        return ls_find_game(shared, &run->found, error);
    uint32_t version = (uint32_t)header->rules_version;
    return ls_find_named_game(shared, header->game, header->has_rules_version ? &version : NULL,
                              &run->found, error) ||
           LS_FAIL_WITHIN(error, "%s: line %" PRIu64, run->flags.inputs, header->line);
}

// With --data the user has chosen, as --set overrides the script's settings.
static bool check_script_data(const match *run, ls_error *error) {
    return !run->script || run->flags.shared.data.count ||
           ls_script_check_data(run->script, run->settings.data, error);
}

static bool choose_settings(match *run, ls_error *error) {
    const ls_schema *schema = run->found.schema;
    uint8_t base[LS_MAX_INPUT_BYTES];
    if (schema->settings)
        memcpy(base, schema->settings->defaults, schema->settings->size);
    return (!run->script || ls_script_read_settings(run->script, schema, base, error)) &&
           ls_match_settings_read(&run->flags.shared, &run->found, base, &run->settings, error) &&
           check_script_data(run, error);
}

static bool follows_recording(const match *run) {
    return run->start.recording.file && !run->script && !run->flags.bots_given;
}

// The state takes the place of the script's header. `flags.ticks` becomes the last tick.
static bool start_from_state(match *run, ls_error *error) {
    run_flags *flags = &run->flags;
    ls_start_state *start = &run->start;
    if (!ls_start_state_open(start, &flags->shared, &run->found, error) ||
        !ls_match_settings_read_from(&flags->shared, &run->found, start, &run->settings, error))
        return false;
    if (flags->policy_given && (flags->policy == LS_POLICY_BEST_EFFORT) != start->best_effort)
        return LS_FAIL(error, LS_ERROR_INVALID, "--policy: the match of %s is %sbest-effort",
                       start->path, start->best_effort ? "" : "not ");
    if (start->best_effort)
        flags->policy = LS_POLICY_BEST_EFFORT;
    if (!flags->shared.seed_given)
        flags->shared.seed = start->seed;
    const ls_script_header *header = run->script ? ls_script_header_of(run->script) : NULL;
    if (flags->ticks_given)
        flags->ticks += ls_min_u64(start->tick, INT64_MAX);
    else if (header && header->has_ticks)
        flags->ticks = header->ticks;
    else if (start->recording.file)
        flags->ticks = start->last_tick;
    else
        return LS_FAIL(error, LS_ERROR_INVALID, MISSING_TICKS);
    return true;
}

static bool start_afresh(match *run, ls_error *error) {
    if (run->script)
        take_defaults(&run->flags, ls_script_header_of(run->script));
    if (!run->flags.ticks_given)
        return LS_FAIL(error, LS_ERROR_INVALID, MISSING_TICKS);
    return choose_game(run, error) && choose_settings(run, error);
}

// So that a mistake late in a script leaves no half of a recording, and replaces none.
static bool check_script_first(const match *run, ls_error *error) {
    if (!run->flags.inputs || ls_status_of_path(run->flags.inputs, true).kind != LS_PATH_FILE)
        return true;
    ls_script *script = ls_script_open(run->flags.inputs, error);
    if (!script)
        return false;
    uint64_t lines = 0;
    ls_script_begin(script, run->found.schema, run->settings.packed);
    bool sound = ls_script_check_rest(script, &lines, error);
    ls_script_close(script);
    return sound;
}

static bool make_world(match *run, ls_error *error) {
    ls_tuning tuning;
    run->pool = ls_start_workers(&run->flags.shared, &tuning, error);
    if (!run->pool)
        return false;
    tuning.parallel_threshold = (uint32_t)run->flags.parallel_threshold;
    ls_world_options options = ls_world_defaults();
    options.policy = (ls_policy)run->flags.policy;
    options.seed = run->flags.shared.seed;
    options.settings = run->settings.native;
    options.data = run->settings.data;
    options.tuning = &tuning;
    ls_buffer snapshot = {0};
    if (run->start.path &&
        !ls_start_state_adjust(run->found.schema, ls_buffer_bytes(&run->start.snapshot),
                               options.seed, run->settings.packed, &snapshot, error))
        return false;
    options.snapshot = snapshot.data;
    options.snapshot_size = snapshot.size;
    run->world = ls_world_create(run->found.game, &options, error);
    ls_buffer_free(&snapshot);
    if (!run->world)
        return false;
    const ls_schema *schema = ls_world_schema(run->world);
    run->inputs = ls_inputs_create(schema);
    run->bots = ls_bots_create(schema, (uint32_t)run->flags.bots, options.seed);
    if (run->script)
        ls_script_begin(run->script, schema, run->settings.packed);
    return !run->script || ls_script_skip(run->script, run->world, error);
}

static bool start_recording(match *run, ls_error *error) {
    run->disk_worker = ls_disk_worker_create(error);
    if (!run->disk_worker)
        return false;
    ls_recorder_options options = {.disk_worker = run->disk_worker,
                                   .path = run->flags.record,
                                   .keyframe_ticks = (uint32_t)run->flags.keyframe_ticks,
                                   .overwrite = run->flags.force,
                                   .starts_from_state = run->start.path != NULL};
    ls_recording_header header = {.schema = ls_world_schema(run->world),
                                  .seed = run->flags.shared.seed,
                                  .settings = run->settings.packed,
                                  .data = ls_data_bytes(run->settings.data, LS_DATA_WHOLE),
                                  .policy = (ls_policy)run->flags.policy,
                                  .tick_rate_hz = (uint32_t)run->flags.tick_rate_hz,
                                  .started_unix_s = ls_unix_time_ms() / 1000};
    run->recorder = ls_recorder_create(&options, &header, error);
    return run->recorder != NULL;
}

// Even --force must not replace a file while it is being read.
static bool spares_input(const char *flag, const char *input, const char *output, ls_error *error) {
    if (!output)
        return true;
    ls_file_status written = ls_status_of_path(output, true);
    ls_file_status read =
        strcmp(input, "-") ? ls_status_of_path(input, true) : ls_status_of_descriptor(STDIN_FILENO);
    return written.kind != LS_PATH_FILE || read.kind != LS_PATH_FILE ||
           read.volume != written.volume || read.number != written.number ||
           LS_FAIL(error, LS_ERROR_INVALID, "%s: is the %s of --%s; write to another file", output,
                   strcmp(flag, "from") ? "script" : "file", flag);
}

static bool set_up(match *run, ls_error *error) {
    run_flags *flags = &run->flags;
    if (flags->inputs) {
        if (!spares_input("inputs", flags->inputs, flags->record, error) ||
            !spares_input("inputs", flags->inputs, flags->profile_trace, error))
            return false;
        run->script = ls_script_open(flags->inputs, error);
        if (!run->script && error->status == LS_ERROR_INVALID &&
            ls_is_recording_path(flags->inputs))
            return LS_FAIL(
                error, LS_ERROR_INVALID,
                "%s: --inputs takes a script; `lockstep inputs` makes one from a recording",
                flags->inputs);
        if (!run->script)
            return false;
    }
    if (flags->shared.from &&
        (!spares_input("from", flags->shared.from, flags->record, error) ||
         !spares_input("from", flags->shared.from, flags->profile_trace, error)))
        return false;
    if (!(flags->shared.from ? start_from_state(run, error) : start_afresh(run, error)))
        return false;
    const ls_schema *schema = run->found.schema;
    if (flags->bots > schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "--bots: %s has only %u seats", schema->game,
                       schema->max_players);
    if (!flags->tick_rate_hz)
        flags->tick_rate_hz = schema->tick_rate_hz;
    if ((flags->record && !check_script_first(run, error)) || !make_world(run, error))
        return false;
    if (flags->profile || flags->profile_trace) {
        run->profile = ls_profile_create(flags->profile_trace, flags->force, error);
        if (!run->profile)
            return false;
        ls_profile_attach(run->profile, run->world);
    }
    return !flags->record || start_recording(run, error);
}

static void tear_down(match *run) {
    if (run->recorder)
        ls_recorder_suspend(run->recorder, NULL);
    ls_disk_worker_destroy(run->disk_worker);
    ls_script_close(run->script);
    ls_bots_destroy(run->bots);
    if (run->world) {
        ls_inputs_destroy(run->inputs);
        ls_world_destroy(run->world);
    }
    ls_profile_destroy(run->profile);
    if (run->pool)
        ls_pool_destroy(run->pool);
    ls_match_settings_free(&run->settings);
    ls_start_state_close(&run->start);
    ls_found_game_close(&run->found);
    ls_buffer_free(&run->result);
    free(run);
}

// ---- Playing.

static bool record_state(match *run, ls_error *error) {
    if (!run->recorder)
        return true;
    const ls_recording_sink *sink = ls_recorder_sink(run->recorder);
    uint64_t tick = ls_world_tick(run->world);
    if (sink->reached(sink->self, tick, run->hash)) {
        bool undeclared = ls_world_hash_from_scratch(run->world) != run->hash;
        if (undeclared && !run->warned)
            (void)fprintf(stderr,
                          "lockstep run: by tick %" PRIu64 ", a system wrote what it does not "
                          "declare; `lockstep check` finds which\n",
                          tick);
        run->warned |= undeclared;
        ls_buffer snapshot = sink->spare_buffer(sink->self);
        ls_world_save_unchecked(run->world, &snapshot);
        sink->keyframe(sink->self, &snapshot);
    }
    if (!sink->failing(sink->self))
        return true;
    ls_recorder_health health;
    ls_recorder_read_health(run->recorder, &health);
    *error = health.error;
    return false;
}

static bool gather_inputs(match *run, uint64_t tick, ls_error *error) {
    ls_inputs_clear(run->inputs);
    if (follows_recording(run) && tick <= run->start.last_tick) {
        bool filled = ls_start_state_fill(&run->start, tick, run->inputs, error);
        ls_print_start_notes(&run->start);
        return filled && (ls_world_check_inputs(run->world, run->inputs, error) ||
                          LS_FAIL_WITHIN(error, "%s: tick %" PRIu64, run->start.path, tick));
    }
    ls_bots_fill(run->bots, run->world, run->inputs);
    if (run->script && !ls_script_fill(run->script, tick, run->inputs, error))
        return false;
    bool scripted_jobs = run->script && ls_script_decides_jobs(run->script);
    if (!scripted_jobs && ls_world_policy(run->world) == LS_POLICY_BEST_EFFORT &&
        !ls_world_decide_jobs(run->world, run->inputs, error))
        return false;
    return !run->script || ls_world_check_inputs(run->world, run->inputs, error) ||
           ls_script_blame(run->script, error);
}

static bool play_tick(match *run, uint64_t tick, ls_error *error) {
    if (!gather_inputs(run, tick, error))
        return false;
    uint64_t sealed_ns = ls_now_ns();
    if (run->recorder) {
        const ls_recording_sink *sink = ls_recorder_sink(run->recorder);
        sink->inputs(sink->self, run->inputs);
    }
    uint64_t begin_ns = ls_now_ns();
    run->game_failed = !ls_world_step(run->world, run->inputs, error);
    if (run->game_failed)
        return false;
    run->hash = ls_world_hash(run->world);
    uint64_t end_ns = ls_now_ns();
    if (run->profile && !ls_profile_tick(run->profile, tick, begin_ns, end_ns, error))
        return false;
    uint64_t recording_ns = ls_now_ns();
    bool recorded = record_state(run, error);
    run->simulating_ns += end_ns - begin_ns;
    ls_durations_add(&run->durations, end_ns - sealed_ns + (ls_now_ns() - recording_ns));

    if (run->flags.hashes && run->flags.shared.json)
        (void)fprintf(ls_results_stream(), "{\"tick\":%" PRIu64 ",\"hash\":\"%016" PRIx64 "\"}\n",
                      tick, run->hash);
    else if (run->flags.hashes)
        printf("%" PRIu64 " %016" PRIx64 "\n", tick, run->hash);
    return recorded;
}

static bool finish(match *run, ls_error *error) {
    uint64_t unused = 0;
    if (run->script && !ls_script_check_rest(run->script, &unused, error))
        return false;
    if (unused)
        (void)fprintf(stderr,
                      "lockstep run: the match stopped at tick %" PRIu64
                      ", before the last %" PRIu64 " line%s of the script\n",
                      ls_world_tick(run->world), unused, unused == 1 ? "" : "s");
    run->game_failed = !ls_world_result_json(run->world, &run->result, error);
    if (run->game_failed)
        return false;
    ls_write_text(&run->result, "");
    ls_recorder *recorder = run->recorder;
    run->recorder = NULL;
    return !recorder || ls_recorder_finish(recorder, (const char *)run->result.data, error);
}

static bool play(match *run, ls_error *error) {
    run->hash = ls_world_hash(run->world);
    if (!record_state(run, error))
        return false;
    uint64_t start_ns = ls_now_ns();
    for (uint64_t tick = run->start.tick + 1;
         tick > run->start.tick && tick <= run->flags.ticks && !ls_world_ended(run->world);
         tick++) {
        if (run->flags.paced)
            ls_sleep_until_ns(start_ns +
                              (tick - run->start.tick) * LS_NS_PER_S / run->flags.tick_rate_hz);
        if (!play_tick(run, tick, error))
            return false;
    }
    return finish(run, error);
}

// ---- Reporting.

static void write_summary(match *run, ls_buffer *out) {
    ls_world_stats stats = {.struct_size = sizeof stats};
    ls_world_read_stats(run->world, &stats);
    uint64_t ticks = ls_world_tick(run->world);
    uint32_t entities = ls_world_count(run->world, NULL);
    double mean_ms =
        (double)run->simulating_ns / 1e6 / (double)ls_max_u64(ticks - run->start.tick, 1);
    double p99_ms = (double)ls_durations_percentile_ns(&run->durations, 99) / 1e6;
    double max_ms = (double)run->durations.longest_ns / 1e6;
    const char *result = (const char *)run->result.data;
    if (run->flags.shared.json) {
        ls_write_format(out,
                        "{\"ticks\":%" PRIu64 ",\"hash\":\"%016" PRIx64 "\",\"entities\":%u,"
                        "\"ms_per_tick_mean\":%.6f,\"ms_per_tick_p99\":%.6f,"
                        "\"ms_per_tick_max\":%.6f,\"workers_used\":%u,\"job_merges\":%" PRIu64
                        ",\"job_drops\":%" PRIu64 ",\"ended\":%s,\"result\":%s}\n",
                        ticks, run->hash, entities, mean_ms, p99_ms, max_ms, stats.workers_used,
                        stats.job_merges, stats.job_drops, ls_json_bool(ls_world_ended(run->world)),
                        result);
        return;
    }
    ls_write_format(out, "%s: %" PRIu64 " ticks%s, hash %016" PRIx64 ", %u entities\n",
                    run->found.schema->game, ticks,
                    ls_world_ended(run->world) ? " (the game ended)" : "", run->hash, entities);
    ls_write_format(out, "%.3f ms a tick; 99%% within %.3f ms; the longest took %.3f ms\n", mean_ms,
                    p99_ms, max_ms);
    if (stats.job_merges || stats.job_drops)
        ls_write_format(out, "Jobs: %" PRIu64 " merged, %" PRIu64 " dropped\n", stats.job_merges,
                        stats.job_drops);
    if (strcmp(result, "null") != 0)
        ls_write_format(out, "Result: %s\n", result);
}

static bool report(match *run, ls_error *error) {
    ls_buffer out = {0};
    bool done =
        !run->profile || ls_profile_report(run->profile, run->flags.shared.json, &out, error);
    write_summary(run, &out);
    ls_print_buffer(&out);
    ls_buffer_free(&out);
    return done;
}

static int run_match(const ls_command_line *line, const run_flags *flags) {
    if (flags->bots_given && flags->inputs)
        return ls_command_misused(line, "give --bots or --inputs, not both");
    match *run = LS_NEW(match);
    run->flags = *flags;
    run->flags.shared.log = !flags->no_log;
    ls_error error;
    int status = LS_EXIT_DONE;
    if (!set_up(run, &error) || !play(run, &error) || !report(run, &error))
        status = ls_command_failed(line, &error);
    if (run->game_failed)
        status = LS_EXIT_NO;
    tear_down(run);
    return status;
}

int ls_command_run(int argc, char **argv) {
    static const char *const policies[] = {"serial", "deterministic", "best-effort", NULL};
    run_flags to = {.shared = LS_GAME_FLAG_DEFAULTS,
                    .policy = LS_POLICY_DETERMINISTIC,
                    .parallel_threshold = ls_tuning_defaults().parallel_threshold};
    const ls_flag flags[] = {
        {"ticks", "N", "How many ticks to run. Required, unless a script or a recording says.",
         .number = &to.ticks, .most = INT64_MAX, .given = &to.ticks_given},
        {"bots", "N", "Players that send seeded random inputs. The default is none.",
         .number = &to.bots, .most = LS_MAX_PLAYERS, .given = &to.bots_given},
        {"inputs", "FILE", "Play this input script; - is standard input.", .text = &to.inputs},
        LS_GAME_FLAGS(&to.shared),
        LS_MATCH_FLAGS(&to.shared, "1"),
        LS_FROM_FLAGS(&to.shared),
        {"policy", NULL, "How systems and jobs run. The default is deterministic.",
         .choice = &to.policy, .choices = policies, .given = &to.policy_given},
        {"parallel-threshold", "N", "A system with fewer entities runs inline. The default is 100.",
         .number = &to.parallel_threshold, .most = UINT32_MAX},
        {"record", "FILE", "Write a recording.", .text = &to.record},
        {"keyframe-ticks", "N",
         "Ticks between its keyframes. The default is 900, or fewer if steps are slow.",
         .number = &to.keyframe_ticks, .least = 1, .most = UINT32_MAX},
        {"tick-rate", "HZ", "For the recording and --paced. The default is the game's.",
         .number = &to.tick_rate_hz, .least = 1, .most = LS_MAX_TICK_RATE_HZ},
        {"paced", NULL, "Run at the tick rate, which gives best-effort jobs their real time.",
         .on = &to.paced},
        {"no-log", NULL, "Do not print the game's LS_LOG lines on stderr.", .on = &to.no_log},
        {"hashes", NULL, "Print the hash of every tick.", .on = &to.hashes},
        {"profile", NULL, "Print the time of each system, playback and the hash.",
         .on = &to.profile},
        {"profile-trace", "FILE", "Also write a trace that Perfetto opens.",
         .text = &to.profile_trace},
        {"force", NULL, "Replace files that exist.", .on = &to.force},
        LS_JSON_FLAG(&to.shared),
        {0}};
    ls_command_line line = {.command = "lockstep run",
                            .summary = "Steps a match as fast as it goes, with no network.",
                            .example = "lockstep run --game arena --bots 8 --ticks 900 --record "
                                       "match.lsrec",
                            .flags = flags};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    int status = run_match(&line, &to);
    ls_command_line_free(&line);
    return status;
}
