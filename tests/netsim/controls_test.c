// What a player presses reaches the game, and what a client draws is where things really were.
#include "games/portal/portal.h"
#include "netsim/expect.h"
#include "session/interpolation.h"

#include <math.h>

enum { JUMP, TILT, SECOND_TRIGGER = 3, STICK_BYTES };

static const ls_game *portal;

static netsim *started(bool waits) {
    netsim *sim = netsim_create(7, NULL);
    sim->game = portal;
    sim->options.allow_simulating = true;
    sim->options.wait_for_inputs = waits;
    netsim_start(sim);
    return sim;
}

typedef struct edges {
    uint32_t byte, count;
    uint8_t value;
    uint64_t last_tick;
} edges;

static void count_edge(void *data, uint64_t tick, const ls_input *input) {
    edges *seen = data;
    if (input->kind != LS_INPUT_HELD || input->value.data[seen->byte] == seen->value)
        return;
    seen->value = input->value.data[seen->byte];
    seen->count++;
    seen->last_tick = tick;
}

static edges recorded_edges(netsim *sim, uint32_t byte) {
    edges seen = {.byte = byte};
    netsim_visit_inputs(sim, count_edge, &seen);
    return seen;
}

// Holds a button up or down for a while, and meanwhile keeps moving the stick.
static void hold(client *who, uint32_t button, bool down, uint32_t duration_ms) {
    uint8_t stick[STICK_BYTES] = {0};
    stick[button] = down;
    for (uint32_t passed = 0;; passed += 4) {
        stick[TILT] = (uint8_t)netsim_now_ms(who->sim);
        assert_true(ls_session_hold(who->session, stick, NULL));
        if (passed >= duration_ms)
            return;
        netsim_run(who->sim, 4);
    }
}

TEST(every_press_and_release_gets_a_tick) {
    const uint32_t patterns[][2] = {{16, 16}, {0, 0}, {4, 200}, {200, 4}};
    for (uint32_t i = 0; i < 4 * LS_COUNT_OF(patterns); i++) {
        netsim *sim = started(i & 1);
        client *player =
            netsim_add(sim, (client_plan){.link = {.round_trip_ms = 120, .loss_percent = 5},
                                          .simulate = i & 2});
        uint32_t button = i % 3 ? JUMP : SECOND_TRIGGER;
        netsim_run(sim, 3000);
        for (int press = 0; press < 20; press++) {
            hold(player, button, true, patterns[i / 4][0]);
            hold(player, button, false, patterns[i / 4][1]);
        }
        netsim_run(sim, 3000);
        assert_int_equal(recorded_edges(sim, button).count, 40);
        assert_finishes(sim);
    }
}

TEST(presses_outlast_an_outage_that_loses_every_report_of_them) {
    netsim *sim = started(false);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    for (int press = 0; press < 20; press++) {
        player->plan.link.outages[0] = (span){netsim_now_ms(sim), netsim_now_ms(sim) + 400};
        hold(player, JUMP, false, 20);
        hold(player, JUMP, true, 80);
        hold(player, JUMP, false, 600);
    }
    assert_int_equal(recorded_edges(sim, JUMP).count, 40);
    assert_finishes(sim);
}

TEST(a_quick_tap_is_predicted_on_the_ticks_that_the_server_gives_it) {
    netsim *sim = started(false);
    client *player = netsim_add(sim, (client_plan){.link = {.round_trip_ms = 100}});
    netsim_run(sim, 2000);
    hold(player, JUMP, true, 0);
    hold(player, JUMP, false, 0);
    netsim_run(sim, 12);
    uint64_t release = 0;
    for (uint32_t i = 0; i < ls_session_pending_ticks(player->session); i++)
        if (ls_session_pending_held(player->session, i)[JUMP])
            release = player->status->tick + i + 2;
    netsim_run(sim, 500);
    edges tap = recorded_edges(sim, JUMP);
    assert_int_equal(tap.count, 2);
    assert_int_equal(tap.last_tick, release);
    assert_finishes(sim);
}

TEST(the_backlog_of_presses_is_bounded_and_a_pause_adds_none) {
    netsim *sim = started(false);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    for (int i = 0; i < 1000; i++)
        hold(player, JUMP, i % 2 == 0, 4);
    uint64_t stopped = room_status(sim).tick;
    netsim_run(sim, 5000);
    edges mashed = recorded_edges(sim, JUMP);
    assert_int_equal(mashed.value, 0);
    assert_in_range(mashed.last_tick - stopped, 60, 64 + 8 + 2);

    netsim_pause(sim, true);
    netsim_run(sim, 200);
    for (int i = 0; i < 20; i++)
        hold(player, JUMP, i % 2 == 0, 40);
    netsim_pause(sim, false);
    netsim_run(sim, 2000);
    assert_int_equal(recorded_edges(sim, JUMP).count, mashed.count);
    assert_finishes(sim);
}

