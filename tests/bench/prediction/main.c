// How well clients predict, and what it costs. The real room and clients play in the network
// simulator, in simulated time, so only the rows of rollbacks and reading depend on the machine.
#include "bench/support/bench.h"
#include "match.h"
#include "netsim/hitscan.h"
#include "sim/prediction.h"

#include <math.h>

enum { SEEDS = 3, SECONDS = 60, WARM_SECONDS = 3, TICK_RATE_HZ = 30, PRESSES = 100, SHOTS = 500 };

static const link_model LINK = {.round_trip_ms = 150, .loss_percent = 5};
static const char *const KIND_NAMES[] = {"plain", "thin", "simulating"};

// One figure over several seeds.
typedef struct figure {
    double sum, least, most;
    uint32_t count;
} figure;

static void add(figure *to, double value) {
    to->least = to->count ? fmin(to->least, value) : value;
    to->most = to->count ? fmax(to->most, value) : value;
    to->sum += value;
    to->count++;
}

static figure single(double value) { return (figure){value, value, value, 1}; }
static double mean(figure of) { return of.sum / of.count; }

typedef enum bound { NO_TARGET, AT_MOST, AT_LEAST } bound;

static void report(const char *what, const char *who, figure value, bound way, double target) {
    char range[32] = "";
    if (value.count > 1)
        (void)snprintf(range, sizeof range, "%.3g to %.3g", value.least, value.most);
    printf("%-50s %-11s %8.3f %-16s", what, who, mean(value), range);
    if (way != NO_TARGET)
        printf(" %s %-5g %s", way == AT_MOST ? "<=" : ">=", target,
               (way == AT_MOST ? mean(value) <= target : mean(value) >= target) ? "met" : "MISSED");
    printf("\n");
    (void)fflush(stdout);
}

// The longest wait, in ticks, from a press until the ship is drawn somewhere else.
static double slowest_response(client_kind kind, uint32_t round_trip_ms) {
    match *game = match_create("arena", "{\"drones\":0,\"drones_per_player\":0,\"pickups\":0}", 1);
    link_model link = LINK;
    link.round_trip_ms = round_trip_ms;
    player *who = match_add(game, kind, link);
    uint32_t slowest_ms = 0;
    for (uint32_t press = 0; press < PRESSES; press++) {
        player_give(who, "Pad", "{}");
        netsim_run(game->sim, WARM_SECONDS * 1000 + press);
        point rest = player_draws_self(who);
        player_give(who, "Pad", press % 2 ? "{\"move_x\":1}" : "{\"move_x\":-1}");
        uint32_t waited_ms = 0;
        for (; fabs(player_draws_self(who).x - rest.x) < 1e-3; waited_ms++)
            netsim_run(game->sim, 1);
        slowest_ms = ls_max_u32(slowest_ms, waited_ms);
    }
    match_destroy(game);
    return slowest_ms * TICK_RATE_HZ / 1000.0;
}

static void measure_response(void) {
    static const uint32_t round_trips_ms[] = {0, 50, 150, 300};
    for (client_kind kind = THIN; kind <= SIMULATING; kind++)
        for (size_t i = 0; i < LS_COUNT_OF(round_trips_ms); i++) {
            char what[64];
            (void)snprintf(what, sizeof what, "key to movement at %u ms, slowest, in ticks",
                           round_trips_ms[i]);
            report(what, KIND_NAMES[kind], single(slowest_response(kind, round_trips_ms[i])),
                   AT_MOST, 2);
        }
}

// The players from seat `plain_from` on do not predict.
static match *play(const char *name, client_kind kind, uint32_t plain_from, uint64_t seed) {
    bool is_arena = !strcmp(name, "arena");
    match *game = match_create(name, is_arena ? NULL : "{\"goals\":0}", seed);
    for (uint32_t seat = 0; seat < (is_arena ? 8 : 6); seat++)
        match_add(game, seat < plain_from ? kind : PLAIN, LINK);
    game->script = is_arena ? fly_at_random : chase_the_ball;
    match_warm(game, WARM_SECONDS);
    match_play(game, SECONDS * 1000);
    return game;
}

#define FOR_EACH_PLAYER(who, game)                                                                 \
    for (const player *(who) = (game)->players; (who) < (game)->players + (game)->player_count;    \
         (who)++)

