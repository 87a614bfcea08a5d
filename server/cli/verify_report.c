#include "cli/verify_report.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
#include "schema/json.h"
#include <inttypes.h>

enum ls_exit ls_file_verdict_status(const ls_file_verdict *file) {
    if (file->verdict.outcome == LS_UNUSABLE)
        return LS_EXIT_UNUSABLE;
    return file->verdict.outcome == LS_DIVERGED || file->lacking ? LS_EXIT_NO : LS_EXIT_DONE;
}

static void write_gaps(const ls_verdict *verdict, bool json, ls_buffer *out) {
    for (uint64_t i = 0; i < ls_min_u64(verdict->gap_count, LS_MAX_LISTED_GAPS); i++)
        ls_write_gap(out,
                     !i     ? ""
                     : json ? ","
                            : ", ",
                     json, verdict->gaps[i].after, verdict->gaps[i].before);
}

// All but the file's name.
static void write_finding(const ls_file_verdict *file, ls_buffer *out) {
    const ls_verdict *verdict = &file->verdict;
    if (verdict->outcome != LS_VERIFIED) {
        ls_write_text(out, verdict->error.message);
        return;
    }
    ls_write_format(out, "%s, %" PRIu64 " ticks, hash %016" PRIx64,
                    file->lacking ? "not complete" : "ok", verdict->tick, verdict->hash);
    if (!verdict->closed)
        ls_write_text(out, "; it was cut short");
    if (verdict->step_pending)
        ls_write_format(out, "; the step to tick %" PRIu64 " is unfinished", verdict->tick + 1);
    if (verdict->gap_count)
        ls_write_format(out, "; %" PRIu64 " gap%s, ", verdict->gap_count,
                        verdict->gap_count == 1 ? "" : "s");
    write_gaps(verdict, false, out);
}

static void write_command(ls_buffer *out, const char *advice, const char *command,
                          const char *file) {
    ls_write_format(out, "\n  %s\n  lockstep %s ", advice, command);
    ls_write_argument(out, file);
}

// The trace of a step holds only this build's results, which this build would find again.
static void write_next_steps(const ls_file_verdict *file, ls_buffer *out) {
    const ls_divergence *divergence = &file->verdict.divergence;
    const ls_game_flags *flags = file->game_flags;
    if (divergence->kind != LS_DIVERGED_STEP && divergence->kind != LS_DIVERGED_FAILURE) {
        write_command(out, "To name the field:", "explain", file->trace);
        ls_write_game_flags(out, flags);
        return;
    }
    ls_write_text(out, "\n  To name the system and field, `explain` this trace with the build that "
                       "made the recording: ");
    ls_write_argument(out, file->trace);
    // The other two commands play from the start, so they stop at a gap that follows it.
    if (file->verdict.gap_count > 1 || (file->verdict.gap_count && file->verdict.gaps[0].after))
        return;
    if (file->verdict.keyframe_follows && divergence->kind == LS_DIVERGED_STEP) {
        write_command(out, "To see with this build what differs at the next keyframe:", "diff",
                      file->path);
        ls_write_game_flags(out, flags);
    }
    write_command(out, "To look for the cause in this build:", "check --inputs", file->path);
    ls_write_format(out, " --ticks %" PRIu64, divergence->tick);
    ls_write_game_flags(out, flags);
}

void ls_write_verdict_text(const ls_file_verdict *file, ls_buffer *out) {
    ls_write_printable(out, file->path);
    ls_write_text(out, ": ");
    write_finding(file, out);
    if (file->trace)
        write_next_steps(file, out);
    ls_write_text(out, "\n");
}

void ls_write_verdict_json(const ls_file_verdict *file, ls_buffer *out) {
    const ls_verdict *verdict = &file->verdict;
    ls_write_text(out, "{\"file\":");
    ls_json_write_string(out, file->path);
    ls_write_format(out, ",\"ok\":%s,\"ticks\":%" PRIu64 ",\"hash\":",
                    ls_json_bool(ls_file_verdict_status(file) == LS_EXIT_DONE), verdict->tick);
    if (verdict->started)
        ls_write_format(out, "\"%016" PRIx64 "\"", verdict->hash);
    else
        ls_write_text(out, "null");
    ls_write_format(out, ",\"complete\":%s,\"step_pending\":%s,\"gaps\":[",
                    ls_json_bool(ls_verdict_complete(verdict)),
                    ls_json_bool(verdict->step_pending));
    write_gaps(verdict, true, out);
    ls_write_text(out, "]");
    if (verdict->outcome == LS_DIVERGED) {
        ls_write_format(out, ",\"tick\":%" PRIu64 ",\"trace\":", verdict->divergence.tick);
        if (file->trace)
            ls_json_write_string(out, file->trace);
        else
            ls_write_text(out, "null");
    }
    if (ls_file_verdict_status(file) != LS_EXIT_DONE) {
        ls_write_text(out, ",\"error\":");
        ls_json_write_string(out, file->lacking ? "it is not complete" : verdict->error.message);
    }
    ls_write_format(out, ",\"seconds\":%.3f}\n", file->seconds);
}

static void write_xml_text(ls_buffer *out, const char *text) {
    char *safe = ls_copy_text(text);
    ls_make_printable(safe);
    for (const char *at = safe; *at; at++) {
        if (strchr("<>&\"", *at))
            ls_write_format(out, "&#%d;", *at);
        else
            ls_write_bytes(out, at, 1);
    }
    free(safe);
}

void ls_write_verdict_junit(const ls_file_verdict *file, ls_buffer *out) {
    enum ls_exit status = ls_file_verdict_status(file);
    ls_write_text(out, "    <testcase classname=\"lockstep.verify\" name=\"");
    write_xml_text(out, file->path);
    ls_write_format(out, "\" time=\"%.3f\">", file->seconds);
    if (status != LS_EXIT_DONE) {
        ls_buffer finding = {0};
        write_finding(file, &finding);
        if (file->trace)
            ls_write_format(&finding, "; the trace is %s", file->trace);
        ls_write_format(out, "<%s message=\"", status == LS_EXIT_NO ? "failure" : "error");
        write_xml_text(out, (const char *)finding.data);
        ls_write_text(out, "\"/>");
        ls_buffer_free(&finding);
    }
    ls_write_text(out, "</testcase>\n");
}

void ls_write_junit_report(ls_bytes cases, const uint32_t counts[3], double seconds,
                           ls_buffer *out) {
    ls_write_format(out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                    "  <testsuite name=\"lockstep verify\" tests=\"%u\" failures=\"%u\" "
                    "errors=\"%u\" time=\"%.3f\">\n",
                    counts[LS_EXIT_DONE] + counts[LS_EXIT_NO] + counts[LS_EXIT_UNUSABLE],
                    counts[LS_EXIT_NO], counts[LS_EXIT_UNUSABLE], seconds);
    ls_write_bytes(out, cases.data, cases.size);
    ls_write_text(out, "  </testsuite>\n</testsuites>\n");
}
