#include "cli/commands.h"
#include "cli/output.h"
#include "flags/flags.h"
#include "replay/recording_file.h"
#include "replay/script.h"
#include <inttypes.h>
#include <stdio.h>

static bool print_ticks(ls_recording_reader *reader, ls_buffer *out, ls_error *error) {
    ls_script_writer writer = {0};
    ls_recording_event event;
    while (ls_print_buffer(out)) {
        if (!ls_recording_next(reader, &event, error))
            return false;
        if (event.kind == LS_RECORDED_END || event.kind == LS_RECORDED_CUT)
            break;
        if (event.kind == LS_RECORDED_MARK && event.keyframe.after_gap) {
            (void)fprintf(stderr,
                          "lockstep inputs: the script stops at tick %" PRIu64
                          ", where the recording has a gap\n",
                          event.keyframe.gap_begins);
            break;
        }
        if (event.kind == LS_RECORDED_INPUTS)
            ls_script_write_tick(&writer, event.tick, event.inputs, out);
    }
    return true;
}

static bool print_script(const char *path, ls_error *error) {
    ls_recording_file *file = ls_recording_file_open(path, error);
    if (!file)
        return false;
    ls_recording_summary summary;
    ls_buffer out = {0};
    // What comes before damage is still printed, and the error follows it.
    bool sound = ls_recording_survey(file->reader, false, &summary, error);
    if (ls_recording_holds(&summary, 0, sound ? error : NULL)) {
        ls_script_write_header(file->header, ls_last_playable_tick(&summary, 0), &out);
        sound = print_ticks(file->reader, &out, error) && sound;
    } else {
        sound = false;
    }
    ls_buffer_free(&out);
    ls_recording_summary_free(&summary);
    ls_recording_file_close(file);
    return sound || LS_FAIL_WITHIN(error, "%s", path);
}

int ls_command_inputs(int argc, char **argv) {
    bool json = false;
    const ls_flag flags[] = {
        {"json", NULL, "Changes nothing: a script is JSON Lines.", .on = &json}, {0}};
    ls_command_line line = {
        .command = "lockstep inputs",
        .synopsis = "FILE",
        .summary = "Prints a recording's inputs as a script, which `run --inputs` plays to the\n"
                   "same hashes. It needs no game code.",
        .example = "lockstep inputs match.lsrec > match.jsonl",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool done = print_script(line.operands.items[0], &error);
    ls_command_line_free(&line);
    return done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
}
