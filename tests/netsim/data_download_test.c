// The match's data on its way to clients.
#include "netsim/expect.h"

LS_DATA(Atlas, (span(u32), cells));
LS_DATA_WITH(Answers, LS_HIDDEN, (span(u32), cells));

enum { CELLS = 50000, CELL_BYTES = 4 * CELLS }; // Random, so that they do not compress.

static uint32_t cell_of(uint32_t salt, uint32_t place) {
    return (uint32_t)ls_mix64((uint64_t)salt << 32 | place);
}

static ls_game game;
static const ls_data *data;

static int load(void **state LS_UNUSED) {
    static const ls_type *const types[] = {LS_TYPE(Pad),   LS_TYPE(Note),    LS_TYPE(Outcome),
                                           LS_TYPE(Atlas), LS_TYPE(Answers), NULL};
    game = ls_game_patrol;
    game.types = types;
    ls_buffer text[2] = {{0}};
    for (uint32_t salt = 0; salt < 2; salt++)
        for (uint32_t i = 0; i < CELLS; i++)
            ls_write_format(&text[salt], "%c%u%s", i ? ',' : '[', cell_of(salt, i),
                            i + 1 == CELLS ? "]" : "");
    ls_data_file files[] = {{"Atlas", NULL, text[0].data, text[0].size},
                            {"Answers", NULL, text[1].data, text[1].size}};
    data = ls_data_load(&game, files, 2, NULL, NULL);
    ls_buffer_free(&text[0]);
    ls_buffer_free(&text[1]);
    return !data;
}

static int release(void **state LS_UNUSED) {
    ls_data_release(data);
    return 0;
}

static netsim *started(uint64_t seed) {
    netsim *sim = netsim_create(seed, NULL);
    sim->game = &game;
    sim->world.data = data;
    sim->options.allow_simulating = true;
    netsim_start(sim);
    return sim;
}

static const Atlas *value_of(const client *who, const char *name) {
    return ls_session_data_value(who->session,
                                 ls_schema_find(ls_session_schema(who->session), name));
}

static void assert_cells(const Atlas *value, uint32_t salt) {
    assert_non_null(value);
    assert_int_equal(value->cells.count, CELLS);
    for (uint32_t i = 0; i < CELLS; i++)
        assert_int_equal(value->cells.items[i], cell_of(salt, i));
}

TEST(each_client_gets_what_it_may_see_once_and_before_any_state) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        netsim *sim = started(seed);
        sim->backlog_bound = 64 << 10;
        link_model lossy = {.round_trip_ms = 80, .loss_percent = 10};
        client *thin = netsim_add(sim, (client_plan){.link = lossy, .busy = true});
        client *peer = netsim_add(sim, (client_plan){.link = lossy, .simulate = true});
        uint32_t waits = 0;
        for (; netsim_now_ms(sim) < 30000 && !(thin->status->tick && peer->status->tick); waits++) {
            netsim_run(sim, 5);
            assert_true(!thin->status->tick || ls_session_data(thin->session));
        }
        assert_true(waits > 100); // The byte budget paces it.
        assert_cells(value_of(thin, "Atlas"), 0);
        assert_null(value_of(thin, "Answers"));
        assert_in_range(thin->bytes, CELL_BYTES, CELL_BYTES * 3 / 2);
        assert_cells(value_of(peer, "Answers"), 1);
        assert_ptr_equal(ls_world_data(ls_session_world(peer->session)),
                         ls_session_data(peer->session));

        netsim_corrupt(peer);
        netsim_run(sim, 4000);
        assert_int_equal(room_status(sim).desyncs, 1);
        assert_in_range(peer->bytes, 2 * CELL_BYTES, CELL_BYTES * 5 / 2);
        assert_finishes(sim);
    }
}

TEST(a_reconnection_fetches_only_what_is_missing) {
    for (uint32_t outage_at_ms = 600; outage_at_ms < 3000; outage_at_ms += 2000) {
        netsim *sim = started(1);
        client *who = netsim_add(sim, IDLER);
        netsim_run(sim, outage_at_ms);
        assert_true(who->bytes > CELL_BYTES / 2);
        assert_int_equal(ls_session_data(who->session) != NULL, outage_at_ms > 600);
        netsim_kill_server(sim);
        netsim_resume_server(sim);
        netsim_run(sim, 12000);
        assert_int_equal(sim->events[LS_ROOM_RESUMED], 1);
        assert_cells(value_of(who, "Atlas"), 0);
        assert_in_range(who->bytes, CELL_BYTES, CELL_BYTES * 7 / 5);
        assert_finishes(sim);
    }
}

TEST(a_second_fetch_closes_the_connection) {
    netsim *sim = started(1);
    netsim_add(sim, PLAYER);
    client *greedy = netsim_add(sim, SPECTATOR);
    netsim_run(sim, 2000);
    netsim_inject_message(greedy, &(ls_message){.kind = LS_MESSAGE_FETCH});
    netsim_run(sim, 500);
    assert_closed(greedy, LS_BYE_MALFORMED, "a fetch comes once");
    assert_finishes(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_client_gets_what_it_may_see_once_and_before_any_state),
        cmocka_unit_test(a_reconnection_fetches_only_what_is_missing),
        cmocka_unit_test(a_second_fetch_closes_the_connection)};
    return cmocka_run_group_tests(tests, load, release) != 0;
}
