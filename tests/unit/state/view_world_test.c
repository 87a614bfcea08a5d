// A mirror's view, loaded into a world that runs only the predicted systems.
#include "link.h"
#include "market.h"

#include "sim/public_seed.h"
#include "sim/view_world.h"
#include "state_mirror/mirror_frame.h"
#include "unit/engine/trial.h"
#include <sodium.h>

static void load(ls_world *view, const ls_mirror *mirror) {
    ls_arena arena = {0};
    ls_frame frame;
    ls_error error;
    assert_ok(ls_mirror_frame(mirror, &arena, &frame, &error), error);
    assert_ok(ls_view_world_load(view, &frame, &error), error);
    ls_arena_free(&arena);
}

static ls_world *create_view(const ls_game *game, ls_view_source source) {
    ls_error error;
    ls_world *view = ls_view_world_create(game, &source, NULL, &error);
    assert_ok(view, error);
    return view;
}

static void assert_holds_mirror(ls_world *view, const ls_mirror *mirror, const ls_schema *schema) {
    static uint64_t native[sizeof(Terrain) / 8];
    static uint8_t got[sizeof(Terrain)], wanted[sizeof(Terrain)];
    const ls_frame *frame = ls_world_frame(view);
    assert_int_equal(frame->slot_count - frame->free_count, ls_mirror_entity_count(mirror));
    assert_int_equal(ls_world_tick(view), ls_mirror_tick(mirror));
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        for (ls_entity at = 0;
             type->role == LS_ROLE_COMPONENT && (at = ls_mirror_next(mirror, at));) {
            bool has = ls_mirror_read(mirror, at, type, wanted);
            assert_int_equal(ls_world_get(view, at, type->type, native), has);
            assert_int_equal(ls_world_is_enabled(view, at, type->type),
                             ls_mirror_enabled(mirror, at, type));
            ls_value_pack(type, native, got);
            assert_memory_equal(got, wanted, has ? type->size : 0);
        }
        bool exists = ls_is_singleton(type) && ls_mirror_read_singleton(mirror, type, wanted);
        assert_int_equal(ls_frame_read_singleton(frame, type, got),
                         exists || (ls_is_singleton(type) && !(type->flags & LS_OPTIONAL)));
        assert_memory_equal(got, wanted, exists ? type->size : 0);
    }
}

// Loss and a tight budget leave sheets of the same entities at different ticks.
TEST(a_loaded_world_holds_what_the_mirror_shows_on_any_network) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        market *town = market_create(seed, 200);
        state_link *link = link_create(town->stream, town->schema, seed % 3, NULL);
        link->seed = seed;
        link->loss_percent = seed > 2 ? 30 : 0;
        link->jitter = seed > 2 ? 3 : 0;
        link->options.datagram_bytes = 512;
        link->options.budget_bytes = seed % 2 ? UINT32_MAX : 3000;
        ls_world *view = create_view(ls_world_game(town->world), (ls_view_source){0});
        for (int tick = 0; tick < 40; tick++) {
            market_mutate(town, 30);
            market_tick(town);
            link_update(link, town->capture);
            load(view, link->mirror);
            assert_holds_mirror(view, link->mirror, town->schema);
        }
        link->loss_percent = 0;
        assert_true(link_settle(link, town->capture, 200));
        load(view, link->mirror);
        assert_string_equal(ls_world_seat(view, 2)->name, ls_world_seat(town->world, 2)->name);
        // A restore checks every rule of a state.
        ls_buffer snapshot = {0};
        ls_error error;
        ls_world_save(view, &snapshot);
        assert_ok(ls_world_restore(view, snapshot.data, snapshot.size, &error), error);
        ls_buffer_free(&snapshot);
        ls_world_destroy(view);
        link_destroy(link);
        market_destroy(town);
    }
}

LS_INPUT(Stick, (i8, push));
LS_COMPONENT(Runner, (u8, player, LS_OWNER), (i32, x, LS_STEP(64)), (i32, y),
             (u32, luck, LS_SERVER_ONLY));
LS_COMPONENT(Post, (i32, x, LS_STEP(64)));
LS_COMPONENT_WITH(Wish, LS_HIDDEN | LS_ENABLEABLE, (i32, push, LS_DEFAULT(5)));
LS_SINGLETON_WITH(Wind, LS_HIDDEN, (i32, gust));
LS_SINGLETON(Laps, (i32, run, LS_STEP(64)));
LS_EVENT(Tap, (u8, times));
LS_INDEX(Track, (place, Runner, x, y), (cell, 1 << 20));
LS_INDEX(Unused, (place, Runner, x, y), (cell, 1 << 20));

