#include "games/armies/armies.h"
#include "match.h"

enum { UNITS = BATTLE_UNITS, MOST_TICKS = 400 };

LS_QUERY(placed, (read, Position, position));

static match battle(ls_policy policy, ls_pool *pool, uint32_t units) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = pool ? ls_pool_executor(pool) : NULL;
    ls_world_options options = ls_world_defaults();
    options.policy = policy;
    options.tuning = &tuning;
    options.settings = LS_VALUE(Muster, units);
    match game = match_open_with(ls_bundled_game("armies"), &options);
    match_join(&game, 0);
    match_join(&game, 1);
    return game;
}

static void give_orders(match *game) {
    uint64_t seed = ls_world_tick(game->world);
    if (seed % 20)
        return;
    ls_player player = (ls_player)draw(&seed, 2);
    Move move = {.to = {(ls_fixed)draw(&seed, LS_FIXED(300)), LS_FIXED(160)}};
    move.units.count = 200;
    match_entities(game, &placed, move.units.items, move.units.count);
    match_order(game, player, (ls_value){LS_TYPE(Move), &move});
    match_order(game, player, LS_VALUE(Rally, GRID / 2, (uint8_t)draw(&seed, GRID)));
}

static void assert_nobody_is_on_rock(match *game) {
    const Map *map = LS_WORLD_SINGLETON(game->world, Map);
    uint32_t count;
    const ls_batch *batches = ls_view_batches(ls_world_view(game->world, &placed, NULL), &count);
    for (uint32_t batch = 0; batch < count; batch++) {
        placed_rows rows = placed_rows_of(&batches[batch]);
        for (uint32_t i = 0; i < rows.count; i++) {
            ls_vec2 at = {rows.position.at.x[i], rows.position.at.y[i]};
            assert_int_not_equal(map->ground[cell_at(map, at)], ROCK);
        }
    }
}

TEST(a_battle_has_the_same_hashes_with_any_workers) {
    uint64_t hashes[MOST_TICKS];
    uint32_t ticks = 0;
    match serial = battle(LS_POLICY_SERIAL, NULL, UNITS);
    while (ls_world_count(serial.world, NULL) > UNITS * 3 / 4) {
        assert_true(ticks < MOST_TICKS);
        give_orders(&serial);
        match_step(&serial, 1);
        hashes[ticks++] = ls_world_hash(serial.world);
        if (ticks % 10 == 0)
            assert_nobody_is_on_rock(&serial);
    }
    match_close(&serial);

    static const uint32_t workers[] = {1, 2, 7, 128};
    for (size_t i = 0; i < LS_COUNT_OF(workers); i++) {
        ls_pool *pool = ls_pool_create(workers[i], NULL);
        match parallel = battle(LS_POLICY_DETERMINISTIC, pool, UNITS);
        for (uint32_t tick = 0; tick < ticks; tick++) {
            give_orders(&parallel);
            match_step(&parallel, 1);
            assert_int_equal(ls_world_hash(parallel.world), hashes[tick]);
        }
        match_close(&parallel);
        ls_pool_destroy(pool);
    }
}

// However late the paths come, the armies meet, and the recorded decisions give the same match.
TEST(a_best_effort_battle_replays) {
    ls_pool *pool = ls_pool_create(2, NULL);
    match live = battle(LS_POLICY_BEST_EFFORT, pool, 1000);
    match replay = battle(LS_POLICY_BEST_EFFORT, NULL, 1000);
    while (ls_world_count(live.world, NULL) > 900) {
        ls_error error;
        assert_true(ls_world_tick(live.world) < 100000);
        give_orders(&live);
        assert_ok(ls_world_decide_jobs(live.world, live.inputs, &error), error);
        step_with(replay.world, live.inputs);
        match_step(&live, 1);
        assert_int_equal(ls_world_hash(replay.world), ls_world_hash(live.world));
    }
    assert_true(world_stats(live.world).job_merges > 0);
    match_close(&live);
    match_close(&replay);
    ls_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_battle_has_the_same_hashes_with_any_workers),
        cmocka_unit_test(a_best_effort_battle_replays),
    };
    return RUN_TESTS(tests);
}
