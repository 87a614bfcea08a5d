// Assertions that the simulator's tests share.
#ifndef LS_TESTS_NETSIM_EXPECT_H
#define LS_TESTS_NETSIM_EXPECT_H

#include "netsim/netsim.h"
#include "support/test.h"

#define GOOD_LINK ((link_model){.round_trip_ms = 20})
#define PLAYER ((client_plan){.link = GOOD_LINK, .busy = true})
#define IDLER ((client_plan){.link = GOOD_LINK})
#define SPECTATOR ((client_plan){.link = GOOD_LINK, .spectate = true})

static inline ls_room_status room_status(const netsim *sim) {
    return ls_room_get_status(sim->room);
}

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
