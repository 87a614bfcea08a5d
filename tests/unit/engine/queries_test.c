// Which rows a system or a query visits, and access to other entities.
#include "unit/engine/trial.h"

#define POPULATION 2600

LS_COMPONENT(Log, (u32, number), (u32, visits), (u32, seen));
LS_COMPONENT_WITH(A, LS_ENABLEABLE, (u32, value));
LS_TAG_WITH(B, LS_ENABLEABLE);
LS_TAG(C);
LS_SINGLETON(Tally, (u32, rows), (u64, order), (u32, total));

typedef struct traits {
    bool has_a, has_b, has_c, a_on, b_on;
} traits;

// Most entities share one table of over 1,024 rows, with both runs and single rows switched off.
static traits traits_of(uint32_t number) {
    uint64_t seed = number;
    bool common = draw(&seed, 2);
    traits self = {.has_a = common || draw(&seed, 2)};
    self.has_b = common || draw(&seed, 2);
    self.has_c = !common && draw(&seed, 2);
    self.a_on = self.has_a && number / 300 != 2 && draw(&seed, 8);
    self.b_on = self.has_b && (number > 1800 || draw(&seed, 2));
    return self;
}

static void populate(ls_context *cx) {
    for (uint32_t number = 0; number < POPULATION; number++) {
        traits wanted = traits_of(number);
        ls_entity entity = LS_SPAWN(cx, LS_VALUE(Log, .number = number));
        if (wanted.has_a)
            ls_add(cx, entity, LS_VALUE(A, number + 1));
        if (wanted.has_b)
            ls_add(cx, entity, LS_DEFAULTS(B));
        if (wanted.has_c)
            ls_add(cx, entity, LS_DEFAULTS(C));
        if (!wanted.a_on)
            ls_disable(cx, entity, LS_TYPE(A));
        if (!wanted.b_on)
            ls_disable(cx, entity, LS_TYPE(B));
    }
}

#define POPULATED(...) GAME(.start = populate, LS_TYPES(Log, A, B, C), LS_SYSTEMS(__VA_ARGS__))

// Each filter adds its own power of four, so a second visit shows too.
#define FILTER(name, bit, ...)                                                                     \
    LS_SYSTEM(name, (write, Log, log), __VA_ARGS__) { log->visits += 1U << 2 * (bit); }

FILTER(all_of, 0, (read, A, a), (with, B))
FILTER(none_of, 1, (without, A), (without, C))
FILTER(any_of, 2, (any, A), (any, B), (any, C))
FILTER(mixed, 3, (with, A), (any, B), (any, C), (batch, 64))
FILTER(regardless, 4, (read, A, a), (even_disabled, A), (without, B))
FILTER(truly_lacks, 5, (without, B), (even_disabled, B))

static uint32_t expected_visits(traits t) {
    const bool matches[] = {t.a_on && t.b_on,
                            !t.a_on && !t.has_c,
                            t.a_on || t.b_on || t.has_c,
                            t.a_on && (t.b_on || t.has_c),
                            t.has_a && !t.b_on,
                            !t.has_b};
    uint32_t visits = 0;
    for (uint32_t bit = 0; bit < LS_COUNT_OF(matches); bit++)
        visits |= (uint32_t)matches[bit] << 2 * bit;
    return visits;
}

LS_SYSTEM(perhaps, (write, Log, log), (maybe, A, a)) { log->seen = a ? a->value : 0; }

TEST(filters_visit_each_matching_row_once) {
    const ls_game *game =
        POPULATED(all_of, none_of, any_of, mixed, regardless, truly_lacks, perhaps);
    ls_world *world = run_everywhere(game, 1, NULL);
    for (uint32_t number = 0; number < POPULATION; number++) {
        const Log *log = FETCH(world, nth(number), Log);
        assert_int_equal(log->visits, expected_visits(traits_of(number)));
        assert_int_equal(log->seen, traits_of(number).has_a ? number + 1 : 0);
    }
    ls_world_destroy(world);
}

LS_TASK(found_table, (sequential)) {
    if (cx->tick == 2)
        LS_SPAWN(cx, LS_DEFAULTS(Log), LS_DEFAULTS(A), LS_DEFAULTS(B));
}

TEST(a_cached_query_finds_a_table_made_after_it) {
    const ls_game *game = GAME(LS_SYSTEMS(all_of, found_table));
    ls_world *world = run_everywhere(game, 4, NULL);
    assert_int_equal(FETCH(world, nth(0), Log)->visits, 2);
    ls_world_destroy(world);
}

LS_QUERY(active, (read, A, a), (with, B));
LS_QUERY(logs, (write, Log, log), (with, C));

LS_SYSTEM(tally_cached, (read, A, a), (with, B), (write_singleton, Tally, tally)) {
    tally->rows++;
    tally->order = ls_mix_in(tally->order, self);
    tally->total += a->value;
}

LS_TASK(tally_once, (lookup, A), (write_singleton, Tally, tally)) {
    LS_FOR_EACH(cx, active, entity) {
        tally->rows++;
        tally->order = ls_mix_in(tally->order, entity);
    }
    LS_FOR_EACH_BATCH(cx, active, rows) {
        for (uint32_t i = 0; i < rows.count; i++)
            tally->total += rows.a.value[i];
    }
}

