#include "cli/client_group.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/file_limit.h"
#include "os/socket.h"
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

// Starting is spread out, so that a large group stays under a server's handshake limit.
#define STARTS_PER_SECOND 1000
// With this many members, waking for every datagram would cost more than the datagrams.
#define REST_FROM_MEMBERS 64
#define REST_NS (2 * LS_NS_PER_MS)
// A signal does not end a sleep on Windows, nor elsewhere if it comes just before one.
#define LONGEST_SLEEP_NS (100 * LS_NS_PER_MS)
#define FDS_PER_CLIENT 3 // With an impaired link.

bool ls_client_group_open(ls_client_group *group, const ls_client_group_flags *flags,
                          const char *address, uint32_t count, ls_error *error) {
    *group = (ls_client_group){.flags = flags,
                               .members = ls_allocate(count, sizeof(ls_client_group_member)),
                               .count = count};
    ls_client_options options;
    if (!ls_join_options(&flags->join, address, &options, error) ||
        !ls_game_list_open(&group->games, &flags->game, &options, error))
        return false;
    options.never_interpolates = true;
    if ((options.simulator || options.predictor) && flags->workers > 1) {
        group->pool = ls_pool_create((uint32_t)flags->workers, error);
        if (!group->pool)
            return false;
        options.executor = ls_pool_executor(group->pool);
    }
    for (uint32_t i = 0; i < count; i++) {
        group->members[i].options = options;
        group->members[i].options.impairment.seed = i;
    }
    ls_raise_file_limit((uint64_t)count * FDS_PER_CLIENT + 64);
    return true;
}

static bool start_member(const ls_client_group *group, ls_client_group_member *member,
                         ls_error *error) {
    ls_client_destroy(member->client);
    member->options.game = group->games.count ? group->games.games[member->game] : NULL;
    member->client = ls_client_connect(&member->options, error);
    if (member->client && member->start)
        member->start(member->options.user, member->client);
    member->due_ns = 0;
    return member->client;
}

static bool has_wrong_game(const ls_client_group_member *member) {
    return ls_session_get_status(member->client->session)->bye == LS_BYE_GAME;
}

static bool poll_member(ls_client_group *group, ls_client_group_member *member,
                        ls_socket_watch *watch, ls_error *error) {
    member->closed = !ls_client_poll(member->client, &member->error);
    if (member->closed && has_wrong_game(member) && !group->stop &&
        member->game + 1 < group->games.count) {
        member->game++;
        member->closed = false;
        if (!start_member(group, member, error))
            return false;
    }
    const char *refusal = ls_session_prediction_refusal(member->client->session);
    if (refusal && !group->told_refusal)
        (void)fprintf(stderr, "lockstep-client: %s\n", refusal);
    group->told_refusal |= refusal != NULL;
    *watch = (ls_socket_watch){.handle = ls_client_socket(member->client)};
    member->due_ns = ls_now_ns() + ls_client_timeout_ms(member->client) * LS_NS_PER_MS;
    return true;
}

static void leave(ls_client_group *group, uint32_t started) {
    for (ls_client_group_member *member = group->members; member < group->members + started;
         member++) {
        if (!member->closed)
            ls_client_close(member->client);
        member->due_ns = 0;
    }
}

static atomic_bool signalled;

static void note_signal(int signal LS_UNUSED) { signalled = true; }

// Sleeps, and returns whether a signal has come.
static bool sleep_until(const ls_client_group *group, ls_socket_watch *watches, uint32_t started,
                        uint64_t wake_ns) {
    if (group->count >= REST_FROM_MEMBERS)
        ls_sleep_ns(REST_NS);
    uint64_t now_ns = ls_now_ns();
    uint64_t wait_ns = ls_min_u64(wake_ns - ls_min_u64(wake_ns, now_ns), LONGEST_SLEEP_NS);
    ls_sockets_wait(watches, started, (uint32_t)((wait_ns + LS_NS_PER_MS - 1) / LS_NS_PER_MS));
    return signalled;
}

static bool run_members(ls_client_group *group, ls_socket_watch *watches, ls_error *error) {
    uint64_t began_ns = ls_now_ns();
    uint64_t end_ns = group->flags->seconds_given
                          ? began_ns + (uint64_t)(group->flags->seconds * 1e9)
                          : UINT64_MAX;
    uint32_t started = 0;
    for (bool leaving = false;;) {
        uint64_t now_ns = ls_now_ns();
        uint64_t due = (now_ns - began_ns) / (LS_NS_PER_S / STARTS_PER_SECOND) + 1;
        for (; !leaving && started < ls_min_u64(group->count, due); started++)
            if (!start_member(group, &group->members[started], error))
                return false;
        if (!leaving && (group->stop || now_ns >= end_ns)) {
            leaving = group->stop = true;
            leave(group, started);
        }
        bool more = !leaving && started < group->count;
        uint64_t wake_ns = more ? now_ns + LS_NS_PER_MS : leaving ? UINT64_MAX : end_ns;
        for (uint32_t i = 0; i < started; i++) {
            ls_client_group_member *member = &group->members[i];
            if (!member->closed && (watches[i].readable || member->due_ns <= now_ns) &&
                !poll_member(group, member, &watches[i], error))
                return false;
            more |= !member->closed;
            wake_ns = ls_min_u64(wake_ns, member->closed ? UINT64_MAX : member->due_ns);
        }
        if (!more)
            return true;
        group->stop |= sleep_until(group, watches, started, wake_ns);
    }
}

bool ls_client_group_run(ls_client_group *group, ls_error *error) {
    (void)signal(SIGINT, note_signal);
    (void)signal(SIGTERM, note_signal);
    ls_socket_watch *watches = ls_allocate(group->count, sizeof *watches);
    bool ran = run_members(group, watches, error);
    free(watches);
    return ran;
}

void ls_client_group_close(ls_client_group *group) {
    for (uint32_t i = 0; i < group->count; i++)
        ls_client_destroy(group->members[i].client);
    if (group->pool)
        ls_pool_destroy(group->pool);
    ls_game_list_close(&group->games);
    free(group->members);
}
