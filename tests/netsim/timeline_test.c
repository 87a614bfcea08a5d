// A replay, steered by its viewers over a bad link.
#include "netsim/expect.h"
#include "replay/replayer.h"

enum { LAST_TICK = 300 };

typedef struct cinema {
    netsim *match, *sim;
    ls_recording_reader *reader;
    ls_replayer *replayer;
    uint64_t broken_tick, unverified_tick;
    uint32_t moves;
    client *viewer;
} cinema;

static ls_world *go_towards(void *self, ls_replay_move *move, ls_error *error) {
    cinema *show = self;
    ls_world *world = ls_replayer_go_towards(show->replayer, move, error);
    uint64_t tick = ls_world_tick(world);
    show->moves += tick == move->tick;
    move->verified &= tick != show->unverified_tick;
    if (!tick || tick != show->broken_tick)
        return world;
    ls_error_set(error, LS_ERROR_INVALID, "the recording is damaged");
    return NULL;
}

static void open_cinema(cinema *show) {
    *show = (cinema){.match = netsim_create(9, NULL), .unverified_tick = UINT64_MAX};
    show->match->options.last_tick = LAST_TICK;
    netsim_start(show->match);
    netsim_add(show->match, PLAYER);
    netsim_add(show->match, PLAYER);
    netsim_run(show->match, 9000);
    show->match->calm = true;
    netsim_run(show->match, 2000);
    assert_string_equal(netsim_finish(show->match), "");
    ls_recording_source source =
        ls_recording_source_of(ls_memory_recording_bytes(show->match->recording));
    show->reader = ls_recording_open(&source, NULL);
    show->replayer = ls_replayer_create(show->reader, &ls_game_patrol, NULL, NULL);
    show->sim = netsim_create(9, NULL);
    netsim_start_replay(show->sim,
                        &(ls_replay_source){show, 0, LAST_TICK, .go_towards = go_towards});
    netsim_run(show->sim, 1000);
    show->viewer = netsim_add(
        show->sim,
        (client_plan){.link = {.round_trip_ms = 40, .jitter_ms = 40, .loss_percent = 5}});
    show->viewer->ignores_echoes = true;
    netsim_run(show->sim, 1000);
}

static void close_cinema(cinema *show) {
    netsim_destroy(show->sim);
    ls_replayer_destroy(show->replayer);
    ls_recording_close(show->reader);
    netsim_destroy(show->match);
}

static void steer(cinema *show, ls_replay_action action, int64_t value) {
    assert_true(ls_session_steer(show->viewer->session, action, value));
    netsim_run(show->sim, 1000);
}

static void assert_shows(const cinema *show, uint64_t tick) {
    ls_world *world = ls_replayer_world(show->replayer);
    assert_int_equal(show->viewer->timeline.tick, tick);
    assert_int_equal(show->viewer->timeline.hash, ls_replayer_recorded_hash(show->replayer));
    assert_true(netsim_mirror_is(show->viewer, world, show->viewer->view));
    assert_true(ls_session_render_tick(show->viewer->session) == (double)tick);
}

TEST(a_replay_plays_pauses_steps_and_seeks_both_ways) {
    cinema show;
    open_cinema(&show);
    const ls_timeline *timeline = &show.viewer->timeline;
    assert_int_equal(show.viewer->status->player, LS_NO_SEAT);
    assert_true(timeline->playing && timeline->verified && timeline->last_tick == LAST_TICK);
    assert_in_range(timeline->tick, 10, 30);
    steer(&show, LS_REPLAY_PAUSE, 0);
    steer(&show, LS_REPLAY_SEEK, 250);
    assert_shows(&show, 250);
    steer(&show, LS_REPLAY_SEEK, 70);
    assert_shows(&show, 70);
    steer(&show, LS_REPLAY_STEP, -1);
    assert_shows(&show, 69);
    assert_true(ls_session_choose_view(show.viewer->session, 1));
    netsim_run(show.sim, 1000);
    assert_int_equal(show.viewer->view, 1);
    assert_shows(&show, 69);
    steer(&show, LS_REPLAY_SEEK, -5);
    assert_shows(&show, 0);

    steer(&show, LS_REPLAY_SPEED, 400);
    steer(&show, LS_REPLAY_PLAY, 0);
    uint64_t tick = room_status(show.sim).tick;
    netsim_run(show.sim, 1000);
    assert_in_range(room_status(show.sim).tick - tick, 116, 124);
    netsim_run(show.sim, 2000);
    assert_shows(&show, LAST_TICK);
    assert_int_equal(show.viewer->status->phase, LS_PHASE_PAUSED);
    assert_int_equal(timeline->hash, room_status(show.match).hash);
    assert_string_equal(show.sim->failure, "");
    close_cinema(&show);
}

TEST(scrubbing_is_coalesced_and_damage_is_told) {
    cinema show;
    open_cinema(&show);
    steer(&show, LS_REPLAY_PAUSE, 0);
    show.moves = 0;
    show.unverified_tick = 199;
    for (int tick = 0; tick < 200; tick++)
        ls_session_steer(show.viewer->session, LS_REPLAY_SEEK, tick);
    netsim_run(show.sim, 1000);
    assert_shows(&show, 199);
    assert_false(show.viewer->timeline.verified);
    assert_in_range(show.moves, 1, 10);

    show.broken_tick = 205;
    steer(&show, LS_REPLAY_SPEED, 1600);
    steer(&show, LS_REPLAY_PLAY, 0);
    assert_string_equal(show.viewer->warning, "replay");
    assert_contains(show.sim->failure, "the recording is damaged");
    assert_false(show.viewer->timeline.playing);
    assert_shows(&show, 204);
    steer(&show, LS_REPLAY_SEEK, 20);
    assert_shows(&show, 20);
    assert_true(show.viewer->timeline.verified);
    close_cinema(&show);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_plays_pauses_steps_and_seeks_both_ways),
        cmocka_unit_test(scrubbing_is_coalesced_and_damage_is_told),
    };
    return RUN_TESTS(tests);
}
