#include "base/memory.h"
#include "cli/client_group.h"
#include "cli/commands.h"
#include "connection/bot.h"
#include <inttypes.h>
#include <lockstep/random.h>
#include <stdio.h>

#define MAX_BOTS 16384

typedef struct bots_flags {
    ls_client_group_flags group;
    uint64_t count, rooms, seed;
    double interest;
} bots_flags;

static bool cast_bots(ls_client_group *group, ls_bot *bots, const bots_flags *flags,
                      ls_error *error) {
    ls_address to;
    if (!ls_address_parse(group->members[0].options.address, &to, error))
        return false;
    const char *name = flags->group.join.name ? flags->group.join.name : "bot";
    for (uint32_t i = 0; i < group->count; i++) {
        ls_client_group_member *member = &group->members[i];
        if (flags->rooms > 1) {
            snprintf(member->address, sizeof member->address, "%s:%u/%s-%u", to.host, to.port,
                     to.room, (unsigned)(i % flags->rooms) + 1);
            member->options.address = member->address;
        }
        bool numbered = group->count > 1 || !flags->group.join.name;
        bool fits = snprintf(member->name, sizeof member->name, "%s %u", name, i + 1) <=
                    LS_MAX_PLAYER_NAME_BYTES;
        member->options.name = numbered && fits ? member->name : name;
        bots[i].random = ls_mix_in(flags->seed, i);
        member->options.impairment.seed = bots[i].random;
        member->options.callbacks = ls_bot_callbacks();
        bots[i].camera =
            (ls_bot_camera){.side = flags->interest, .random = ls_mix64(bots[i].random)};
        member->start = ls_bot_start;
        member->options.user = &bots[i];
    }
    return true;
}

// Prints one line for each cause of failure, however many bots had it.
static uint32_t report_failures(const ls_client_group *group) {
    uint32_t failed = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        const ls_error *error = &group->members[i].error;
        if (error->status == LS_OK)
            continue;
        failed++;
        uint32_t alike = 0, first = 0;
        while (strcmp(group->members[first].error.message, error->message) != 0)
            first++;
        for (uint32_t other = i; first == i && other < group->count; other++)
            alike += strcmp(group->members[other].error.message, error->message) == 0;
        if (alike)
            fprintf(stderr, "lockstep-client bots: %u of %u: %s\n", alike, group->count,
                    error->message);
    }
    return failed;
}

// The last members of the JSON object, or the end of the line.
static void report_prediction(const ls_client_group *group) {
    ls_client_prediction total = {0};
    for (uint32_t i = 0; i < group->count && group->members[i].client; i++) {
        ls_client_prediction own = ls_client_get_prediction(group->members[i].client);
        total.steps += own.steps;
        total.rollbacks += own.rollbacks;
        total.corrections += own.corrections;
        total.cancelled_notices += own.cancelled_notices;
        total.time_ns += own.time_ns;
    }
    fprintf(ls_results_stream(),
            group->flags->json ? ",\"predicted_steps\":%" PRIu64 ",\"rollbacks\":%" PRIu64
                                 ",\"corrections\":%" PRIu64 ",\"cancelled_notices\":%" PRIu64
                                 ",\"prediction_ms\":%.1f"
                               : "\n%" PRIu64 " predicted steps, %" PRIu64 " rollbacks, %" PRIu64
                                 " corrections, %" PRIu64
                                 " cancelled notices, %.1f ms spent predicting",
            total.steps, total.rollbacks, total.corrections, total.cancelled_notices,
            (double)total.time_ns * 1e-6);
}

static int report(const ls_client_group *group, const ls_bot *bots) {
    ls_client_stats total = {0};
    uint32_t connected = 0, failed = report_failures(group);
    for (uint32_t i = 0; i < group->count && group->members[i].client; i++) {
        ls_client_stats stats = ls_client_get_stats(group->members[i].client);
        connected += bots[i].seated;
        total.updates += stats.updates;
        total.bytes_received += stats.bytes_received;
        total.bytes_sent += stats.bytes_sent;
        total.view_mismatches += stats.view_mismatches;
        total.desyncs += stats.desyncs;
        total.reconnects += stats.reconnects;
        total.round_trip_ms += bots[i].seated ? stats.round_trip_ms : 0;
    }
    if (!failed && connected < group->count)
        fprintf(stderr, "lockstep-client bots: %u of %u got no seat in the time given\n",
                group->count - connected, group->count);
    fprintf(ls_results_stream(),
            group->flags->json
                ? "{\"connected\":%u,\"updates\":%" PRIu64 ",\"bytes_received\":%" PRIu64
                  ",\"bytes_sent\":%" PRIu64 ",\"view_mismatches\":%" PRIu64 ",\"desyncs\":%" PRIu64
                  ",\"reconnects\":%u,\"round_trip_ms\":%.1f"
                : "%u bots played: %" PRIu64 " updates, %" PRIu64 " bytes in, %" PRIu64
                  " out, %" PRIu64 " view mismatches, %" PRIu64
                  " desyncs, %u reconnects, %.1f ms round trip",
            connected, total.updates, total.bytes_received, total.bytes_sent, total.view_mismatches,
            total.desyncs, total.reconnects, total.round_trip_ms / ls_max_u32(connected, 1));
    if (group->flags->game.predict)
        report_prediction(group);
    fputs(group->flags->json ? "}\n" : "\n", ls_results_stream());
    bool clean = !failed && connected == group->count && !total.view_mismatches && !total.desyncs;
    return clean ? LS_EXIT_DONE : LS_EXIT_NO;
}

int ls_command_bots(int argc, char **argv) {
    bots_flags chosen = {.count = 1, .rooms = 1, .seed = 1};
    const ls_flag flags[] = {
        {"count", "N", "How many bots join. The default is 1.", .number = &chosen.count, .least = 1,
         .most = MAX_BOTS},
        {"rooms", "N", "Spread them over this many rooms, named ROOM-1 and so on.",
         .number = &chosen.rooms, .least = 1, .most = MAX_BOTS},
        {"seed", "N", "The seed of their inputs. The default is 1.", .number = &chosen.seed},
        {"interest", "SIDE",
         "Each watches only a square of this side, in the game's units, that wanders over the "
         "world. The default, 0, watches everything.",
         .decimal = &chosen.interest, .most = UINT32_MAX},
        LS_CLIENT_GROUP_FLAGS(&chosen.group),
        {0}};
    ls_command_line line = {
        .command = "lockstep-client bots",
        .synopsis = "ADDRESS",
        .summary =
            "Joins as players who send random inputs, until the time is up or the rooms end.",
        .example = "lockstep-client bots 127.0.0.1:7777 --count 8 --seconds 30 --lag 100 --loss 5",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_bot *bots = ls_allocate((size_t)chosen.count, sizeof *bots);
    ls_client_group group;
    ls_error error;
    bool ran = ls_client_group_open(&group, &chosen.group, line.operands.items[0],
                                    (uint32_t)chosen.count, &error) &&
               cast_bots(&group, bots, &chosen, &error) && ls_client_group_run(&group, &error);
    int status = ran ? report(&group, bots) : ls_command_failed(&line, &error);
    ls_client_group_close(&group);
    free(bots);
    ls_command_line_free(&line);
    return status;
}
