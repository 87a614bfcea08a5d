// A replay, steered by its viewers over a bad link.
#include "netsim/expect.h"
#include "replay/replayer.h"

enum { LAST_TICK = 300 };

typedef struct viewing {
    netsim *match, *sim;
    ls_recording_reader *reader;
    ls_replayer *replayer;
    uint64_t broken_tick, unverified_tick;
    uint32_t moves;
    client *viewer;
} viewing;

static ls_world *go_towards(void *self, ls_replay_move *move, ls_error *error) {
    viewing *at = self;
    ls_world *world = ls_replayer_go_towards(at->replayer, move, error);
    uint64_t tick = ls_world_tick(world);
    at->moves += tick == move->tick;
    move->verified &= tick != at->unverified_tick;
    if (!tick || tick != at->broken_tick)
        return world;
    ls_error_set(error, LS_ERROR_INVALID, "the recording is damaged");
    return NULL;
}

static void open_viewing(viewing *at) {
    *at = (viewing){.match = netsim_create(9, NULL), .unverified_tick = UINT64_MAX};
    at->match->options.last_tick = LAST_TICK;
    netsim_start(at->match);
    netsim_add(at->match, PLAYER);
    netsim_add(at->match, PLAYER);
    netsim_run(at->match, 9000);
    at->match->calm = true;
    netsim_run(at->match, 2000);
    assert_string_equal(netsim_finish(at->match), "");
    ls_recording_source source =
        ls_recording_source_of(ls_memory_recording_bytes(at->match->recording));
    at->reader = ls_recording_open(&source, NULL);
    at->replayer = ls_replayer_create(at->reader, &ls_game_patrol, NULL, NULL);
    at->sim = netsim_create(9, NULL);
    netsim_start_replay(at->sim, &(ls_replay_source){at, 0, LAST_TICK, .go_towards = go_towards});
    netsim_run(at->sim, 1000);
    at->viewer = netsim_add(
        at->sim, (client_plan){.link = {.round_trip_ms = 40, .jitter_ms = 40, .loss_percent = 5}});
    at->viewer->ignores_echoes = true;
    netsim_run(at->sim, 1000);
}

static void close_viewing(viewing *at) {
    netsim_destroy(at->sim);
    ls_replayer_destroy(at->replayer);
    ls_recording_close(at->reader);
    netsim_destroy(at->match);
}

static void steer(viewing *at, ls_replay_action action, int64_t value) {
    assert_true(ls_session_steer(at->viewer->session, action, value));
    netsim_run(at->sim, 1000);
}

static void assert_shows(const viewing *at, uint64_t tick) {
    ls_world *world = ls_replayer_world(at->replayer);
    assert_int_equal(at->viewer->timeline.tick, tick);
    assert_int_equal(at->viewer->timeline.hash, ls_replayer_recorded_hash(at->replayer));
    assert_true(netsim_mirror_is(at->viewer, world, at->viewer->view));
    assert_true(ls_session_render_tick(at->viewer->session) == (double)tick);
}

TEST(a_replay_plays_pauses_steps_and_seeks_both_ways) {
    viewing at;
    open_viewing(&at);
    const ls_timeline *timeline = &at.viewer->timeline;
    assert_int_equal(at.viewer->status->player, LS_NO_SEAT);
    assert_true(timeline->playing && timeline->verified && timeline->last_tick == LAST_TICK);
    assert_in_range(timeline->tick, 10, 30);
    steer(&at, LS_REPLAY_PAUSE, 0);
    steer(&at, LS_REPLAY_SEEK, 250);
    assert_shows(&at, 250);
    steer(&at, LS_REPLAY_SEEK, 70);
    assert_shows(&at, 70);
    steer(&at, LS_REPLAY_STEP, -1);
    assert_shows(&at, 69);
    assert_true(ls_session_choose_view(at.viewer->session, 1));
    netsim_run(at.sim, 1000);
    assert_int_equal(at.viewer->view, 1);
    assert_shows(&at, 69);
    steer(&at, LS_REPLAY_SEEK, -5);
    assert_shows(&at, 0);

    steer(&at, LS_REPLAY_SPEED, 400);
    steer(&at, LS_REPLAY_PLAY, 0);
    uint64_t tick = room_status(at.sim).tick;
    netsim_run(at.sim, 1000);
    assert_in_range(room_status(at.sim).tick - tick, 116, 124);
    netsim_run(at.sim, 2000);
    assert_shows(&at, LAST_TICK);
    assert_int_equal(at.viewer->status->phase, LS_PHASE_PAUSED);
    assert_int_equal(timeline->hash, room_status(at.match).hash);
    assert_string_equal(at.sim->failure, "");
    close_viewing(&at);
}

TEST(scrubbing_is_coalesced_and_damage_is_told) {
    viewing at;
    open_viewing(&at);
    steer(&at, LS_REPLAY_PAUSE, 0);
    at.moves = 0;
    at.unverified_tick = 199;
    for (int tick = 0; tick < 200; tick++)
        ls_session_steer(at.viewer->session, LS_REPLAY_SEEK, tick);
    netsim_run(at.sim, 1000);
    assert_shows(&at, 199);
    assert_false(at.viewer->timeline.verified);
    assert_in_range(at.moves, 1, 10);

    at.broken_tick = 205;
    steer(&at, LS_REPLAY_SPEED, 1600);
    steer(&at, LS_REPLAY_PLAY, 0);
    assert_string_equal(at.viewer->warning, "replay");
    assert_contains(at.sim->failure, "the recording is damaged");
    assert_false(at.viewer->timeline.playing);
    assert_shows(&at, 204);
    steer(&at, LS_REPLAY_SEEK, 20);
    assert_shows(&at, 20);
    assert_true(at.viewer->timeline.verified);
    close_viewing(&at);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_plays_pauses_steps_and_seeks_both_ways),
        cmocka_unit_test(scrubbing_is_coalesced_and_damage_is_told),
    };
    return RUN_TESTS(tests);
}
