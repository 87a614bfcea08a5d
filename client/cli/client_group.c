#include "cli/client_group.h"

#include "base/memory.h"
#include "games/bundled.h"
#include "os/clock.h"
#include "os/file_limit.h"
#include "os/folder.h"
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

// Starting is spread out, so that a large party stays under a server's handshake limit.
#define STARTS_PER_SECOND 1000
// With this many members, waking for every datagram would cost more than the datagrams.
#define REST_FROM_MEMBERS 64
#define REST_NS (2 * LS_NS_PER_MS)
#define DESCRIPTORS_EACH 3 // With an impaired link.

static void offer_game(ls_party *party, const ls_game *game, const char *wanted_name) {
    if (wanted_name && strcmp(game->name, wanted_name) != 0)
        return;
    LS_RESERVE(party->games, party->game_capacity, party->game_count + 1);
    party->games[party->game_count++] = game;
}

static bool offer_module(ls_party *party, const char *path, const char *wanted_name,
                         ls_error *error) {
    ls_module *module = ls_module_open(path, error);
    if (!module)
        return false;
    LS_RESERVE(party->modules, party->module_capacity, party->module_count + 1);
    party->modules[party->module_count++] = module;
    offer_game(party, ls_module_game(module), wanted_name);
    return true;
}

static bool find_games(ls_party *party, ls_error *error) {
    const char *game = party->flags->game, *folder = party->flags->games;
    if (game && strpbrk(game, "/."))
        return offer_module(party, game, NULL, error);
    ls_paths paths = {0};
    bool listed = !folder || ls_list_files(folder, ".so", true, &paths, error);
    for (uint32_t i = 0; listed && i < paths.count; i++)
        offer_module(party, paths.items[i], game, NULL);
    ls_paths_free(&paths);
    for (size_t i = 0; ls_bundled_game_at(i); i++)
        offer_game(party, ls_bundled_game_at(i), game);
    return listed && (party->game_count ||
                      LS_FAIL(error, LS_ERROR_INVALID,
                              "there is no game '%s'; give its module's path, or --games", game));
}

bool ls_party_open(ls_party *party, const ls_party_flags *flags, const char *address,
                   uint32_t count, ls_error *error) {
    *party = (ls_party){
        .flags = flags, .members = ls_allocate(count, sizeof(ls_party_member)), .count = count};
    ls_client_options options;
    if (!ls_join_options(&flags->join, address, &options, error) ||
        ((flags->simulate || flags->game) && !find_games(party, error)))
        return false;
    options.never_interpolates = true;
    options.simulator = flags->simulate ? LS_SIMULATE : NULL;
    if (flags->simulate && flags->workers > 1) {
        party->pool = ls_pool_create((uint32_t)flags->workers, error);
        if (!party->pool)
            return false;
        options.executor = ls_pool_executor(party->pool);
    }
    for (uint32_t i = 0; i < count; i++) {
        party->members[i].options = options;
        party->members[i].options.impairment.seed = i;
    }
    ls_raise_file_limit((uint64_t)count * DESCRIPTORS_EACH + 64);
    return true;
}

static bool start_member(const ls_party *party, ls_party_member *member, ls_error *error) {
    ls_client_destroy(member->client);
    member->options.game = party->game_count ? party->games[member->game] : NULL;
    member->client = ls_client_connect(&member->options, error);
    member->due_ns = 0;
    return member->client;
}

static bool has_wrong_game(const ls_party_member *member) {
    return ls_session_get_status(member->client->session)->bye == LS_BYE_GAME;
}

static bool poll_member(ls_party *party, ls_party_member *member, struct pollfd *watch,
                        ls_error *error) {
    member->closed = !ls_client_poll(member->client, &member->error);
    if (member->closed && has_wrong_game(member) && !party->stop &&
        member->game + 1 < party->game_count) {
        member->game++;
        member->closed = false;
        if (!start_member(party, member, error))
            return false;
    }
    *watch = (struct pollfd){.fd = ls_client_descriptor(member->client), .events = POLLIN};
    member->due_ns = ls_now_ns() + ls_client_timeout_ms(member->client) * LS_NS_PER_MS;
    return true;
}

static void leave(ls_party *party, uint32_t started) {
    for (ls_party_member *member = party->members; member < party->members + started; member++) {
        if (!member->closed)
            ls_client_close(member->client);
        member->due_ns = 0;
    }
}

// Sleeps, and returns whether a signal has come. Its watch is the first.
static bool sleep_until(const ls_party *party, struct pollfd *watches, uint32_t started,
                        uint64_t wake_ns) {
    if (party->count >= REST_FROM_MEMBERS)
        ls_sleep_ns(REST_NS);
    uint64_t now_ns = ls_now_ns();
    uint64_t wait_ns = ls_min_u64(wake_ns - ls_min_u64(wake_ns, now_ns), LS_NS_PER_S);
    poll(watches, started + 1, (int)((wait_ns + LS_NS_PER_MS - 1) / LS_NS_PER_MS));
    struct signalfd_siginfo signal;
    return watches[0].revents && read(watches[0].fd, &signal, sizeof signal) > 0;
}

static bool run_members(ls_party *party, struct pollfd *watches, ls_error *error) {
    uint64_t began_ns = ls_now_ns();
    uint64_t end_ns = party->flags->seconds_given
                          ? began_ns + (uint64_t)(party->flags->seconds * 1e9)
                          : UINT64_MAX;
    uint32_t started = 0;
    for (bool leaving = false;;) {
        uint64_t now_ns = ls_now_ns();
        uint64_t due = (now_ns - began_ns) / (LS_NS_PER_S / STARTS_PER_SECOND) + 1;
        for (; !leaving && started < ls_min_u64(party->count, due); started++)
            if (!start_member(party, &party->members[started], error))
                return false;
        if (!leaving && (party->stop || now_ns >= end_ns)) {
            leaving = party->stop = true;
            leave(party, started);
        }
        bool more = !leaving && started < party->count;
        uint64_t wake_ns = more ? now_ns + LS_NS_PER_MS : leaving ? UINT64_MAX : end_ns;
        for (uint32_t i = 0; i < started; i++) {
            ls_party_member *member = &party->members[i];
            if (!member->closed && (watches[i + 1].revents || member->due_ns <= now_ns) &&
                !poll_member(party, member, &watches[i + 1], error))
                return false;
            more |= !member->closed;
            wake_ns = ls_min_u64(wake_ns, member->closed ? UINT64_MAX : member->due_ns);
        }
        if (!more)
            return true;
        party->stop |= sleep_until(party, watches, started, wake_ns);
    }
}

bool ls_party_run(ls_party *party, ls_error *error) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct pollfd *watches = ls_allocate(party->count + 1, sizeof *watches);
    watches[0] = (struct pollfd){.fd = signalfd(-1, &signals, SFD_CLOEXEC), .events = POLLIN};
    if (watches[0].fd >= 0)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    bool ran = run_members(party, watches, error);
    if (watches[0].fd >= 0)
        close(watches[0].fd);
    free(watches);
    return ran;
}

void ls_party_close(ls_party *party) {
    for (uint32_t i = 0; i < party->count; i++)
        ls_client_destroy(party->members[i].client);
    if (party->pool)
        ls_pool_destroy(party->pool);
    for (uint32_t i = 0; i < party->module_count; i++)
        ls_module_close(party->modules[i]);
    free(party->members);
    free(party->modules);
    free(party->games);
}