LS_TASK(blow, (write_singleton, Wind, wind), (write_singleton, Laps, laps), (predicted)) {
    wind->gust = ls_random_between(ls_public_random(cx), LS_NO_ENTITY, 0, 1, 1000);
    laps->run += 3;
}
LS_SYSTEM(wish, (read, Runner, runner), (write, Wish, wish), (predicted)) {
    if (ls_input_known(cx, runner->player))
        wish->push = LS_INPUT_OF(cx, Stick, runner->player)->push;
}
LS_SYSTEM(sprint, (read, Wish, wish), (write, Runner, runner), (read_singleton, Wind, wind),
          (near, Track), (lookup, Post), (send, Tap), (predicted)) {
    runner->x += wish->push + wind->gust;
    LS_FOR_EACH_NEAR(cx, Track, other, runner->x, runner->y, 1 << 20)
        runner->y++;
    ls_send(cx, self, LS_VALUE(Tap, 1));
}
LS_SYSTEM(gamble, (write, Runner, runner), (receive, Tap, taps)) {
    runner->luck = 1 | (uint32_t)ls_random(cx, self, 0);
}

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_VALUE(Runner, player), LS_DEFAULTS(Wish));
    LS_SPAWN(cx, LS_VALUE(Post, 100));
}

static const ls_game race = {
    LS_GAME_HEADER, .name = "race",  .rules_version = 1,
    .join = join,   LS_TYPES(Stick), LS_SYSTEMS(Track, Unused, blow, wish, sprint, gamble)};

static void step_pushing(ls_world *world, int8_t push) {
    ls_error error;
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    for (ls_player player = 0; player < 2 && !ls_world_tick(world); player++)
        assert_ok(ls_inputs_join(inputs, player, "", &error), error);
    assert_ok(ls_inputs_hold(inputs, 0, LS_VALUE(Stick, push), &error), error);
    step_with(world, inputs);
    ls_inputs_destroy(inputs);
}

// Whether a view of tick 3 foresees the player's own runner ten ticks later.
static bool foresees(bool unrounded, bool has_public_seed) {
    ls_world_options options = ls_world_defaults();
    options.seed = 77;
    ls_world *world = ls_world_create(&race, &options, NULL);
    const ls_schema *schema = ls_world_schema(world);
    uint8_t types[2] = {0};
    for (uint16_t id = 0; unrounded && id < schema->type_count; id++)
        types[id / 8] |= (uint8_t)(ls_world_predicts_type(world, id) << id % 8);
    ls_stream *stream = ls_stream_create(schema);
    ls_stream_set_unrounded(stream, (ls_bytes){types, sizeof types});
    state_link *link = link_create(stream, schema, 0, NULL);
    ls_mirror_set_unrounded(link->mirror, (ls_bytes){types, sizeof types});
    for (int8_t tick = 0; tick < 3; tick++)
        step_pushing(world, tick);
    ls_capture *capture = ls_stream_capture(stream, ls_world_frame(world));
    link_update(link, capture);
    ls_world *view = create_view(
        &race, (ls_view_source){.public_seed = has_public_seed ? ls_world_public_seed(world) : 0});
    load(view, link->mirror);
    assert_int_equal(ls_world_seed(view), 0);
    assert_int_equal(LS_WORLD_SINGLETON(view, Laps)->run, unrounded ? 9 : 0);
    for (int8_t tick = 3; tick < 13; tick++) {
        step_pushing(world, tick);
        step_pushing(view, tick);
    }
    bool right = FETCH(view, nth(0), Runner)->x == FETCH(world, nth(0), Runner)->x;
    assert_int_equal(FETCH(view, nth(0), Runner)->y, FETCH(world, nth(0), Runner)->y);
    assert_true(FETCH(world, nth(0), Runner)->luck && !FETCH(view, nth(0), Runner)->luck);
    assert_int_equal(ls_world_frame(view)->pending.size, 0);
    // The other player's input is unknown, so their hidden Wish keeps its default.
    if (right)
        assert_int_equal(FETCH(view, nth(2), Runner)->x, FETCH(world, nth(2), Runner)->x + 10 * 5);
    ls_entity post = nth(1);
    assert_int_equal(FETCH(view, post, Post)->x, 64);
    assert_false(ls_world_has(view, post, LS_TYPE(Wish)));
    assert_false(ls_world_predicts(view, post, ls_schema_find(schema, "Post")->id));
    assert_true(ls_world_predicts(view, nth(0), ls_schema_find(schema, "Runner")->id));
    ls_world_destroy(view);
    link_destroy(link);
    ls_capture_release(capture);
    ls_stream_destroy(stream);
    ls_world_destroy(world);
    return right;
}

