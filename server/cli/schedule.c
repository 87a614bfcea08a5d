#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/output.h"
#include "schema/pending.h"
#include "sim/inspect.h"
#include "sim/view_world.h"

static const char *const group_names[] = {[LS_INITIALIZATION] = "initialization",
                                          [LS_SIMULATION] = "simulation",
                                          [LS_FIXED_STEP] = "fixed_step",
                                          [LS_PRESENTATION] = "presentation"};
static const char *const form_names[] = {[LS_FORM_ROWS] = "system",
                                         [LS_FORM_TASK] = "task",
                                         [LS_FORM_JOB] = "job",
                                         [LS_FORM_INDEX] = "index",
                                         [LS_FORM_SWEEP] = "sweep"};

// Those with earlier systems between the same two playback points are what a system waits for.
// JSON lists every conflict.
static void write_conflicts(const ls_world *world, uint32_t place, const ls_schedule_entry *entry,
                            bool json, ls_buffer *out) {
    const char *separator = json ? "" : "; after ";
    ls_schedule_entry other;
    for (uint32_t i = 0; ls_world_schedule_entry(world, i, &other); i++) {
        const char *subject = i == place ? NULL : ls_world_conflict(world, place, i);
        if (!subject || (!json && (i > place || other.point_before != entry->point_before)))
            continue;
        if (json)
            ls_write_format(out, "%s{\"system\":\"%s\",\"on\":\"%s\"}", separator,
                            other.system->name, subject);
        else
            ls_write_format(out, "%s%s (%s)", separator, other.system->name, subject);
        separator = json ? "," : ", ";
    }
}

static void write_caveats(const ls_world *world, uint32_t place, bool json, ls_buffer *out) {
    ls_buffer lines = {0};
    ls_world_write_caveats(world, place, &lines);
    for (size_t at = 0, end = 0; at < lines.size; at = ++end) {
        while (lines.data[end] != '\n')
            end++;
        // They hold nothing that JSON must escape.
        ls_write_text(out, !json ? "          on a view, " : at ? ",\"" : "\"");
        ls_write_bytes(out, lines.data + at, end - at);
        ls_write_text(out, json ? "\"" : "\n");
    }
    ls_buffer_free(&lines);
}

static void write_json(const ls_world *world, ls_buffer *out) {
    ls_schedule_entry entry;
    for (uint32_t place = 0; ls_world_schedule_entry(world, place, &entry); place++) {
        ls_write_format(out,
                        "{\"system\":\"%s\",\"form\":\"%s\",\"group\":\"%s\",\"wave\":%u,"
                        "\"sequential\":%s,\"point_before\":\"%s\",\"playback\":\"%s\","
                        "\"conflicts\":[",
                        entry.system->name, form_names[entry.system->form],
                        group_names[entry.group], entry.wave, ls_json_bool(entry.sequential),
                        ls_point_name(entry.point_before), ls_point_name(entry.playback));
        write_conflicts(world, place, &entry, true, out);
        ls_write_format(out, "],\"predicted\":%s,\"caveats\":[", ls_json_bool(entry.predicted));
        write_caveats(world, place, true, out);
        ls_write_text(out, "]}\n");
    }
}

static void write_text(const ls_world *world, ls_buffer *out) {
    const ls_schema *schema = ls_world_schema(world);
    ls_write_format(out,
                    "%s, rules version %u, in serial order. Systems of one wave may overlap.\n",
                    schema->game, schema->rules_version);
    ls_schedule_entry entry, before = {0};
    for (uint32_t place = 0; ls_world_schedule_entry(world, place, &entry); place++) {
        if (!place || entry.point_before != before.point_before || entry.group != before.group)
            ls_write_format(out, "\nGroup %s, after playback at %s\n", group_names[entry.group],
                            ls_point_name(entry.point_before));
        ls_write_format(out, "  wave %-2u %-20s %s%s%s", entry.wave, entry.system->name,
                        entry.predicted ? "predicted " : "", entry.sequential ? "sequential " : "",
                        form_names[entry.system->form]);
        if (entry.system->form != LS_FORM_INDEX && entry.group != LS_PRESENTATION)
            ls_write_format(out, "; commands play at %s", ls_point_name(entry.playback));
        write_conflicts(world, place, &entry, false, out);
        ls_write_text(out, "\n");
        write_caveats(world, place, false, out);
        before = entry;
    }
}

static bool print_schedule(const ls_game_flags *flags, ls_error *error) {
    ls_found_game found;
    if (!ls_find_game(flags, &found, error))
        return false;
    ls_match_settings settings = {0};
    ls_world *world = NULL;
    // A view world has the schedule, and needs neither the start hook nor any data.
    if (!flags->data.count || ls_match_settings_read(flags, &found, NULL, &settings, error))
        world = ls_view_world_create(found.game, &(ls_view_source){0}, NULL, error);
    ls_match_settings_free(&settings);
    bool made = world != NULL;
    if (made) {
        ls_buffer out = {0};
        (flags->json ? write_json : write_text)(world, &out);
        ls_print_buffer(&out);
        ls_buffer_free(&out);
        ls_world_destroy(world);
    }
    ls_found_game_close(&found);
    return made;
}

int ls_command_schedule(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    const ls_flag flags[] = {
        LS_GAME_FLAGS(&shared), LS_DATA_FLAG(&shared), LS_JSON_FLAG(&shared), {0}};
    ls_command_line line = {.command = "lockstep schedule",
                            .summary = "Prints a game's systems in order, their conflicts, and the "
                                       "playback point before each.",
                            .example = "lockstep schedule --game armies",
                            .flags = flags};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool done = print_schedule(&shared, &error);
    ls_command_line_free(&line);
    return done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
}
