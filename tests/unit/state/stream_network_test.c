#include "link.h"
#include "market.h"

#include "base/memory.h"
#include "base/reader.h"

enum { SEEDS = 60 }; // Unless STREAM_SEEDS in the environment gives another count.

// What a client has been told, by slot.
typedef struct observer {
    market *town;
    ls_entity entities[MARKET_CAPACITY];
    uint32_t stamps[MARKET_CAPACITY];
    ls_entity shown[MARKET_CAPACITY * 4]; // Every entity that was ever in the server's view.
    uint32_t shown_count, exact_updates;
} observer;

static void hear(void *data, ls_entity entity, ls_presence presence) {
    observer *seen = ((state_link *)data)->data;
    ls_entity *slot = &seen->entities[ls_entity_index(entity)];
    assert_int_equal(*slot, presence == LS_PRESENCE_ENTERED ? LS_NO_ENTITY : entity);
    *slot = presence == LS_PRESENCE_ENTERED ? entity : LS_NO_ENTITY;
    seen->stamps[ls_entity_index(entity)] = 0;
    if (presence == LS_PRESENCE_DESTROYED)
        assert_false(ls_world_alive(seen->town->world, entity));
    uint32_t at = 0;
    while (at < seen->shown_count && seen->shown[at] != entity)
        at++;
    assert_true(at < seen->shown_count);
}

static void note_shown(observer *seen, ls_viewer viewer, ls_entity *last_shown) {
    for (uint32_t i = 0; i < seen->town->entity_count; i++) {
        ls_entity entity = seen->town->entities[i];
        if (last_shown[ls_entity_index(entity)] != entity &&
            market_shows(seen->town, entity, viewer))
            seen->shown[seen->shown_count++] = last_shown[ls_entity_index(entity)] = entity;
    }
}

// The callbacks agree with the mirror, and no entity has gone back in time.
static void check_progress(observer *seen, const ls_mirror *mirror) {
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(mirror, entity));) {
        Body body = {0};
        uint32_t slot = ls_entity_index(entity);
        assert_int_equal(seen->entities[slot], entity);
        assert_true(market_read(seen->town, mirror, entity, LS_TYPE(Body), &body));
        assert_true(body.stamp >= seen->stamps[slot]);
        seen->stamps[slot] = body.stamp;
    }
}

static void choose_network(state_link *link, uint64_t seed) {
    const uint32_t sizes[] = {LS_MIN_STATE_DATAGRAM_BYTES, 700, 1320, 16000};
    const uint32_t budgets[] = {30, 400, 1500, 8333, UINT32_MAX};
    link->seed = seed;
    link->options.datagram_bytes = sizes[draw(&seed, LS_COUNT_OF(sizes))];
    link->options.budget_bytes = budgets[draw(&seed, LS_COUNT_OF(budgets))];
    link->loss_percent = draw(&seed, 3) ? draw(&seed, 45) : 0;
    ls_mirror_keep_history(link->mirror, draw(&seed, 2) * LS_MIRROR_HISTORY_UPDATES);
    link->duplicate_percent = draw(&seed, 20);
    link->damage_percent = draw(&seed, 4) ? 0 : 10;
    link->delay = draw(&seed, 10) ? draw(&seed, 6) : 40; // A round trip past the history.
    link->jitter = draw(&seed, 2) ? draw(&seed, 12) : 0;
}