static void measure_arena(void) {
    static const char *const cause_names[CAUSES] = {
        "  wrong by a respawn's secret place", "  wrong by a death that was not foreseen",
        "  wrong by a death foreseen in another tick", "  wrong by a death that did not happen",
        "  wrong otherwise, as by a late input"};
    for (client_kind kind = THIN; kind <= SIMULATING; kind++) {
        figure exact = {0}, wrong[CAUSES] = {{0}};
        uint32_t bullets = 0, doubles = 0, revived = 0;
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            match *game = play("arena", kind, MAX_PLAYERS, seed);
            uint64_t ticks = 0, exact_ticks = 0, wrong_ticks[CAUSES] = {0};
            FOR_EACH_PLAYER(who, game) {
                ticks += who->ticks;
                exact_ticks += who->exact_ticks;
                for (cause why = 0; why < CAUSES; why++)
                    wrong_ticks[why] += who->wrong_ticks[why];
                bullets += who->bullets.count;
                doubles +=
                    count_doubles(&who->bullets, 2); // The fastest gun fires every third tick.
                revived += who->revived_bullets;
            }
            add(&exact, 100.0 * (double)exact_ticks / (double)ticks);
            for (cause why = 0; why < CAUSES; why++)
                add(&wrong[why], 100.0 * (double)wrong_ticks[why] / (double)ticks);
            match_destroy(game);
        }
        report("arena: own ship exact, % of ticks", KIND_NAMES[kind], exact, AT_LEAST, 98);
        for (cause why = 0; why < CAUSES; why++)
            report(cause_names[why], KIND_NAMES[kind], wrong[why], NO_TARGET, 0);
        report("arena: own bullets", KIND_NAMES[kind], single(bullets), NO_TARGET, 0);
        report("  drawn twice", KIND_NAMES[kind], single(doubles), AT_MOST, 0);
        report("  back after a hit that did not happen", KIND_NAMES[kind], single(revived),
               NO_TARGET, 0);
    }
}

static void measure_skirmish(void) {
    figure own[3] = {{0}}, ball[3] = {{0}}, unpredicted = {0};
    for (client_kind kind = THIN; kind <= SIMULATING; kind++) {
        uint32_t shots = 0, doubles = 0;
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            match *game = play("skirmish", kind, MAX_PLAYERS, seed);
            double ticks = 0, own_sum = 0, ball_sum = 0, unpredicted_sum = 0;
            FOR_EACH_PLAYER(who, game) {
                ticks += (double)who->ticks;
                own_sum += who->own_error;
                ball_sum += who->ball_error;
                unpredicted_sum += who->unpredicted_ball_error;
                shots += who->shots.count;
                doubles += count_doubles(&who->shots, 2);
            }
            add(&own[kind], own_sum / ticks);
            add(&ball[kind], ball_sum / ticks);
            if (kind == THIN)
                add(&unpredicted, unpredicted_sum / ticks);
            match_destroy(game);
        }
        report("skirmish: own hero's mean error, in tiles", KIND_NAMES[kind], own[kind], NO_TARGET,
               0);
        report("skirmish: the ball's mean error", KIND_NAMES[kind], ball[kind], NO_TARGET, 0);
        report("skirmish: notices of shots", KIND_NAMES[kind], single(shots), NO_TARGET, 0);
        report("  played twice", KIND_NAMES[kind], single(doubles), AT_MOST, 0);
    }
    report("skirmish: the ball's mean error", "unpredicted", unpredicted, NO_TARGET, 0);
    report("skirmish: hero's error over simulating", "thin",
           single(mean(own[THIN]) / mean(own[SIMULATING])), AT_MOST, 2);
    report("skirmish: ball's error over simulating", "thin",
           single(mean(ball[THIN]) / mean(ball[SIMULATING])), AT_MOST, 2);
    report("skirmish: ball's error over unpredicted", "thin",
           single(mean(ball[THIN]) / mean(unpredicted)), AT_MOST, 0.2);
}

static figure hit_percent(hitscan_plan plan) {
    figure hits = {0};
    for (plan.seed = 1; plan.seed <= SEEDS; plan.seed++) {
        hitscan_result result = hitscan_run(plan);
        require(!*result.failure, result.failure); // The recording must verify too.
        add(&hits, 100.0 * result.hits / SHOTS);
    }
    return hits;
}

