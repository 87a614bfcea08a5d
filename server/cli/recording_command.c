#include "cli/recording_command.h"

int ls_run_on_recording(ls_command_line *line, int argc, char **argv, ls_recording_action *action,
                        const void *flags) {
    if (!ls_command_line_parse(line, argc, argv))
        return line->exit_status;
    ls_opened_recording opened;
    ls_error error;
    bool done = ls_opened_recording_open(&opened, line->operands.items[0], &error) &&
                action(flags, &opened, &error);
    ls_opened_recording_close(&opened);
    ls_command_line_free(line);
    if (done)
        return LS_EXIT_DONE;
    int status = ls_command_failed(line, &error);
    return error.status == LS_ERROR_GAME ? LS_EXIT_NO : status;
}
