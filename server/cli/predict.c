#include "base/memory.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "cli/recording_command.h"
#include "prediction_replay/prediction_replay.h"
#include "replay/opened_recording.h"
#include "schema/json.h"
#include <inttypes.h>

enum { MAX_LAG_MS = 2000, MAX_LOSS_PERCENT = 50, CAUSES_IN_TEXT = 5 };

typedef struct predict_flags {
    ls_game_flags shared;
    uint64_t player, lag_ms, loss_percent, from_tick, ticks;
    bool simulate;
} predict_flags;

static bool same_name(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

// How many traced corrections have the cause of this one, or 0 if a larger one has it too.
static uint32_t count_alike(const ls_prediction_errors *errors, uint32_t index) {
    const ls_cause *cause = &errors->traced[index].cause;
    uint32_t count = 0;
    for (uint32_t i = 0; i < errors->traced_count; i++) {
        const ls_cause *other = &errors->traced[i].cause;
        if (!same_name(cause->system, other->system) || !same_name(cause->event, other->event) ||
            !same_name(cause->component, other->component) ||
            !same_name(cause->field, other->field))
            continue;
        if (i < index)
            return 0;
        count++;
    }
    return count;
}

static double share(double part, uint64_t whole) { return whole ? part / (double)whole : 0; }

static void write_name(ls_buffer *out, const char *key, const char *name) {
    ls_write_format(out, name ? ",\"%s\":\"%s\"" : ",\"%s\":%s", key, name ? name : "null");
}

static void write_errors_json(ls_buffer *out, const char *key, const ls_prediction_errors *errors) {
    static const char *const reasons[] = {"unknown", "not_predicted", "unforeseen"};
    ls_write_format(out,
                    ",\"%s\":{\"samples\":%" PRIu64 ",\"exact\":%" PRIu64 ",\"mean_error\":%.6g,"
                    "\"largest_error\":%.6g,\"corrections\":%" PRIu64 ",\"causes\":[",
                    key, errors->samples, errors->exact, share(errors->total, errors->samples),
                    errors->largest, errors->corrections);
    for (uint32_t i = 0; i < errors->traced_count; i++) {
        const ls_correction *largest = &errors->traced[i];
        uint32_t count = count_alike(errors, i);
        if (!count)
            continue;
        ls_write_format(out, "%s{\"count\":%u,\"size\":%.6g,\"tick\":%" PRIu64 ",\"entity\":",
                        i ? "," : "", count, largest->size, largest->first_tick);
        ls_json_write_entity(out, largest->entity);
        write_name(out, "system", largest->cause.system);
        write_name(out, "event", largest->cause.event);
        write_name(out, "component", largest->cause.component);
        write_name(out, "field", largest->cause.field);
        write_name(out, "reason", reasons[largest->cause.reason]);
        ls_write_text(out, "}");
    }
    ls_write_text(out, "]}");
}

static void write_json(ls_buffer *out, const ls_prediction_report *report,
                       const ls_schema *schema) {
    ls_write_format(out,
                    "{\"first_tick\":%" PRIu64 ",\"last_tick\":%" PRIu64 ",\"ticks_ahead\":%.2f,"
                    "\"rollbacks\":%" PRIu64 ",\"steps\":%" PRIu64 ",\"withdrawn_spawns\":%" PRIu64
                    ",\"time_ns\":%" PRIu64 ",\"worst_tick_ns\":%" PRIu64,
                    report->first_tick, report->last_tick, report->ticks_ahead, report->rollbacks,
                    report->steps, report->withdrawn_spawns, report->time_ns,
                    report->worst_tick_ns);
    write_errors_json(out, "own", &report->own);
    write_errors_json(out, "others", &report->others);
    ls_write_text(out, ",\"notices\":[");
    for (uint32_t id = 0, written = 0; id < schema->type_count; id++)
        if (report->predicted[id])
            ls_write_format(
                out, "%s{\"type\":\"%s\",\"predicted\":%" PRIu64 ",\"cancelled\":%" PRIu64 "}",
                written++ ? "," : "", schema->types[id].name, report->predicted[id],
                report->cancelled[id]);
    ls_write_text(out, "]}\n");
}

static void write_cause(ls_buffer *out, const ls_cause *cause) {
    if (cause->reason == LS_CAUSE_UNKNOWN) {
        ls_write_text(out, "not found\n");
        return;
    }
    ls_write_format(out, "`%s%s%s`%s by `%s`", cause->component, cause->field ? "." : "",
                    cause->field ? cause->field : "", cause->field ? " set" : " added or removed",
                    cause->system);
    if (cause->event)
        ls_write_format(out, " through `%s`", cause->event);
    ls_write_text(out, cause->reason == LS_CAUSE_NOT_PREDICTED ? ", which is not predicted\n"
                                                               : ", from what was not foreseen\n");
}

static void write_errors(ls_buffer *out, const char *title, const ls_prediction_errors *errors) {
    if (!errors->samples) {
        ls_write_format(out, "\n%s: none is predicted.\n", title);
        return;
    }
    ls_write_format(
        out, "\n%s: exact in %.1f%% of ticks, mean error %.3g, %" PRIu64 " correction%s.\n", title,
        100 * share((double)errors->exact, errors->samples), share(errors->total, errors->samples),
        errors->corrections, errors->corrections == 1 ? "" : "s");
    if (errors->traced_count)
        ls_write_format(out, "  %8s %7s %6s  Cause, of the largest %u\n", "Largest", "At tick",
                        "Times", errors->traced_count);
    for (uint32_t i = 0, written = 0; i < errors->traced_count && written < CAUSES_IN_TEXT; i++) {
        uint32_t count = count_alike(errors, i);
        if (!count)
            continue;
        ls_write_format(out, "  %8.3g %7" PRIu64 " %6u  ", errors->traced[i].size,
                        errors->traced[i].first_tick, count);
        write_cause(out, &errors->traced[i].cause);
        written++;
    }
}

static void write_text(ls_buffer *out, const predict_flags *flags,
                       const ls_prediction_report *report, const ls_schema *schema) {
    uint64_t ticks = report->last_tick - report->first_tick;
    ls_write_format(out,
                    "Player %" PRIu64 " of %s, as a %s client at %" PRIu64 " ms, from tick %" PRIu64
                    " to %" PRIu64 ".\n",
                    flags->player, schema->game, flags->simulate ? "simulating" : "thin",
                    flags->lag_ms, report->first_tick, report->last_tick);
    write_errors(out, "Own entities", &report->own);
    write_errors(out, "Other entities", &report->others);
    ls_write_text(out, "\n");
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (report->predicted[id])
            ls_write_format(out, "Notices    `%s`: %" PRIu64 " predicted, %" PRIu64 " cancelled\n",
                            schema->types[id].name, report->predicted[id], report->cancelled[id]);
    ls_write_format(out,
                    "Spawns     %" PRIu64 " withdrawn\n"
                    "Rollbacks  %" PRIu64 ", with %.1f steps a tick, %.1f ticks ahead\n"
                    "Time       %.3f ms a tick, and %.3f ms at worst\n",
                    report->withdrawn_spawns, report->rollbacks,
                    share((double)report->steps, ticks), report->ticks_ahead,
                    share((double)report->time_ns, ticks) / 1e6,
                    (double)report->worst_tick_ns / 1e6);
}

static bool predict(const void *given, ls_opened_recording *opened, ls_error *error) {
    const predict_flags *flags = given;
    const ls_recording_header *header = opened->file->header;
    if (flags->player >= header->schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "--player: the players of %s are 0 to %u",
                       header->schema->game, header->schema->max_players - 1);
    if (!ls_opened_recording_holds(opened, flags->from_tick, error) ||
        !ls_opened_recording_start(opened, &flags->shared, error))
        return false;
    ls_prediction_replay_options options = {.player = (ls_player)flags->player,
                                            .from_tick = flags->from_tick,
                                            .ticks = flags->ticks,
                                            .tick_rate_hz = header->tick_rate_hz,
                                            .round_trip_ms = (uint32_t)flags->lag_ms,
                                            .loss_percent = (uint32_t)flags->loss_percent,
                                            .simulate = flags->simulate};
    ls_prediction_report *report = LS_NEW(ls_prediction_report);
    bool done = ls_replay_prediction(opened->replayer, &options, report, error);
    if (done) {
        ls_buffer out = {0};
        if (flags->shared.json)
            write_json(&out, report, header->schema);
        else
            write_text(&out, flags, report, header->schema);
        ls_print_buffer(&out);
        ls_buffer_free(&out);
    }
    ls_free(report);
    return done || ls_opened_recording_blame(opened, error);
}

int ls_command_predict(int argc, char **argv) {
    predict_flags to = {.shared = LS_GAME_FLAG_DEFAULTS, .lag_ms = 150, .ticks = UINT64_MAX};
    const ls_flag flags[] = {
        {"player", "N", "The seat to play.", .number = &to.player, .most = LS_MAX_PLAYERS - 1,
         .required = true},
        {"lag", "MS", "The round trip. The default is 150.", .number = &to.lag_ms,
         .most = MAX_LAG_MS},
        {"loss", "PERCENT", "Lose this share of the datagrams, each way.",
         .number = &to.loss_percent, .most = MAX_LOSS_PERCENT},
        {"simulate", NULL, "Be a simulating client, and not a thin one.", .on = &to.simulate},
        {"from", "TICK", "Start here, or when the seat is next taken.", .number = &to.from_tick},
        {"ticks", "N", "Stop after this many. The default is when the player leaves.",
         .number = &to.ticks, .least = 1},
        LS_GAME_FLAGS(&to.shared),
        LS_JSON_FLAG(&to.shared),
        {0}};
    ls_command_line line = {.command = "lockstep predict",
                            .synopsis = "FILE",
                            .summary =
                                "Replays a match as a predicting player would have felt it, and "
                                "names the system and field behind the largest corrections.",
                            .example = "lockstep predict match.lsrec --player 0 --lag 150",
                            .flags = flags,
                            .least_operands = 1,
                            .most_operands = 1};
    return ls_run_on_recording(&line, argc, argv, predict, &to);
}