TEST(one_shot_queries_and_views_visit_what_a_system_does_in_the_same_order) {
    const ls_game *cached_game = POPULATED(tally_cached), *once_game = POPULATED(tally_once);
    ls_world *cached = run_everywhere(cached_game, 1, NULL);
    ls_world *once = run_everywhere(once_game, 1, NULL);
    Tally viewed = {0};
    uint32_t count = 0;
    const ls_batch *batches = ls_view_batches(ls_world_view(once, &active, NULL), &count);
    for (uint32_t batch = 0; batch < count; batch++) {
        active_rows rows = active_rows_of(&batches[batch]);
        for (uint32_t i = 0; i < rows.count; i++, viewed.rows++) {
            viewed.order = ls_mix_in(viewed.order, rows.entities[i]);
            viewed.total += rows.a.value[i];
        }
    }
    const Tally *tallies[] = {LS_WORLD_SINGLETON(cached, Tally), LS_WORLD_SINGLETON(once, Tally)};
    assert_true(viewed.rows > 500);
    for (size_t i = 0; i < LS_COUNT_OF(tallies); i++) {
        assert_int_equal(tallies[i]->rows, viewed.rows);
        assert_int_equal(tallies[i]->order, viewed.order);
        assert_int_equal(tallies[i]->total, viewed.total);
    }
    ls_world_destroy(cached);
    ls_world_destroy(once);
}

LS_TASK(write_once, (modify, Log)) {
    LS_FOR_EACH_BATCH(cx, logs, rows) {
        for (uint32_t i = 0; i < rows.count; i++)
            rows.log.seen[i] += 7;
    }
}

TEST(writes_through_a_one_shot_query_or_a_view_reach_the_hash) {
    const ls_game *game = POPULATED(write_once);
    ls_world *world = run_everywhere(game, 2, NULL);
    for (uint32_t number = 0; number < POPULATION; number++)
        assert_int_equal(FETCH(world, nth(number), Log)->seen, traits_of(number).has_c ? 14 : 0);
    uint64_t before = ls_world_hash(world);
    uint32_t count = 0;
    const ls_batch *batches = ls_view_batches(ls_world_view(world, &logs, NULL), &count);
    logs_rows_of(&batches[count - 1]).log.seen[0]++;
    uint64_t after = ls_world_hash(world);
    assert_int_not_equal(after, before);
    assert_int_equal(after, ls_world_hash_from_scratch(world));
    ls_world_destroy(world);
}

LS_SYSTEM(double_a, (write, A, a), (even_disabled, A)) { a->value *= 2; }

LS_SYSTEM(look_ahead, (write, Log, log), (lookup, A)) {
    ls_entity next = nth(log->number + 1);
    A other = {.value = 5};
    bool found = LS_GET(cx, next, A, &other);
    log->seen = other.value;
    log->visits = (uint32_t)(found | ls_alive(cx, next) << 1 | ls_has(cx, next, LS_TYPE(B)) << 2 |
                             ls_is_enabled(cx, next, LS_TYPE(B)) << 3);
}

LS_SYSTEM(clear_a, (write, A, a)) { a->value = 0; }

TEST(a_lookup_sees_the_writes_before_it_and_none_after) {
    const ls_game *game = POPULATED(double_a, look_ahead, clear_a);
    ls_world *world = run_everywhere(game, 1, NULL);
    for (uint32_t number = 0; number < POPULATION; number++) {
        bool alive = number + 1 < POPULATION;
        traits next = alive ? traits_of(number + 1) : (traits){0};
        const Log *log = FETCH(world, nth(number), Log);
        assert_int_equal(log->seen, next.has_a ? 2 * (number + 2) : 5);
        assert_int_equal(log->visits, next.has_a | alive << 1 | next.has_b << 2 | next.b_on << 3);
    }
    ls_world_destroy(world);
}

LS_SYSTEM(pay_the_first, (with, C), (modify, Log)) {
    Log first = {0};
    LS_GET(cx, nth(0), Log, &first);
    first.visits++;
    if (!LS_PUT(cx, nth(0), Log, &first) || LS_PUT(cx, nth(POPULATION), Log, &first))
        ls_fail_tick(cx, "only a live entity takes a value");
}

TEST(a_modifying_system_sees_its_own_writes_at_once) {
    const ls_game *game = POPULATED(pay_the_first);
    ls_world *world = run_everywhere(game, 1, NULL);
    assert_int_equal(FETCH(world, nth(0), Log)->visits, ls_world_count(world, LS_TYPE(C)));
    ls_world_destroy(world);
}

LS_SIMD_SYSTEM(scramble, (write, Log, log)) { log->seen = log->number * 2654435761U >> 7; }

LS_SIMD_BATCH_SYSTEM(add_columns, (write, Log, log), (maybe, A, a)) {
    for (size_t i = 0; i < count; i++)
        log.visits[i] = log.seen[i] + (a.value ? a.value[i] : 0);
}

TEST(vector_paths_give_the_scalar_result) {
    const ls_game *game = POPULATED(scramble, add_columns);
    ls_world *world = run_everywhere(game, 1, NULL);
    for (uint32_t number = 0; number < POPULATION; number++)
        assert_int_equal(FETCH(world, nth(number), Log)->visits,
                         (number * 2654435761U >> 7) + (traits_of(number).has_a ? number + 1 : 0));
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_visit_each_matching_row_once),
        cmocka_unit_test(a_cached_query_finds_a_table_made_after_it),
        cmocka_unit_test(one_shot_queries_and_views_visit_what_a_system_does_in_the_same_order),
        cmocka_unit_test(writes_through_a_one_shot_query_or_a_view_reach_the_hash),
        cmocka_unit_test(a_lookup_sees_the_writes_before_it_and_none_after),
        cmocka_unit_test(a_modifying_system_sees_its_own_writes_at_once),
        cmocka_unit_test(vector_paths_give_the_scalar_result),
    };
    return RUN_TESTS(tests);
}
