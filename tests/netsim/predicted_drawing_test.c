// What is drawn of a predicted entity: steady motion, smoothed corrections, and sharp jumps.
#include "netsim/duel_player.h"
#include "netsim/expect.h"

#include <math.h>

typedef struct strides {
    double least, most;
} strides;

// Of the drawn x, from frame to frame.
static strides draw_for(duel_player *player, ls_entity entity, uint32_t duration_ms) {
    strides seen = {INFINITY, -INFINITY};
    double x = duel_drawn_x(player, entity);
    for (uint32_t ms = 0; ms < duration_ms; ms += DUEL_FRAME_MS) {
        netsim *sim = player->who->sim;
        netsim_run(sim, DUEL_FRAME_MS);
        ls_session_update(player->who->session, sim->net.now_ns);
        double next = duel_drawn_x(player, entity);
        seen = (strides){fmin(seen.least, next - x), fmax(seen.most, next - x)};
        x = next;
    }
    return seen;
}

// A unit a tick is 0.15 a frame.
#define assert_steady(seen, slack)                                                                 \
    do {                                                                                           \
        strides got = (seen);                                                                      \
        if (got.least < 0.15 * (1 - (slack)) || got.most > 0.15 * (1 + (slack)))                   \
            fail_msg("the strides were %f to %f", got.least, got.most);                            \
    } while (0)

TEST(steady_motion_is_drawn_steadily) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(1);
        duel_player *player = duel_add(sim, kind, 150), *other = duel_add(sim, PLAIN, 20);
        duel_hold(player, (Stick){.move = 8});
        duel_hold(other, (Stick){.move = 8, .tap = true}); // A rollback on every tick.
        netsim_run(sim, 4000);
        draw_for(player, player->pilot, 10);
        assert_steady(draw_for(player, player->pilot, 2000), 0.1);
        ls_entity rival = duel_pilot_of(player, 1);
        assert_steady(draw_for(player, rival, 2000), 0.15);
        ls_predictor *predictor = duel_predictor(player);
        assert_true(predictor->is_predicted(predictor, player->pilot));
        assert_int_equal(predictor->is_predicted(predictor, rival), kind == SIMULATING);
        assert_duel_finishes(sim);
    }
}

// A rollback keeps the tick before the present only for some types, of which Bolt is not yet one.
TEST(a_component_that_is_drawn_for_the_first_time_is_never_blended_with_an_unset_value) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(5);
        duel_player *player = duel_add(sim, kind, 150), *other = duel_add(sim, PLAIN, 20);
        duel_hold(player, (Stick){.burst = true});
        duel_hold(other, (Stick){.tap = true}); // A rollback on every tick.
        netsim_run(sim, 3000);
        ls_predictor *predictor = duel_predictor(player);
        const ls_schema *schema = ls_session_schema(player->who->session);
        for (uint32_t ms = 0; ms < 300; ms++) {
            netsim_run(sim, 1);
            ls_session_update(player->who->session, sim->net.now_ns);
            Bolt bolt;
            double until, behind = (double)predictor->stats.tick - predictor->stats.drawn_tick;
            Pilot pilot;
            double shots;
            assert_true(duel_read(player, player->pilot, LS_TYPE(Pilot), &pilot) &&
                        duel_read(player, player->own_bolt, LS_TYPE(Bolt), &bolt));
            assert_true(predictor->interpolate(
                predictor, &player->pilot, 1,
                &(ls_blending){ls_schema_find(schema, "Pilot"), (uint32_t[]){2}, 1, &shots}));
            assert_true(ms < 40 || fabs(shots - (pilot.shots - behind)) < 1e-6);
            for (uint32_t i = 0; i < player->seen_count; i++)
                if (duel_read(player, player->seen[i], LS_TYPE(Bolt), &bolt)) {
                    assert_true(
                        predictor->interpolate(predictor, &player->seen[i], 1,
                                               &(ls_blending){ls_schema_find(schema, "Bolt"),
                                                              (uint32_t[]){2}, 1, &until}));
                    assert_true(until == (double)bolt.until);
                }
        }
        assert_duel_finishes(sim);
    }
}