static void play_seed(uint64_t seed) {
    const ls_viewer viewers[] = {0, 2, LS_VIEWER_PUBLIC, LS_VIEWER_ALL};
    observer *seen = LS_NEW(observer);
    ls_entity *last_shown = ls_allocate(MARKET_CAPACITY, sizeof *last_shown);
    market *town = seen->town = market_create(seed, 20 + draw(&seed, 200));
    ls_viewer viewer = viewers[draw(&seed, LS_COUNT_OF(viewers))];
    state_link *link = link_create(town->stream, town->schema, viewer, hear);
    link->data = seen;
    choose_network(link, seed);
    uint32_t loss = link->loss_percent, motion = draw(&seed, 101);
    uint32_t outage_start = draw(&seed, 100), outage_end = outage_start + draw(&seed, 90);
    for (uint32_t tick = 0; tick < 180; tick++) {
        link->loss_percent = tick >= outage_start && tick < outage_end ? 100 : loss;
        market_mutate(town, motion);
        market_tick(town);
        note_shown(seen, viewer, last_shown);
        link_update(link, town->capture);
        check_progress(seen, link->mirror);
        uint64_t allowed = (uint64_t)link->options.budget_bytes * (tick + 1);
        assert_true(ls_sender_statistics(link->sender).bytes <
                    allowed + link->options.datagram_bytes + link->options.overhead_bytes);
        bool is_current = ls_mirror_tick(link->mirror) == ls_world_tick(town->world);
        if (is_current && ls_mirror_exact(link->mirror) && seen->exact_updates++ % 8 == 0)
            market_assert_mirrored(town, viewer, link->mirror);
    }
    // Damage ends here: under the smallest budget, the repairs that it asks for would never end.
    bool was_damaged = link->damage_percent > 0;
    link->damage_percent = 0;
    link->loss_percent = loss;
    assert_true(link_settle(link, town->capture, 20000));
    assert_true(ls_mirror_exact(link->mirror));
    assert_int_equal(ls_mirror_tick(link->mirror), ls_world_tick(town->world));
    market_assert_mirrored(town, viewer, link->mirror);
    if (!was_damaged)
        assert_int_equal(ls_mirror_statistics(link->mirror).mismatches, 0);
    link_destroy(link);
    market_destroy(town);
    free(last_shown);
    free(seen);
}

static int name_a_failed_seed(void **state) {
    const uint64_t *seed = *state;
    if (*seed)
        print_error("The seed was %llu.\n", (unsigned long long)*seed);
    return 0;
}

static void mirrors_converge_on_bad_networks(void **state) {
    uint64_t *seed = *state;
    const char *wanted = getenv("STREAM_SEEDS");
    for (*seed = 1; *seed <= (wanted ? strtoull(wanted, NULL, 10) : SEEDS); ++*seed)
        play_seed(*seed);
    *seed = 0;
}

static uint32_t lag_of(market *town, const ls_mirror *mirror, ls_entity entity) {
    Body body = {0};
    market_read(town, mirror, entity, LS_TYPE(Body), &body);
    return (uint32_t)ls_world_tick(town->world) - body.stamp;
}

TEST(a_tight_budget_starves_nothing_and_puts_the_players_own_first) {
    market *town = market_create(1, 0);
    ls_entity avatar = LS_NO_ENTITY;
    for (uint32_t i = 0; i < 2000; i++) {
        ls_entity entity = MARKET_SPAWN(town, LS_DEFAULTS(Body));
        if (i == 1900)
            market_apply(town, LS_COMMAND_ADD, avatar = entity, LS_VALUE(Purse, .player = 0));
    }
    state_link *link = link_create(town->stream, town->schema, 0, NULL);
    link->options.budget_bytes = 1000;
    link->delay = 1;
    uint32_t worst_lag = 0;
    for (uint32_t tick = 0; tick < 100; tick++) {
        for (uint32_t i = 0; i < town->entity_count; i++)
            market_apply(town, LS_COMMAND_SET, town->entities[i],
                         LS_VALUE(Body, (int32_t)draw(&town->seed, 1u << 16), .stamp = tick + 2));
        market_tick(town);
        link_update(link, town->capture);
        for (uint32_t i = 0; tick > 20 && i < town->entity_count; i += 16)
            worst_lag = ls_max_u32(worst_lag, lag_of(town, link->mirror, town->entities[i]));
        assert_true(tick < 5 || lag_of(town, link->mirror, avatar) == link->delay);
    }
    assert_true(ls_sender_statistics(link->sender).waiting_pages > 16);
    assert_in_range(worst_lag, 3, 8);
    link_destroy(link);
    market_destroy(town);
}

