#include "cli/check_report.h"

#include "base/memory.h"
#include "cli/output.h"
#include "os/system.h"
#include <inttypes.h>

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
    {LS_READS_IMPORTS, "import",
     "calls that reach outside the world, such as of clocks and files, are not looked for"},
    {LS_POISONS_HEAP, "heap-poison", "the poison trials leave the game's own heap blocks alone"},
    {LS_FIXES_ADDRESSES, "fixed-addresses", "a game that depends on addresses may fail any trial"},
    {LS_READS_IMPORTS, "static-write", "writes to static variables are not looked for"},
    {LS_READS_IMPORTS, "sanitized", "no sanitized build is played"},
    {LS_READS_IMPORTS, "instruction",
     "instructions that differ between CPUs are not looked for, which needs Linux and objdump"}};

static void write_lacks(ls_buffer *out, const ls_check_report *report, bool json) {
    for (size_t i = 0, written = 0; i < LS_COUNT_OF(optional_parts); i++) {
        bool is_missing =
            report->lacks_disassembler && !strcmp(optional_parts[i].name, "instruction");
        if (ls_system_has(optional_parts[i].feature) && !is_missing)
            continue;
        if (json)
            ls_write_format(out, "%s\"%s\"", written++ ? "," : "", optional_parts[i].name);
        else
            ls_write_format(out, "%s  %s: %s.\n",
                            written++ ? "" : "This system lacks what a full check has:\n",
                            optional_parts[i].name, optional_parts[i].loss);
    }
}

static void write_gaps(ls_buffer *out, const ls_check_report *report, bool json) {
    static const char *const titles[LS_GAP_COUNT][2] = {
        {"Systems that are defined but not listed", "unlisted"},
        {"Systems that never ran", "never_ran"},
        {"Systems that never matched a row", "never_matched"},
        {"Systems that never changed the state", "never_changed"},
        {"Orders that were never given", "never_ordered"}};
    for (int kind = 0; kind < LS_GAP_COUNT; kind++) {
        const ls_buffer *names = &report->gaps[kind];
        if (!json && !names->size)
            continue;
        ls_write_format(out, json ? ",\"%s\":[" : "%s: ", titles[kind][json]);
        for (size_t at = 0; at < names->size; at += strlen((const char *)names->data + at) + 1) {
            ls_write_text(out, !at ? "" : json ? "," : ", ");
            (json ? ls_json_write_string : ls_write_printable)(out, (const char *)names->data + at);
        }
        ls_write_text(out, json ? "]" : ".\n");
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
    ls_json_write_text_key(out, "function", finding->function);
    ls_json_write_text_key(out, "cause", finding->cause);
    ls_json_write_text_key(out, "cure", finding->cure);
    ls_write_text(out, "}");
}

void ls_write_check_json(ls_buffer *out, const ls_check_report *report) {
    ls_write_format(out, "{\"ok\":%s,\"ticks\":%" PRIu64 ",\"trials\":[",
                    ls_json_bool(!report->finding_count), report->ticks);
    write_trials(out, report->trials, true);
    ls_write_text(out, "],\"lacks\":[");
    write_lacks(out, report, true);
    ls_write_text(out, "]");
    write_gaps(out, report, true);
    ls_write_text(out, ",\"findings\":[");
    for (uint32_t i = 0; i < report->finding_count; i++) {
        ls_write_text(out, i ? "," : "");
        write_finding_json(out, &report->findings[i]);
    }
    ls_write_text(out, "]}\n");
}

static void write_headline(ls_buffer *out, const ls_finding *finding) {
    const ls_difference *difference = &finding->difference;
    if (finding->is_uncalled && finding->kind == LS_FINDING_INSTRUCTION) {
        ls_write_format(out, "`%s` has the instruction `%s`, though it was not seen to run",
                        finding->function, finding->detail);
        return;
    }
    if (finding->is_uncalled) {
        ls_write_format(out, "the module imports `%s`, though no call was seen", finding->detail);
        return;
    }
    ls_label_write(out, finding->tick, &finding->stage);
    if (finding->kind == LS_FINDING_IMPORT) {
        ls_write_format(out, ": the first call of `%s`", finding->detail);
        return;
    }
    if (finding->kind == LS_FINDING_INSTRUCTION) {
        ls_write_format(out, ": the first use of the instruction `%s`", finding->detail);
        return;
    }
    if (finding->kind == LS_FINDING_STATIC_WRITE) {
        ls_write_static_write(out, finding->detail);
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

void ls_write_check_text(ls_buffer *out, const ls_check_report *report) {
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
    write_gaps(out, report, false);
    if (report->gaps[LS_GAP_NEVER_RAN].size || report->gaps[LS_GAP_NEVER_MATCHED].size ||
        report->gaps[LS_GAP_NEVER_CHANGED].size || report->gaps[LS_GAP_NEVER_ORDERED].size)
        ls_write_text(out, "To check those too, give more --ticks, or a recording or a script with "
                           "--inputs.\n");
    write_lacks(out, report, false);
}