TEST(after_a_resume_from_an_earlier_tick_an_input_is_on_time) {
    netsim *sim = started(false);
    client *player = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    ls_buffer earlier = {0};
    ls_world_save(ls_room_world(sim->room), &earlier);
    hold(player, SECOND_TRIGGER, true, 0); // So it is sent again, before the first update comes.
    netsim_run(sim, 30000);
    netsim_kill_server(sim);
    ls_buffer_swap(&sim->saved, &earlier);
    ls_memory_recording_destroy(sim->recording); // It cannot go back, so another begins.
    sim->recording = NULL;
    netsim_resume_server(sim);
    player->may_miss_echoes = true;
    netsim_run(sim, 8000);
    assert_int_equal(player->status->state, LS_SESSION_IN_ROOM);
    uint64_t tick = room_status(sim).tick;
    assert_true(tick < 400);
    hold(player, JUMP, true, 0);
    while (!LS_WORLD_SINGLETON(ls_room_world(sim->room), Presses)->down)
        netsim_run(sim, 1);
    assert_in_range(room_status(sim).tick - tick, 1, 2);
    ls_buffer_free(&earlier);
    netsim_destroy(sim); // The drawn tick has gone back with the match, which the checks forbid.
}

static void interpolate(const client *who, ls_interpolator *interpolator, ls_entity entity,
                        const char *type, double tick, double *two) {
    const ls_blending what = {ls_schema_find(ls_session_schema(who->session), type),
                              (const uint32_t[]){0, 1}, 2, two};
    assert_true(
        ls_interpolate(interpolator, ls_session_mirror(who->session), &entity, 1, tick, &what));
}

TEST(angles_turn_the_short_way_and_jumps_have_no_frame_between) {
    netsim *sim = started(false);
    client *viewer = netsim_add(sim, IDLER);
    netsim_run(sim, 1000);
    const ls_schema *schema = ls_session_schema(viewer->session);
    ls_interpolator *interpolator = ls_interpolator_create(schema);
    uint32_t checked = 0;
    for (int frame = 0; frame < 500; frame++, netsim_run(sim, 7)) {
        const ls_mirror *mirror = ls_session_mirror(viewer->session);
        double tick = ls_session_render_tick(viewer->session), got[2];
        double side = fmod(floor(tick / PORTAL_PERIOD), 2);
        const double places[] = {1000 * side, side, 10 * tick, 10 * tick, tick};
        for (ls_entity entity = ls_mirror_next(mirror, LS_NO_ENTITY); entity;
             entity = ls_mirror_next(mirror, entity), checked++) {
            uint8_t body[sizeof(Body)];
            assert_true(ls_mirror_read(mirror, entity, ls_schema_find(schema, "Body"), body));
            uint8_t mover = body[offsetof(Body, mover)];
            interpolate(viewer, interpolator, entity, "Body", tick, got);
            assert_true(fabs(got[0] - places[mover]) < 1e-6);
            // A jump along x holds y back too.
            assert_true(mover > PORTAL_MARKED || got[1] == side);
            if (mover != PORTAL_SLOW)
                continue;
            interpolate(viewer, interpolator, entity, "Spin", tick, got);
            assert_true(fabs(remainder(got[0] - 10 * tick, 256)) < 1e-6);
            assert_true(fabs(remainder(got[1] + 10 * tick, 256)) < 1e-6);
            assert_true(got[0] >= 0 && got[0] < 256 && got[1] >= -128 && got[1] < 128);
        }
    }
    assert_int_equal(checked, 500 * PORTAL_MOVERS);
    ls_interpolator_destroy(interpolator);
    assert_finishes(sim);
}

int main(void) {
    ls_module *module = ls_module_open(TEST_GAMES "/portal" MODULE_SUFFIX, NULL);
    portal = ls_module_game(module);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_press_and_release_gets_a_tick),
        cmocka_unit_test(presses_outlast_an_outage_that_loses_every_report_of_them),
        cmocka_unit_test(a_quick_tap_is_predicted_on_the_ticks_that_the_server_gives_it),
        cmocka_unit_test(the_backlog_of_presses_is_bounded_and_a_pause_adds_none),
        cmocka_unit_test(after_a_resume_from_an_earlier_tick_an_input_is_on_time),
        cmocka_unit_test(angles_turn_the_short_way_and_jumps_have_no_frame_between),
    };
    int failed = RUN_TESTS(tests);
    ls_module_close(module);
    return failed;
}