TEST(small_and_oversized_updates_at_five_percent_loss_keep_flowing) {
    market *town = market_create(2, 0);
    for (uint32_t i = 0; i < 70; i++)
        MARKET_SPAWN(town, LS_DEFAULTS(Body), LS_DEFAULTS(Cargo));
    state_link *link = link_create(town->stream, town->schema, 0, NULL);
    link->options.datagram_bytes = LS_MIN_STATE_DATAGRAM_BYTES;
    link->options.budget_bytes = 8333;
    link->loss_percent = 5;
    link->delay = 2;
    for (uint32_t tick = 0; tick < 200; tick++) {
        // All cargo changes on every tick, which is several budgets.
        for (uint32_t i = 0; i < town->entity_count; i++) {
            Cargo cargo = {{tick + 2}};
            for (size_t crate = 1; crate < LS_COUNT_OF(cargo.crates); crate++)
                cargo.crates[crate] = draw(&town->seed, UINT32_MAX);
            market_apply(town, LS_COMMAND_SET, town->entities[i],
                         (ls_value){LS_TYPE(Cargo), &cargo});
            market_apply(town, LS_COMMAND_SET, town->entities[i],
                         LS_VALUE(Body, .stamp = tick + 2));
        }
        market_tick(town);
        link_update(link, town->capture);
        assert_true(ls_sender_statistics(link->sender).in_flight < 200);
        for (uint32_t i = 0; tick >= 40 && i < town->entity_count; i++) {
            Cargo cargo = {0};
            assert_true(market_read(town, link->mirror, town->entities[i], LS_TYPE(Cargo), &cargo));
            assert_true(tick + 2 - cargo.crates[0] < 40);
            assert_true(lag_of(town, link->mirror, town->entities[i]) < 40);
        }
    }
    assert_true(link_settle(link, town->capture, 100));
    market_assert_mirrored(town, 0, link->mirror);
    link_destroy(link);
    market_destroy(town);
}

TEST(a_silent_client_costs_bounded_memory_and_then_catches_up) {
    market *town = market_create(3, 10);
    state_link *link = link_create(town->stream, town->schema, 0, NULL);
    link_update(link, town->capture);
    link->loss_percent = 100;
    for (uint32_t tick = 0; tick < 4500; tick++) {
        if (tick % 16 == 0)
            market_mutate(town, 50);
        market_tick(town);
        link_update(link, town->capture);
    }
    assert_int_equal(ls_sender_statistics(link->sender).in_flight, 4096);
    link->loss_percent = 0;
    assert_true(link_settle(link, town->capture, 3));
    market_assert_mirrored(town, 0, link->mirror);
    assert_int_equal(ls_mirror_statistics(link->mirror).mismatches, 0);
    link_destroy(link);
    market_destroy(town);
}

// Last first, so that a later half of a page may evict what the first half was predicted from.
static void apply_backwards(ls_mirror *mirror, ls_reader *datagrams) {
    ls_bytes datagram = ls_read_blob(datagrams, SIZE_MAX);
    if (ls_reader_left(datagrams))
        apply_backwards(mirror, datagrams);
    assert_int_equal(ls_mirror_apply(mirror, datagram), LS_MIRROR_APPLIED);
}

