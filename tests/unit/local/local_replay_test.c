// Recording a local match, and playing a recording through the same calls.
#include "base/buffer.h"
#include "support/offset_allocator.h"
#include "support/scratch.h"
#include "unit/local/rig.h"

enum { TICKS = 2000 }; // Past two keyframes.

static offset_heap heap;
static uint64_t hashes[TICKS + 1];

// Seat 0 walks right from the start, so its `x` is the tick.
static void play(ls_local_options options, ls_buffer *taken) {
    options.bots = 2;
    options.last_tick = TICKS;
    ls_local *local = create(options);
    ls_client *client = join(local, NULL);
    walk(client, 1);
    for (int tick = 0; tick <= TICKS; tick++) {
        hashes[tick] = ls_local_get_status(local).hash;
        if (tick == 50)
            assert_true(ls_local_set(local, "sight", "6", NULL));
        step(local, 1);
        if (tick % 7 == 0 || tick == TICKS)
            ls_local_take_recording(local, taken);
    }
    assert_true(ls_local_end(local, NULL));
    ls_client_destroy(client);
    ls_local_destroy(local);
}

static ls_buffer recorded(void) {
    ls_local_options options = stepped(1);
    options.record_in_memory = true;
    ls_buffer bytes = {0};
    play(options, &bytes);
    return bytes;
}

static ls_local_options replay_of(const void *bytes, size_t size) {
    ls_local_options options = stepped(1);
    options.replay_bytes = bytes;
    options.replay_size = size;
    return options;
}

static void assert_shows(ls_local *local, ls_client *client, uint64_t tick) {
    ls_local_status status = ls_local_get_status(local);
    assert_int_equal(ls_client_get_status(client).tick, tick);
    assert_true(status.hash == hashes[tick] && !status.diverged);
    assert_int_equal(scout_seen_by(client, 0).x, tick ? (int)tick : UNSEEN);
}

static void watch(ls_local_options options) {
    ls_local *local = create(options);
    assert_int_equal(ls_local_get_status(local).last_tick, TICKS);
    ls_client *client = join(local, NULL);
    assert_int_equal(ls_client_get_status(client).player, -1);
    assert_shows(local, client, 0);
    step(local, 100);
    assert_shows(local, client, 100);
    assert_int_equal(scout_seen_by(client, 1).password, 1); // A replay hides nothing.
    ls_client_replay_speed(client, 4);
    step(local, 10);
    assert_shows(local, client, 140);
    ls_client_replay_speed(client, 0);
    for (uint64_t random = 1, seek = 0; seek < 20; seek++) {
        uint64_t tick = seek == 7 ? 0 : draw(&random, TICKS);
        ls_client_replay_seek(client, tick);
        step(local, 1 + draw(&random, 3));
        assert_shows(local, client, tick);
    }
    ls_client_replay_speed(client, 64);
    step(local, 40);
    assert_shows(local, client, TICKS);
    assert_int_equal(ls_client_get_status(client).state, LS_CLIENT_PAUSED);
    assert_false(ls_local_pause(local, true, NULL));
    ls_client_destroy(client);
    ls_local_destroy(local);
}

TEST(a_recording_taken_in_pieces_plays_and_seeks) {
    ls_buffer bytes = recorded();
    watch(replay_of(bytes.data, bytes.size));
    ls_buffer_free(&bytes);
}

TEST(a_recorded_file_plays_and_is_never_overwritten) {
    ls_local_options options = stepped(1);
    options.record_path = "match.lsrec";
    play(options, NULL);
    assert_refused(options, "match.lsrec: it already exists");
    options.replay_path = options.record_path;
    watch(options);

    options.replay_path = "absent.lsrec";
    assert_refused(options, "absent.lsrec");
    options = stepped(1);
    options.record_path = "absent/match.lsrec";
    assert_refused(options, "match.lsrec");
    options.stepped = false;
    assert_refused(options, "match.lsrec");
}

TEST(a_cut_or_damaged_recording_plays_as_far_as_it_is_whole) {
    ls_buffer bytes = recorded();
    assert_refused(replay_of(bytes.data, 0), "recording");
    assert_refused(replay_of(bytes.data + 1, bytes.size - 1), "recording");

    ls_local *local = create(replay_of(bytes.data, bytes.size / 2));
    ls_client *client = join(local, NULL);
    uint64_t last = ls_local_get_status(local).last_tick;
    assert_in_range(last, TICKS / 4, TICKS * 3 / 4);
    step(local, TICKS);
    assert_shows(local, client, last);
    ls_client_destroy(client);
    ls_local_destroy(local);

    bytes.data[bytes.size / 4] ^= 1;
    local = create(replay_of(bytes.data, bytes.size));
    client = join(local, NULL);
    ls_error error;
    assert_false(ls_local_step(local, TICKS, &error));
    assert_contains(error.message, "damaged");
    ls_client_replay_seek(client, 10);
    step(local, 1);
    assert_shows(local, client, 10);
    ls_client_destroy(client);
    ls_local_destroy(local);
    ls_buffer_free(&bytes);
}

static void join_nobody(ls_context *cx LS_UNUSED, ls_player seat LS_UNUSED) {}

TEST(other_rules_are_refused_or_else_seen_to_diverge) {
    ls_buffer bytes = recorded();
    ls_game changed = ls_game_module;
    ls_local_options options = replay_of(bytes.data, bytes.size);
    options.game = &changed;
    changed.rules_version++;
    assert_refused(options, "rules version 1");
    changed.rules_version--;
    changed.join = join_nobody;
    ls_local *local = create(options);
    ls_client *client = join(local, NULL);
    assert_false(ls_local_get_status(local).diverged);
    step(local, 1);
    assert_true(ls_local_get_status(local).diverged);
    ls_client_destroy(client);
    ls_local_destroy(local);
    ls_buffer_free(&bytes);
}

TEST(every_block_came_from_the_hooks_and_went_back) {
    assert_true(heap.total > 1000);
    assert_int_equal(heap.live, 0);
}

int main(void) {
    ls_hooks hooks = {sizeof hooks, &heap, offset_allocate, offset_resize, offset_release};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_taken_in_pieces_plays_and_seeks),
        scratch_test(a_recorded_file_plays_and_is_never_overwritten),
        cmocka_unit_test(a_cut_or_damaged_recording_plays_as_far_as_it_is_whole),
        cmocka_unit_test(other_rules_are_refused_or_else_seen_to_diverge),
        cmocka_unit_test(every_block_came_from_the_hooks_and_went_back)};
    return !ls_client_set_hooks(&hooks, NULL) || RUN_TESTS(tests);
}
