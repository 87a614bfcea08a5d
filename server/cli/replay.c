#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/hosting.h"
#include "replay/served_recording.h"

typedef struct replay_command {
    ls_game_flags shared;
    const char *trace;
    uint64_t max_timelines, client_kbps;
    ls_hosting hosting;
    ls_opened_recording opened;
    ls_served_recording *served;
    ls_replay_source source;
} replay_command;

static bool serve(replay_command *to, ls_error *error) {
    ls_opened_recording *opened = &to->opened;
    ls_hosting *hosting = &to->hosting;
    if (!ls_opened_recording_holds(opened, 0, error) ||
        !ls_opened_recording_start(opened, &to->shared, error))
        return false;
    to->served = ls_served_recording_create(opened, &to->shared, to->trace, error);
    if (!to->served)
        return false;
    to->source = ls_served_recording_source(to->served, (uint32_t)to->max_timelines);
    hosting->options.replay_source = &to->source;
    hosting->options.room.bytes_per_second = (uint32_t)to->client_kbps * 125;
    hosting->options.game = ls_served_game_create(opened->found.schema, NULL);
    hosting->options.in_process = true;
    hosting->options.room.tick_rate_hz = opened->file->header->tick_rate_hz;
    hosting->options.workers = 1; // The replayer has the others.
    if (!ls_hosting_open(hosting, to->shared.json, error))
        return false;
    if (opened->damage.status != LS_OK)
        ls_log(hosting->options.logger, LS_LOG_WARNING, "showing only a part: %s",
               opened->damage.message);
    ls_host_run(hosting->host);
    return true;
}

int ls_command_replay(int argc, char **argv) {
    replay_command to = {
        .shared = LS_GAME_FLAG_DEFAULTS, .max_timelines = 8, .hosting = ls_hosting_defaults()};
    to.client_kbps = to.hosting.options.room.bytes_per_second / 125;
    const ls_flag flags[] = {
        {"trace", "FILE", "Explain in the page this trace from another machine's `verify`.",
         .text = &to.trace},
        {"max-timelines", "N", "Viewers with a timeline of their own. The default is 8.",
         .number = &to.max_timelines, .most = to.hosting.options.room.max_spectators},
        LS_CLIENT_BUDGET_FLAG(&to.client_kbps),
        LS_HOSTING_FLAGS(&to.hosting),
        LS_GAME_FLAGS(&to.shared),
        LS_LOG_FLAG(&to.shared),
        LS_JSON_FLAG(&to.shared),
        {0}};
    ls_command_line line = {
        .command = "lockstep replay",
        .synopsis = "FILE",
        .summary =
            "Serves a recording to the browser page and to other clients, with pause, speed\n"
            "and seek. The whole file is verified meanwhile, and the page names a divergence.",
        .example = "lockstep replay match.lsrec",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_error error;
    bool served =
        ls_opened_recording_open(&to.opened, line.operands.items[0], &error) && serve(&to, &error);
    ls_hosting_close(&to.hosting);
    ls_served_recording_destroy(to.served);
    ls_opened_recording_close(&to.opened);
    ls_command_line_free(&line);
    return served ? LS_EXIT_DONE : ls_command_failed(&line, &error);
}
