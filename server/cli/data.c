#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "data_file/load.h"
#include "replay/recording_file.h"

static bool print_data(const ls_schema *schema, const ls_data *data, const char *only,
                       ls_error *error) {
    const ls_layout *type = only ? ls_find_data_type(schema, only, error) : NULL;
    if (only && !type)
        return false;
    ls_buffer out = {0};
    if (type) {
        ls_data_write_json(data, type, &out);
    } else {
        ls_write_text(&out, "{");
        while ((type = ls_next_data_type(schema, LS_DATA_WHOLE, type))) {
            ls_write_format(&out, "%s\"%s\":", out.size > 1 ? "," : "", type->name);
            ls_data_write_json(data, type, &out);
        }
        ls_write_text(&out, "}");
    }
    ls_write_text(&out, "\n");
    ls_print_buffer(&out);
    ls_buffer_free(&out);
    return true;
}

static bool print_recorded(const char *path, const char *only, ls_error *error) {
    ls_recording_file *file = ls_recording_file_open(path, error);
    if (!file)
        return false;
    ls_data *data = ls_data_decode(file->header->schema, file->header->data, error);
    bool done = data && print_data(file->header->schema, data, only, error);
    ls_data_release(data);
    ls_recording_file_close(file);
    return done || LS_FAIL_WITHIN(error, "%s", path);
}

static bool print_loaded(const ls_game_flags *flags, const char *only, ls_error *error) {
    ls_found_game found;
    ls_match_settings settings = {0};
    bool done = ls_find_game(flags, &found, error) &&
                ls_match_settings_read(flags, &found, NULL, &settings, error) &&
                print_data(found.schema, settings.data, only, error);
    ls_match_settings_free(&settings);
    ls_found_game_close(&found);
    return done;
}

static int run_command(const ls_command_line *line, const ls_game_flags *flags, const char *only) {
    if (line->operands.count && flags->data.count)
        return ls_command_misused(line, "give a recording or --data, not both");
    ls_error error;
    bool done = line->operands.count ? print_recorded(line->operands.items[0], only, &error)
                                     : print_loaded(flags, only, &error);
    return done ? LS_EXIT_DONE : ls_command_failed(line, &error);
}

int ls_command_data(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    const char *only = NULL;
    const ls_flag flags[] = {
        LS_GAME_FLAGS(&shared),
        LS_DATA_FLAG(&shared),
        {"type", "NAME", "Print only this data type, as a file that --data loads.", .text = &only},
        {"json", NULL, "The output is always JSON. This sends what a game prints to stderr.",
         .on = &shared.json},
        {0}};
    ls_command_line line = {
        .command = "lockstep data",
        .synopsis = "[RECORDING]",
        .summary = "Prints a match's data as JSON: what the game loads from its files, or what a\n"
                   "recording holds, which needs no game code.",
        .example = "lockstep data --game ./game.so --data Units=units.csv",
        .flags = flags,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    int status = run_command(&line, &shared, only);
    ls_command_line_free(&line);
    return status;
}