// Another player steers the target, so no client can foresee its turns.
static void measure_hitscan(void) {
    hitscan_plan plan = {.link = LINK,
                         .shots = SHOTS,
                         .predicts = true,
                         .settings = "{\"steered\":true,\"compensates\":false}"};
    report("hitscan without lag compensation, % hit", "thin", hit_percent(plan), NO_TARGET, 0);
    plan.settings = "{\"steered\":true}";
    report("hitscan at a drawn, moving target, % hit", "thin", hit_percent(plan), AT_LEAST, 98);
    plan.simulates = true;
    report("hitscan at a drawn, moving target, % hit", "simulating", hit_percent(plan), AT_LEAST,
           98);
}

// Each rollback is timed whole, and then as many plain steps of a copy of the server's world.
static struct {
    void (*advance)(ls_predictor *self, uint64_t now_ns);
    ls_world *server, *copy;
    double rollback_ns, steps_ns;
    uint64_t steps;
} timing;

static void timed_advance(ls_predictor *predictor, uint64_t now_ns) {
    ls_prediction_stats before = predictor->stats;
    uint64_t begin_ns = thread_cpu_ns();
    timing.advance(predictor, now_ns);
    if (predictor->stats.rollbacks == before.rollbacks)
        return;
    timing.rollback_ns += (double)(thread_cpu_ns() - begin_ns);
    LS_ASSERT(ls_world_predict_from(timing.copy, timing.server, NULL));
    begin_ns = thread_cpu_ns();
    for (uint64_t step = before.steps; step < predictor->stats.steps; step++, timing.steps++)
        LS_ASSERT(ls_world_step(timing.copy, NULL, NULL));
    timing.steps_ns += (double)(thread_cpu_ns() - begin_ns);
}

static void rally_at_each_tick(match *game, player *who) {
    if (who != game->players && netsim_now_ms(game->sim) / FRAME_MS % 8 == 0)
        player_give(who, "Rally", "{\"column\":32,\"row\":32}");
}

// Plays for ten seconds. `drawer`, unless it is NULL, draws every entity on each tick.
static void time_rollbacks(match *game, const player *drawer, figure *ratio, figure *step_us) {
    for (int round = 0; round < 5; round++) {
        timing.rollback_ns = timing.steps_ns = 0;
        timing.steps = 0;
        for (uint32_t ms = 0; ms < 2000; ms += 8 * FRAME_MS) {
            match_play(game, 8 * FRAME_MS);
            if (drawer)
                player_draws_all(drawer, LS_GROUP_SIZE);
        }
        add(ratio, timing.rollback_ns / timing.steps_ns);
        add(step_us, timing.steps_ns / (double)timing.steps / 1000);
    }
}

static void measure_rollback(const char *name, const char *settings, client_kind kind,
                             uint32_t seats, void (*script)(match *, player *)) {
    match *game = match_create(name, settings, 1);
    const player *timed = match_add(game, kind, LINK);
    ls_predictor *predictor = player_predictor(timed);
    while (game->player_count < seats)
        match_add(game, PLAIN, LINK);
    game->script = script;
    match_warm(game, WARM_SECONDS);
    timing.advance = predictor->advance;
    timing.server = ls_room_world(game->sim->room);
    timing.copy = ls_world_create(game->sim->game, &game->sim->world, NULL);
    predictor->advance = timed_advance;
    figure ratio = {0}, smoothed = {0}, step_us = {0};
    time_rollbacks(game, NULL, &ratio, &step_us);
    char what[96];
    (void)snprintf(what, sizeof what, "%s: rollback over as many steps of %.0f us", name,
                   mean(step_us));
    report(what, KIND_NAMES[kind], ratio, AT_MOST, 1.1);
    time_rollbacks(game, timed, &smoothed, &step_us);
    report("  with every position smoothed", KIND_NAMES[kind], smoothed, NO_TARGET, 0);
    ls_world_destroy(timing.copy);
    match_destroy(game);
}

static void measure_rollbacks(void) {
    for (client_kind kind = THIN; kind <= SIMULATING; kind++) {
        measure_rollback("arena", NULL, kind, 8, fly_at_random);
        measure_rollback("skirmish", NULL, kind, 6, chase_the_ball);
    }
    measure_rollback("armies", "{\"units\":2000}", SIMULATING, 2, rally_at_each_tick);
    measure_rollback("armies", "{\"units\":20000}", SIMULATING, 2, rally_at_each_tick);
}

