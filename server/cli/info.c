#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "replay/recording_file.h"
#include "schema/data.h"
#include "schema/input_list.h"
#include "schema/json.h"
#include <inttypes.h>
#include <time.h>

enum { TIME_TEXT_BYTES = 32 };

static uint32_t count_gaps(const ls_recording_summary *summary) {
    uint32_t gaps = summary->match_ticks > summary->tick;
    for (uint32_t i = 0; i < summary->keyframe_count; i++)
        gaps += summary->keyframes[i].after_gap;
    return gaps;
}

static void write_gaps(const ls_recording_summary *summary, bool json, ls_buffer *out) {
    const char *separator = "";
    for (uint32_t i = 0; i <= summary->keyframe_count; i++) {
        ls_keyframe end = {.tick = summary->match_ticks + 1,
                           .after_gap = summary->match_ticks > summary->tick,
                           .gap_begins = summary->tick};
        const ls_keyframe *keyframe = i < summary->keyframe_count ? &summary->keyframes[i] : &end;
        if (!keyframe->after_gap)
            continue;
        ls_write_gap(out, separator, json, keyframe->gap_begins, keyframe->tick);
        separator = json ? "," : ", ";
    }
}

// False if the time is unknown.
static bool format_time(uint64_t unix_s, char text[TIME_TEXT_BYTES]) {
    time_t seconds = (time_t)unix_s;
    struct tm parts;
    return unix_s && gmtime_r(&seconds, &parts) &&
           strftime(text, TIME_TEXT_BYTES, "%Y-%m-%dT%H:%M:%SZ", &parts);
}

static void write_settings(const ls_recording_header *header, ls_buffer *out) {
    if (header->schema->settings)
        ls_json_write_value(out, header->schema->settings, header->settings);
    else
        ls_write_text(out, "{}");
}

// The result is a file's text, so it must prove to be JSON, on one line, before it is printed.
static const char *safe_result(const ls_recording_summary *summary) {
    const char *result = summary->result;
    json_t *parsed = result ? json_loads(result, JSON_DECODE_ANY, NULL) : NULL;
    bool sound = parsed && !strpbrk(result, "\r\n");
    json_decref(parsed);
    return sound ? result : "null";
}

static void write_json(const ls_recording_file *file, const ls_recording_summary *summary,
                       ls_buffer *out) {
    const ls_recording_header *header = file->header;
    char started[TIME_TEXT_BYTES];
    ls_write_text(out, "{\"file\":");
    ls_json_write_string(out, ls_file_path(file->file));
    ls_write_text(out, ",\"game\":");
    ls_json_write_string(out, header->schema->game);
    ls_write_format(out,
                    ",\"rules_version\":%u,\"schema\":\"%016" PRIx64 "\",\"ticks\":%" PRIu64
                    ",\"hash\":\"%016" PRIx64 "\",\"complete\":%s,\"step_pending\":%s,"
                    "\"tick_rate\":%u,\"seed\":\"%" PRIu64 "\",\"policy\":\"%s\",\"settings\":",
                    header->schema->rules_version, header->schema->fingerprint, summary->tick,
                    summary->hash, ls_json_bool(summary->complete && !count_gaps(summary)),
                    ls_json_bool(summary->step_pending), header->tick_rate_hz, header->seed,
                    ls_policy_name(header->policy));
    write_settings(header, out);
    if (header->schema->has_data)
        ls_write_format(out, ",\"data_bytes\":%zu,\"data_hash\":\"%016" PRIx64 "\"",
                        header->data.size, ls_data_hash_of(header->data));
    ls_write_text(out, ",\"room\":");
    ls_json_write_string(out, header->room);
    if (format_time(header->started_unix_s, started))
        ls_write_format(out, ",\"started\":\"%s\"", started);
    ls_write_format(out,
                    ",\"format_version\":%u,\"simulation_version\":%u,\"bytes\":%" PRIu64
                    ",\"keyframes\":%u,\"resumes\":%u,\"gaps\":[",
                    header->format_version, header->simulation_version, file->size,
                    summary->keyframe_count, summary->resumes);
    write_gaps(summary, true, out);
    ls_write_format(out, "],\"result\":%s}\n", safe_result(summary));
}

static void write_text(const ls_recording_file *file, const ls_recording_summary *summary,
                       ls_buffer *out) {
    const ls_recording_header *header = file->header;
    uint64_t seconds = summary->tick / header->tick_rate_hz;
    char started[TIME_TEXT_BYTES];
    ls_write_format(out, "Game       %s, rules version %u, schema %016" PRIx64 "\n",
                    header->schema->game, header->schema->rules_version,
                    header->schema->fingerprint);
    ls_write_format(out, "Ticks      %" PRIu64 " at %u Hz (%" PRIu64 ":%02d:%02d)\n", summary->tick,
                    header->tick_rate_hz, seconds / 3600, (int)(seconds / 60 % 60),
                    (int)(seconds % 60));
    ls_write_format(out, "Hash       %016" PRIx64 "\nComplete   %s\n", summary->hash,
                    !summary->complete    ? "no: it was cut short, or is still being written"
                    : count_gaps(summary) ? "no: ticks were lost"
                                          : "yes");
    if (summary->step_pending)
        ls_write_format(out, "Unfinished the step to tick %" PRIu64 "\n", summary->tick + 1);
    if (count_gaps(summary)) {
        ls_write_text(out, "Gaps       ");
        write_gaps(summary, false, out);
        ls_write_text(out, "\n");
    }
    ls_write_format(out, "Seed       %" PRIu64 "\nPolicy     %s\nSettings   ", header->seed,
                    ls_policy_name(header->policy));
    write_settings(header, out);
    if (header->schema->has_data)
        ls_write_format(out, "\nData       %zu bytes, hash %016" PRIx64, header->data.size,
                        ls_data_hash_of(header->data));
    if (header->room[0]) {
        ls_write_text(out, "\nRoom       ");
        ls_write_printable(out, header->room);
    }
    if (format_time(header->started_unix_s, started))
        ls_write_format(out, "\nStarted    %s", started);
    if (summary->resumes)
        ls_write_format(out, "\nResumes    %u", summary->resumes);
    if (strcmp(safe_result(summary), "null") != 0) {
        ls_write_text(out, "\nResult     ");
        ls_write_printable(out, summary->result);
    }
    ls_write_format(out,
                    "\nKeyframes  %u\nSize       %" PRIu64 " bytes\n"
                    "Versions   format %u, simulation %u\n",
                    summary->keyframe_count, file->size, header->format_version,
                    header->simulation_version);
}

static bool describe(const char *path, bool json, ls_error *error) {
    ls_recording_file *file = ls_recording_file_open(path, error);
    if (!file)
        return false;
    ls_recording_summary summary;
    bool sound = ls_recording_survey(file->reader, false, &summary, error) &&
                 ls_recording_holds(&summary, 0, error);
    if (sound) {
        ls_buffer out = {0};
        (json ? write_json : write_text)(file, &summary, &out);
        ls_print_buffer(&out);
        ls_buffer_free(&out);
    }
    ls_recording_summary_free(&summary);
    ls_recording_file_close(file);
    return sound || LS_FAIL_WITHIN(error, "%s", path);
}

int ls_command_info(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    const ls_flag flags[] = {LS_JSON_FLAG(&shared), {0}};
    ls_command_line line = {
        .command = "lockstep info",
        .synopsis = "FILE",
        .summary = "Says what a recording holds. It checks every checksum, and needs no game code.",
        .example = "lockstep info match.lsrec",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool done = describe(line.operands.items[0], shared.json, &error);
    ls_command_line_free(&line);
    return done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
}