TEST(a_simulating_spectator_gets_interpolation_and_callbacks) {
    netsim *sim = duel_start(2);
    duel_player *other = duel_add(sim, PLAIN, 20);
    duel_player *watcher = duel_add_planned(
        sim, SIMULATING, (client_plan){.link.round_trip_ms = 100, .spectate = true});
    duel_hold(other, (Stick){.move = 8});
    netsim_run(sim, 3000);
    duel_order(other, LS_VALUE(Fire, 2));
    ls_entity pilot = duel_pilot_of(watcher, 0);
    draw_for(watcher, pilot, 10);
    assert_steady(draw_for(watcher, pilot, 2000), 0.25);
    assert_int_equal(watcher->bolts_destroyed, 2);
    assert_int_equal(watcher->bangs[0], 1);
    assert_int_equal(duel_predictor(watcher)->stats.steps, 0);
    assert_duel_finishes(sim);
}

static double largest_stride_after(client_kind kind, Shove shove) {
    netsim *sim = duel_start(3);
    duel_player *player = duel_add(sim, kind, 150), *other = duel_add(sim, PLAIN, 20);
    netsim_run(sim, 3000);
    duel_order(other, LS_VALUE_AT(Shove, &shove));
    strides seen = draw_for(player, player->pilot, 200);
    Spot spot;
    assert_true(duel_read(player, player->pilot, LS_TYPE(Spot), &spot));
    assert_int_equal(spot.at.x, shove.by * LS_FIXED_ONE); // The world itself is never smoothed.
    assert_true(seen.least >= 0);
    draw_for(player, player->pilot, 1000);
    assert_true(duel_drawn_x(player, player->pilot) == shove.by);
    assert_duel_finishes(sim);
    return seen.most;
}

TEST(a_correction_is_smoothed_and_a_marked_jump_is_not) {
    FOR_BOTH_SOURCES(kind) {
        assert_true(largest_stride_after(kind, (Shove){.victim = 0, .by = 10}) < 0.6);
        assert_true(largest_stride_after(kind, (Shove){.victim = 0, .by = 10, .warp = true}) == 10);
    }
}

TEST(a_correction_fades_to_a_tenth_in_the_smoothing_time) {
    for (uint32_t chosen_ms = 0; chosen_ms <= 500; chosen_ms += 500) {
        netsim *sim = duel_start(3);
        duel_player *player = duel_add_planned(
            sim, THIN,
            (client_plan){.link.round_trip_ms = 150, .prediction.smoothing_ms = chosen_ms});
        duel_player *other = duel_add(sim, PLAIN, 20);
        netsim_run(sim, 3000);
        duel_order(other, LS_VALUE(Shove, .victim = 0, .by = 10));
        draw_for(player, player->pilot, 200);
        double left = 10 - duel_drawn_x(player, player->pilot);
        draw_for(player, player->pilot, chosen_ms ? chosen_ms : 200);
        assert_true(left > 1 && fabs(10 - duel_drawn_x(player, player->pilot) - left / 10) < 1e-6);
        assert_duel_finishes(sim);
    }
}

TEST(a_correction_of_speed_leaves_no_step_in_what_is_drawn) {
    netsim *sim = duel_start(4);
    duel_player *player = duel_add(sim, SIMULATING, 150), *other = duel_add(sim, PLAIN, 20);
    netsim_run(sim, 3000);
    duel_hold(other, (Stick){.move = 8});
    // The rollback moves it about seven units.
    strides seen = draw_for(player, duel_pilot_of(player, 1), 1000);
    assert_true(seen.least >= 0 && seen.most > 0.3 && seen.most < 0.65);
    assert_duel_finishes(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_motion_is_drawn_steadily),
        cmocka_unit_test(
            a_component_that_is_drawn_for_the_first_time_is_never_blended_with_an_unset_value),
        cmocka_unit_test(a_simulating_spectator_gets_interpolation_and_callbacks),
        cmocka_unit_test(a_correction_is_smoothed_and_a_marked_jump_is_not),
        cmocka_unit_test(a_correction_fades_to_a_tenth_in_the_smoothing_time),
        cmocka_unit_test(a_correction_of_speed_leaves_no_step_in_what_is_drawn),
    };
    return RUN_TESTS(tests);
}
