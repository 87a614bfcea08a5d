#include "replay/explain.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "replay/desync_child.h"
#include <inttypes.h>

static void write_side(ls_buffer *out, const char *side, uint64_t hash, const char *failure,
                       const char *build) {
    if (*failure)
        ls_write_format(out, "  %-9s %-16s  %s\n%12s%s\n", side, "failed", build, "", failure);
    else
        ls_write_format(out, "  %-9s %016" PRIx64 "  %s\n", side, hash, build);
}

static void write_text(ls_buffer *out, const ls_trace *trace, const ls_explanation *found) {
    const ls_difference *difference = &found->difference;
    if (found->writes_static && !found->differs)
        ls_label_write(out, trace->tick, &found->static_stage);
    else
        ls_label_write(out, trace->tick, &found->stage);
    if (difference->part) {
        ls_write_text(out, ", ");
        ls_difference_write_place(out, difference);
        if (found->counterpart == LS_THERE_BEFORE)
            ls_write_format(out, ": changed from %s to %s\n", difference->there, difference->here);
        else
            ls_write_format(out, ": %s here, %s there\n", difference->here, difference->there);
    } else if (found->differs) {
        ls_write_format(out, ": the step fails %s\n", *found->failure ? "here" : "there");
    } else if (!found->writes_static) {
        ls_write_text(out, ": no difference\n");
    }
    if (found->writes_static) {
        if (found->differs)
            ls_label_write(out, trace->tick, &found->static_stage);
        ls_write_static_write(out, found->static_variable);
        ls_write_text(out, "\n");
    }
    if (difference->other_rows)
        ls_write_format(out, "Other entities of its table that differ: %" PRIu64 "\n",
                        difference->other_rows);
    ls_write_text(out, "\n");
    write_side(out, "here", found->hash, found->failure, found->build);
    write_side(out, "there", trace->hash, trace->failure, trace->build);
    ls_write_format(out, "  %-9s %016" PRIx64 "\n\n%s", "recorded", trace->recorded_hash,
                    found->meaning);
}

static bool explain(const ls_trace *trace, const ls_game_flags *flags, ls_explanation *explanation,
                    ls_error *error) {
    ls_found_game found;
    if (!ls_find_recorded_game(flags, trace->schema, &found, error))
        return false;
    ls_tuning tuning;
    ls_pool *pool = ls_start_workers(flags, &tuning, error);
    bool done = pool && ls_explain(trace, found.game, &tuning, explanation, error);
    if (pool)
        ls_pool_destroy(pool);
    ls_found_game_close(&found);
    return done;
}

static bool explain_file(const char *path, const ls_game_flags *flags, bool *differs,
                         ls_error *error) {
    ls_buffer out = {0};
    ls_trace trace;
    ls_explanation explanation;
    bool done = ls_trace_load(path, &trace, error) &&
                (explain(&trace, flags, &explanation, error) || LS_FAIL_WITHIN(error, "%s", path));
    if (done) {
        (flags->json ? ls_explanation_write_json : write_text)(&out, &trace, &explanation);
        ls_write_text(&out, "\n");
        ls_print_buffer(&out);
        *differs = explanation.differs;
    }
    ls_trace_free(&trace);
    ls_buffer_free(&out);
    return done;
}

int ls_command_explain(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    uint64_t client_tick = 0;
    bool for_server = false;
    const ls_flag flags[] = {
        LS_GAME_FLAGS(&shared),
        LS_JSON_FLAG(&shared),
        {"client-tick", "N",
         "Only for the process that `lockstep serve` starts to explain a client's desync.",
         .number = &client_tick, .given = &for_server},
        {0}};
    ls_command_line line = {
        .command = "lockstep explain",
        .synopsis = "TRACE",
        .summary = "Runs the tick of a trace from `lockstep verify` here, and names the first "
                   "system, entity and field that differ. Exits 1 if one does.",
        .example = "lockstep explain match.lstrace --game ./drift.so",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool differs = false;
    const char *path = line.operands.items[0];
    bool done = for_server ? ls_desync_child_run(path, client_tick, &shared, &error)
                           : explain_file(path, &shared, &differs, &error);
    ls_command_line_free(&line);
    return !done ? ls_command_failed(&line, &error) : differs ? LS_EXIT_NO : LS_EXIT_DONE;
}
