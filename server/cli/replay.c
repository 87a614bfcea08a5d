#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/hosting.h"
#include "replay/opened_recording.h"

static ls_world *go_to(void *self, uint64_t tick, bool *verified, ls_error *error) {
    return ls_replayer_show(self, tick, verified, error);
}

static bool serve(ls_opened_recording *opened, const ls_game_flags *flags, ls_hosting *hosting,
                  ls_replay_source *replay_source, ls_error *error) {
    if (!ls_opened_recording_holds(opened, 0, error) ||
        !ls_opened_recording_start(opened, flags, error))
        return false;
    *replay_source = (ls_replay_source){
        .self = opened->replayer, .last_tick = opened->summary.tick, .go_to = go_to};
    hosting->options.replay_source = replay_source;
    hosting->options.game = ls_served_game_create(opened->found.schema, NULL);
    hosting->options.in_process = true;
    hosting->options.room.tick_rate_hz = opened->file->header->tick_rate_hz;
    hosting->options.workers = 1; // The replayer has the others.
    if (!ls_hosting_open(hosting, flags->json, error))
        return false;
    if (opened->damage.status != LS_OK)
        ls_log(hosting->options.logger, LS_LOG_WARNING, "showing only a part: %s",
               opened->damage.message);
    ls_host_run(hosting->host);
    return true;
}

int ls_command_replay(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    ls_hosting hosting = ls_hosting_defaults();
    const ls_flag flags[] = {
        LS_HOSTING_FLAGS(&hosting), LS_GAME_FLAGS(&shared), LS_JSON_FLAG(&shared), {0}};
    ls_command_line line = {
        .command = "lockstep replay",
        .synopsis = "FILE",
        .summary =
            "Serves a recording to the browser page and to other clients, with pause, speed\n"
            "and seek. Each tick that is shown is simulated and compared.",
        .example = "lockstep replay match.lsrec",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_opened_recording opened;
    ls_replay_source replay_source;
    ls_error error;
    bool served = ls_opened_recording_open(&opened, line.operands.items[0], &error) &&
                  serve(&opened, &shared, &hosting, &replay_source, &error);
    ls_hosting_close(&hosting);
    ls_opened_recording_close(&opened);
    ls_command_line_free(&line);
    return served ? LS_EXIT_DONE : ls_command_failed(&line, &error);
}