// The orders are the other player's, since a client's own cause no rollback.
static void measure_armies(void) {
    match *game = match_create("armies", "{\"units\":20000}", 1);
    const ls_predictor *predictor = player_predictor(match_add(game, SIMULATING, LINK));
    player *other = match_add(game, PLAIN, LINK);
    match_warm(game, WARM_SECONDS);
    ls_prediction_stats before = predictor->stats;
    for (int second = 0; second < 20; second++) {
        player_give(other, "Rally", "{\"column\":32,\"row\":32}");
        match_play(game, 1000);
    }
    LS_ASSERT(predictor->stats.rollbacks > before.rollbacks);
    report("armies of 20,000: steps a tick, the confirmed too", "simulating",
           single(1 + (double)(predictor->stats.steps - before.steps) /
                          (double)(predictor->stats.tick - before.tick)),
           AT_MOST, 3);
    match_destroy(game);
}

// The least time of many reads, in nanoseconds for each entity.
static double time_reads(const player *who, uint32_t group_size) {
    double least_ns = INFINITY;
    for (int read = 0; read < 20; read++) {
        uint64_t begin_ns = thread_cpu_ns();
        uint32_t count = player_draws_all(who, group_size);
        least_ns = fmin(least_ns, (double)(thread_cpu_ns() - begin_ns) / count);
    }
    return least_ns;
}

// Every position of a large world, as ls_client_interpolate_many and ls_client_interpolate read it.
static void measure_reading(void) {
    static const struct {
        const char *game, *settings;
        client_kind kind;
    } cases[] = {{"armies", "{\"units\":20000}", PLAIN},
                 {"arena", "{\"drones\":2000,\"pickups\":5000}", THIN},
                 {"armies", "{\"units\":20000}", SIMULATING}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        match *game = match_create(cases[i].game, cases[i].settings, 1);
        const player *who = match_add(game, cases[i].kind, (link_model){.round_trip_ms = 50});
        match_warm(game, WARM_SECONDS);
        figure group_ns = {0}, ratio = {0};
        for (int round = 0; round < 5; round++) {
            match_play(game, 27 * FRAME_MS);
            double together_ns = time_reads(who, LS_GROUP_SIZE);
            add(&group_ns, together_ns);
            add(&ratio, together_ns / time_reads(who, 1));
        }
        char what[64];
        (void)snprintf(what, sizeof what, "%s: ns a position, %u read in bulk", cases[i].game,
                       player_draws_all(who, LS_GROUP_SIZE));
        report(what, KIND_NAMES[cases[i].kind], group_ns, NO_TARGET, 0);
        report("  over reading them one by one", KIND_NAMES[cases[i].kind], ratio, NO_TARGET, 0);
        match_destroy(game);
    }
}

// Seats 0 and 1 predict, and seats 2 and 3, which are of the same two teams, do not.
static void measure_download(void) {
    static const char *const names[] = {"arena", "skirmish"};
    for (size_t i = 0; i < LS_COUNT_OF(names); i++) {
        figure ratio = {0};
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            match *game = play(names[i], THIN, 2, seed);
            const client *all = game->sim->clients;
            add(&ratio,
                (double)(all[0].bytes + all[1].bytes) / (double)(all[2].bytes + all[3].bytes));
            match_destroy(game);
        }
        char what[64];
        (void)snprintf(what, sizeof what, "%s: download over a plain client's", names[i]);
        report(what, "thin", ratio, AT_MOST, 1.3);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*measure)(void);
    } parts[] = {{"response", measure_response},  {"arena", measure_arena},
                 {"skirmish", measure_skirmish},  {"hitscan", measure_hitscan},
                 {"rollback", measure_rollbacks}, {"armies", measure_armies},
                 {"reading", measure_reading},    {"download", measure_download}};
    check_parts(argc, argv, "response arena skirmish hitscan rollback armies reading download");
    printf("%-50s %-11s %8s %-16s %s\n", "At 150 ms and 5% loss each way", "client", "mean",
           "range", "target");
    for (size_t i = 0; i < LS_COUNT_OF(parts); i++)
        if (wants_part(argc, argv, parts[i].name))
            parts[i].measure();
    return 0;
}
