// Lag compensation, from the moment that a client draws to the hit in the recording.
#include "netsim/expect.h"
#include "netsim/gallery.h"
#include "netsim/hitscan.h"
#include "schema/values.h"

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

TEST(a_fast_target_is_hit_exactly_where_it_is_drawn) {
    for (int form = 0; form < 8; form++) {
        hitscan_plan plan = {.seed = 1,
                             .link = {.round_trip_ms = 100},
                             .settings = FAST,
                             .shots = 100,
                             .gives_orders = form & 1,
                             .predicts = form & 2,
                             .simulates = form & 4};
        assert_int_equal(run(plan).hits, 100);
        // The few hits of an error are those at which the target had just turned round.
        for (int error = -1; error <= 1; error += 2) {
            plan.drawn_error_ticks = error;
            assert_in_range(run(plan).hits, 0, 15);
        }
    }
}

TEST(a_rewind_across_a_teleport_never_hits_between_the_two_places) {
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
        hitscan_result result = run(plan);
        uint32_t with = result.hits;
        plan.settings = "{\"steered\": true, \"compensates\": false}";
        uint32_t without = run(plan).hits;
        print_message("%u of 1000 hit with rewinds of up to %.1f ticks, and %u without\n", with,
                      result.most_rewind_ticks, without);
        assert_true(with >= 980 && without < 300);
    }
}

TEST(a_simulating_client_that_predicts_draws_a_target_where_it_really_was) {
    hitscan_plan plan = {
        .seed = 3, .link = LOSSY_LINK, .shots = 1000, .predicts = true, .simulates = true};
    assert_in_range(run(plan).hits, 995, 1000);
    // It would guess about half of another player's turns wrongly.
    plan.settings = "{\"steered\": true}";
    assert_in_range(run(plan).hits, 995, 1000);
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

typedef struct held_rewinds {
    uint32_t count;
    ls_fixed last;
} held_rewinds;

static void note_held(void *data, uint64_t tick LS_UNUSED, const ls_input *input) {
    held_rewinds *seen = data;
    if (input->kind != LS_INPUT_HELD)
        return;
    seen->count++;
    memcpy(&seen->last, input->value.data + input->value.size - sizeof seen->last,
           sizeof seen->last);
}

TEST(a_value_that_stays_held_is_sent_again_only_when_the_lag_changes) {
    netsim *sim = netsim_create(6, NULL);
    sim->game = &ls_game_gallery;
    netsim_start(sim);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 3000);
    // Whatever the caller puts in the rewind is replaced, and is no change.
    for (ls_fixed frame = 0; frame < 200; frame++) {
        uint8_t packed[LS_MAX_HELD_BYTES];
        ls_value_pack(sim->schema->input, &(Trigger){.fire = true, .rewind = frame}, packed);
        assert_true(ls_session_hold(player->session, packed, NULL));
        netsim_run(sim, 16);
    }
    held_rewinds before = {0}, after = {0};
    netsim_visit_inputs(sim, note_held, &before);
    assert_int_equal(before.count, 1);
    assert_in_range(before.last, LS_FIXED(1.5), LS_FIXED(4));
    player->plan.link.round_trip_ms = 250;
    netsim_run(sim, 6000);
    netsim_visit_inputs(sim, note_held, &after);
    assert_in_range(after.count, 2, 10);
    assert_in_range(after.last, LS_FIXED(8), LS_FIXED(12));
    assert_finishes(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fast_target_is_hit_exactly_where_it_is_drawn),
        cmocka_unit_test(a_rewind_across_a_teleport_never_hits_between_the_two_places),
        cmocka_unit_test(nearly_every_shot_hits_on_a_lossy_link_and_few_do_without_compensation),
        cmocka_unit_test(a_simulating_client_that_predicts_draws_a_target_where_it_really_was),
        cmocka_unit_test(a_late_shot_rewinds_further),
        cmocka_unit_test(a_value_that_stays_held_is_sent_again_only_when_the_lag_changes),
        cmocka_unit_test(no_rewind_passes_the_games_bound),
    };
    return RUN_TESTS(tests);
}
