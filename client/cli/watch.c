#include "cli/client_group.h"
#include "cli/commands.h"
#include "os/system.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct watcher {
    ls_client_group group;
    ls_buffer line;
    bool joined;
} watcher;

static void on_joined(void *user, ls_client *client) {
    ((watcher *)user)->joined = true;
    ls_client_status status = ls_client_get_status(client);
    if (status.player < 0)
        fprintf(stderr, "Joined %s as a spectator\n", status.game);
    else
        fprintf(stderr, "Joined %s as player %d\n", status.game, status.player);
}

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    watcher *self = user;
    ls_client_status status = ls_client_get_status(client);
    ls_client_prediction prediction = ls_client_get_prediction(client);
    ls_buffer *line = &self->line;
    line->size = 0;
    if (self->group.flags->json) {
        ls_write_text(line, "{");
        ls_client_write_members(client, line);
        ls_write_format(line, status.player < 0 ? ",\"player\":null" : ",\"player\":%d",
                        status.player);
        if (prediction.active)
            ls_write_format(line, ",\"predicted_tick\":%" PRIu64, prediction.tick);
        ls_write_format(line, ",\"exact\":%s}\n", status.exact ? "true" : "false");
    } else {
        uint32_t count;
        ls_client_entities(client, &count);
        ls_client_stats stats = ls_client_get_stats(client);
        ls_write_format(line, "tick %" PRIu64 ": %u entities, %.0f ms round trip, %.0f%% loss",
                        tick, count, stats.round_trip_ms, stats.loss * 100);
        if (prediction.active)
            ls_write_format(line, ", predicted to tick %" PRIu64 ", %" PRIu64 " rollbacks",
                            prediction.tick, prediction.rollbacks);
        ls_write_text(line, "\n");
    }
    FILE *out = ls_results_stream();
    // A reader such as `head` may have gone, and the seat should then be given up.
    if (fwrite(line->data, 1, line->size, out) != line->size || fflush(out) != 0) {
        self->group.stop = true;
        if (errno == EPIPE)
            clearerr(out);
    }
}

static bool check_outcome(const watcher *self, ls_error *error) {
    const ls_client_group_member *member = &self->group.members[0];
    ls_client_stats stats = ls_client_get_stats(member->client);
    if (member->error.status != LS_OK)
        return LS_FAIL(error, LS_ERROR_REFUSED, "%s", member->error.message);
    if (!self->joined)
        return LS_FAIL(error, LS_ERROR_REFUSED, "%s did not answer in the time given",
                       member->options.address);
    return (!stats.view_mismatches && !stats.desyncs) ||
           LS_FAIL(error, LS_ERROR_REFUSED, "%" PRIu64 " view mismatches and %" PRIu64 " desyncs",
                   stats.view_mismatches, stats.desyncs);
}

int ls_command_watch(int argc, char **argv) {
    ls_client_group_flags chosen = {0};
    bool spectate = false;
    const ls_flag flags[] = {{"spectate", NULL, "Watch without taking a seat.", .on = &spectate},
                             LS_CLIENT_GROUP_FLAGS(&chosen),
                             {0}};
    ls_command_line line = {
        .command = "lockstep-client watch",
        .synopsis = "ADDRESS",
        .summary = "Joins as an idle player or a spectator, and prints a line for each update.\n"
                   "With --json that is the whole mirror, as `lockstep dump --view` prints it.",
        .example = "lockstep-client watch 127.0.0.1:7777/main --spectate --seconds 5 --json",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_survive_broken_pipes();
    watcher self = {0};
    ls_error error;
    bool done = ls_client_group_open(&self.group, &chosen, line.operands.items[0], 1, &error);
    if (done) {
        ls_client_options *options = &self.group.members[0].options;
        options->spectate = spectate;
        options->callbacks = (ls_client_callbacks){.joined = on_joined, .updated = on_updated};
        options->user = &self;
        done = ls_client_group_run(&self.group, &error) && check_outcome(&self, &error);
    }
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_client_group_close(&self.group);
    ls_buffer_free(&self.line);
    ls_command_line_free(&line);
    return status;
}
