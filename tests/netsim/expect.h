// Plans and assertions that the simulator's tests share.
#ifndef LS_TESTS_NETSIM_EXPECT_H
#define LS_TESTS_NETSIM_EXPECT_H

#include "netsim/netsim.h"
#include "support/test.h"

#include <stdlib.h>

#define GOOD_LINK ((link_model){.round_trip_ms = 20})
#define PLAYER ((client_plan){.link = GOOD_LINK, .busy = true})
#define IDLER ((client_plan){.link = GOOD_LINK})
#define SPECTATOR ((client_plan){.link = GOOD_LINK, .spectate = true})

static inline ls_room_status room_status(const netsim *sim) {
    return ls_room_get_status(sim->room);
}

// As `on_event`, for a game other than `patrol`.
static inline void ignore_event(void *user LS_UNUSED, const ls_session_event *event LS_UNUSED) {}

typedef struct seed_range {
    uint64_t first, count;
} seed_range;

// NETSIM_SEED=N chooses one seed, and NETSIM_SEEDS=N that many.
static inline seed_range chosen_seeds(uint64_t usual_count) {
    const char *first = getenv("NETSIM_SEED"), *count = getenv("NETSIM_SEEDS");
    seed_range seeds =
        first ? (seed_range){strtoull(first, NULL, 10), 1} : (seed_range){1, usual_count};
    if (count)
        seeds.count = strtoull(count, NULL, 10);
    return seeds;
}

// Destroys the simulation without ending its match. No check may have failed so far.
#define assert_no_failure(sim)                                                                     \
    do {                                                                                           \
        assert_string_equal((sim)->failure, "");                                                   \
        netsim_destroy(sim);                                                                       \
    } while (0)

// Ends the match, and destroys the simulation.
#define assert_finishes(sim)                                                                       \
    do {                                                                                           \
        assert_string_equal(netsim_finish(sim), "");                                               \
        netsim_destroy(sim);                                                                       \
    } while (0)

#define assert_closed(who, code, words)                                                            \
    do {                                                                                           \
        assert_int_equal((who)->status->state, LS_SESSION_CLOSED);                                 \
        assert_string_equal(ls_bye_code_name((who)->status->bye), ls_bye_code_name(code));         \
        assert_contains((who)->status->error.message, words);                                      \
        (who)->dropped_out = true;                                                                 \
    } while (0)

#endif
