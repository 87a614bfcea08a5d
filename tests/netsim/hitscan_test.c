// Lag compensation, from the moment that a client draws to the hit in the recording.
#include "netsim/hitscan.h"
#include "support/test.h"

#define LOSSY_LINK ((link_model){.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5})
// It moves five times its radius in a tick, so an error of a fifth of a tick is a miss.
#define FAST "{\"radius\": 0.1, \"speed\": 0.5}"

static hitscan_result run(hitscan_plan plan) {
    plan.shots = plan.shots ? plan.shots : 200;
    hitscan_result result = hitscan_run(plan);
    assert_string_equal(result.failure, "");
    assert_int_equal(result.fired, plan.shots);
    return result;
}

TEST(p10_a_fast_target_is_hit_exactly_where_it_is_drawn) {
    for (int form = 0; form < 8; form++) {
        hitscan_plan plan = {.seed = 1,
                             .link = {.round_trip_ms = 100},
                             .settings = FAST,
                             .shots = 100,
                             .gives_orders = form & 1,
                             .predicts = form & 2,
                             .simulates = form & 4};
        if (plan.predicts && plan.simulates)
            continue;
        assert_int_equal(run(plan).hits, 100);
        // The few hits of an error are those at which the target had just turned round.
        for (int error = -1; error <= 1; error += 2) {
            plan.drawn_error_ticks = error;
            assert_in_range(run(plan).hits, 0, 15);
        }
    }
}

TEST(p11_a_rewind_across_a_teleport_never_hits_between_the_two_places) {
    hitscan_plan plan = {.seed = 2,
                         .link = {.round_trip_ms = 150},
                         .tick_rate_hz = 10,
                         .settings = "{\"jump_ticks\": 2}"};
    assert_int_equal(run(plan).hits, 200);
    plan.aims_between = true;
    assert_int_equal(run(plan).hits, 0);
    plan.settings = "{\"jump_ticks\": 2, \"marks_jumps\": false}";
    assert_in_range(run(plan).hits, 3, 200);
}

TEST(nearly_every_shot_hits_on_a_lossy_link_and_few_do_without_compensation) {
    for (int predicts = 0; predicts < 2; predicts++) {
        hitscan_plan plan = {.seed = 3,
                             .link = LOSSY_LINK,
                             .shots = 1000,
                             .predicts = predicts,
                             .settings = "{\"steered\": true}"};
        uint32_t with = run(plan).hits;
        plan.settings = "{\"steered\": true, \"compensates\": false}";
        uint32_t without = run(plan).hits;
        print_message("%u of 1000 hit, and %u without compensation\n", with, without);
        assert_true(with >= 980 && without < 300);
    }
}

TEST(a_late_shot_rewinds_further) {
    for (int orders = 0; orders < 2; orders++) {
        // A simulating client draws only true places, however many updates it loses.
        hitscan_result result =
            run((hitscan_plan){.seed = 4,
                               .link = {.round_trip_ms = 20, .loss_percent = 25},
                               .shots = 1000,
                               .settings = FAST,
                               .simulates = true,
                               .gives_orders = orders});
        assert_true(result.late_inputs >= 3);
        assert_int_equal(result.hits, 1000);
    }
}

TEST(no_rewind_passes_the_games_bound) {
    hitscan_result result =
        run((hitscan_plan){.seed = 5, .link = {.round_trip_ms = 700, .loss_percent = 5}});
    assert_true(result.most_rewind_ticks == 15 && result.late_inputs > 0 && result.hits < 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p10_a_fast_target_is_hit_exactly_where_it_is_drawn),
        cmocka_unit_test(p11_a_rewind_across_a_teleport_never_hits_between_the_two_places),
        cmocka_unit_test(nearly_every_shot_hits_on_a_lossy_link_and_few_do_without_compensation),
        cmocka_unit_test(a_late_shot_rewinds_further),
        cmocka_unit_test(no_rewind_passes_the_games_bound),
    };
    return RUN_TESTS(tests);
}