TEST(a_view_predicts_exactly_given_unrounded_values_and_the_public_seed) {
    assert_true(foresees(true, true));
    assert_false(foresees(false, true));
    assert_false(foresees(true, false));
}

TEST(the_schedule_says_what_a_view_lacks) {
    ls_world *world = ls_world_create(&race, NULL, NULL);
    ls_buffer text = {0};
    ls_schedule_entry entry;
    for (uint32_t place = 0; ls_world_schedule_entry(world, place, &entry); place++) {
        ls_write_format(&text, "%s%s:\n", entry.predicted ? "+" : "", entry.system->name);
        ls_world_write_caveats(world, place, &text);
    }
    ls_write_u8(&text, 0);
    assert_string_equal(text.data, "+Track:\n`Runner.luck` is not sent, and starts at 0\n"
                                   "Unused:\n"
                                   "+blow:\n`Wind` is hidden, so it starts from its defaults\n"
                                   "+wish:\n`Wish` is hidden, so it starts from its defaults\n"
                                   "+sprint:\n`Post.x` arrives rounded, since no predicted system "
                                   "writes `Post`\n"
                                   "gamble:\n");
    ls_buffer_free(&text);
    ls_world_destroy(world);
}

LS_SYSTEM(forget, (write, Wish, wish), (predicted)) {}
LS_STRUCT(Item, (u8, value));
static void extract(ls_context *cx LS_UNUSED) {}
static void execute(const ls_chunk *chunk LS_UNUSED) {}
static void merge(ls_context *cx LS_UNUSED, const ls_chunk *chunk LS_UNUSED) {}
static const ls_job errand_job = {LS_TYPE(Item), NULL,    LS_TYPE(Item),
                                  extract,       execute, .merge = merge};
LS_JOB(errand, &errand_job, (predicted));
LS_INDEX(Flagged, (place, Runner, x, y), (cell, 8), (predicted));

#define ASSERT_REFUSED(system, why, ...)                                                           \
    assert_refused(GAME(LS_SYSTEMS(__VA_ARGS__)), WORDS(system, why))

TEST(a_marked_system_that_could_never_run_on_a_view_is_refused) {
    ASSERT_REFUSED("`sprint`", "needs the hidden `Wish`", Track, blow, sprint, wish, gamble);
    ASSERT_REFUSED("`sprint`", "needs the hidden `Wind`", Track, wish, sprint, gamble);
    ASSERT_REFUSED("`forget`", "which entities have that", forget);
    ASSERT_REFUSED("`errand`", "later tick", errand);
    ASSERT_REFUSED("`Flagged`", "whenever a system that uses it is", Flagged);
}

LS_DATA_WITH(Answers, LS_HIDDEN, (u32, first));
LS_TASK(peek, (write_singleton, Laps, laps), (predicted)) {
    laps->run = (int32_t)LS_READ_SINGLETON(cx, Answers)->first;
}

TEST(reading_hidden_data_on_a_view_fails_the_tick) {
    const ls_game *quiz = GAME(LS_TYPES(Answers), LS_SYSTEMS(peek));
    ls_world *view = create_view(quiz, (ls_view_source){0});
    apply(view, LS_COMMAND_SET_SINGLETON, LS_NO_ENTITY, LS_DEFAULTS(Laps));
    ls_error error;
    assert_false(ls_world_step(view, NULL, &error));
    assert_contains(error.message, "`peek`: it is predicted and reads `Answers`");
    ls_world_destroy(view);
}

TEST(the_public_seed_is_siphash_of_the_secret_one) {
    for (uint64_t i = 0; i < 100; i++) {
        uint8_t key[16], hash[8];
        ls_store_le(key, ls_mix64(i), 8);
        memcpy(key + 8, (const uint8_t[]){'l', 'o', 'c', 'k', 's', 't', 'e', 'p'}, 8);
        crypto_shorthash_siphash24(hash, key, 0, key);
        assert_int_equal(ls_public_seed_of(ls_mix64(i)), ls_load_le(hash, 8));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_world_holds_what_the_mirror_shows_on_any_network),
        cmocka_unit_test(a_view_predicts_exactly_given_unrounded_values_and_the_public_seed),
        cmocka_unit_test(the_schedule_says_what_a_view_lacks),
        cmocka_unit_test(a_marked_system_that_could_never_run_on_a_view_is_refused),
        cmocka_unit_test(reading_hidden_data_on_a_view_fails_the_tick),
        cmocka_unit_test(the_public_seed_is_siphash_of_the_secret_one),
    };
    return RUN_TESTS(tests);
}