TEST(without_acks_a_split_page_goes_absolute_before_the_client_drops_its_base) {
    market *town = market_create(6, 0);
    for (uint32_t i = 0; i < 64; i++)
        MARKET_SPAWN(town, LS_DEFAULTS(Body));
    state_link *link = link_create(town->stream, town->schema, 0, NULL);
    link->options.datagram_bytes = LS_MIN_STATE_DATAGRAM_BYTES;
    for (uint32_t tick = 0; tick < 80; tick++) {
        for (uint32_t i = 0; i < town->entity_count; i++)
            market_apply(town, LS_COMMAND_SET, town->entities[i],
                         LS_VALUE(Body, (int32_t)draw(&town->seed, INT32_MAX),
                                  (int32_t)draw(&town->seed, INT32_MAX),
                                  .stamp = draw(&town->seed, UINT32_MAX)));
        market_tick(town);
        if (tick < 2) {
            link_update(link, town->capture);
            continue;
        }
        ls_buffer datagrams = {0};
        assert_true(link_intercept(link, town->capture, &datagrams) > 1);
        ls_reader reader = ls_reader_of(datagrams.data, datagrams.size);
        apply_backwards(link->mirror, &reader);
        ls_buffer_free(&datagrams);
        assert_true(ls_mirror_exact(link->mirror));
    }
    link_destroy(link);
    market_destroy(town);
}

static ls_entity *spawn_bodies(market *town, uint32_t count) {
    ls_entity *entities = ls_allocate(count, sizeof *entities);
    const ls_column_source sources[] = {{LS_TYPE(Body), NULL}, {LS_TYPE(Fog), NULL}};
    assert_true(ls_world_spawn_columns(town->world, sources, 2, count, entities, NULL));
    return entities;
}

TEST(ten_thousand_at_rest_cost_under_a_hundred_bytes_an_update) {
    market *town = market_create(4, 0);
    free(spawn_bodies(town, 10000));
    market_tick(town);
    state_link *link = link_create(town->stream, town->schema, LS_VIEWER_ALL, NULL);
    link->delay = 2;
    assert_true(link_settle(link, town->capture, 10));
    assert_int_equal(ls_mirror_entity_count(link->mirror), 10000);
    for (uint32_t update = 0; update < 600; update++) {
        link_update(link, town->capture);
        assert_in_range(link->update_bytes, link->options.overhead_bytes, 99);
    }
    link_destroy(link);
    market_destroy(town);
}

TEST(twenty_thousand_are_seen_in_a_world_of_a_million) {
    enum { WORLD = 1000000, SEEN = 20000 };
    market *town = market_create(5, 0);
    ls_entity *entities = spawn_bodies(town, WORLD);
    for (size_t i = 0; i < SEEN; i++)
        entities[i] = entities[i * (WORLD / SEEN)];
    assert_true(
        ls_world_apply(town->world, LS_COMMAND_SET, entities, SEEN, LS_VALUE(Fog, {2}), NULL));
    state_link *link = link_create(town->stream, town->schema, 0, NULL);
    link->options.budget_bytes = 8333;
    link->loss_percent = 5;
    for (int32_t x = 16; x <= 32; x += 16) {
        assert_true(
            ls_world_apply(town->world, LS_COMMAND_SET, entities, SEEN, LS_VALUE(Body, x), NULL));
        market_tick(town);
        assert_true(link_settle(link, town->capture, 60));
        assert_int_equal(ls_mirror_entity_count(link->mirror), SEEN);
        for (size_t i = 0; i < SEEN; i++) {
            Body body = {0};
            assert_true(market_read(town, link->mirror, entities[i], LS_TYPE(Body), &body));
            assert_int_equal(body.x, x);
        }
    }
    free(entities);
    link_destroy(link);
    market_destroy(town);
}

int main(void) {
    uint64_t seed = 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(mirrors_converge_on_bad_networks, NULL,
                                                 name_a_failed_seed, &seed),
        cmocka_unit_test(a_tight_budget_starves_nothing_and_puts_the_players_own_first),
        cmocka_unit_test(small_and_oversized_updates_at_five_percent_loss_keep_flowing),
        cmocka_unit_test(a_silent_client_costs_bounded_memory_and_then_catches_up),
        cmocka_unit_test(without_acks_a_split_page_goes_absolute_before_the_client_drops_its_base),
        cmocka_unit_test(ten_thousand_at_rest_cost_under_a_hundred_bytes_an_update),
        cmocka_unit_test(twenty_thousand_are_seen_in_a_world_of_a_million),
    };
    return RUN_TESTS(tests);
}
