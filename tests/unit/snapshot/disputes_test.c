// Two machines that disagree about a tick, by way of a trace and by way of a desync query.
#include "base/hash.h"
#include "desync/query.h"
#include "replay/explain.h"
#include "support/every_type.h"

typedef enum fault {
    SOUND,
    IN_START,
    IN_FIELD,
    IN_SINGLETON,
    IN_SPAWN,
    EXTRA_COMMAND,
    IN_EVENT,
    FAILS
} fault;

// The fault of the machine that is taken to be running.
static fault machine;
enum { BAD_TICK = 3, UNITS = 3000, VICTIM = 2222 };

static bool goes_wrong(const ls_context *cx, fault kind) {
    return machine == kind && cx->tick == BAD_TICK;
}

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < UNITS; i++)
        LS_SPAWN(cx, LS_VALUE(Padded, .high = i),
                 LS_VALUE(Place, .height = machine == IN_START && i == 7));
}

LS_SYSTEM(suffer, (receive, Hit, hits), (write, Padded, padded)) {
    padded->low = (uint8_t)(padded->low + hits.items[0].damage);
}

LS_SYSTEM(act, (read, Padded, padded), (write, Place, place), (send, Hit)) {
    bool chosen = padded->high == VICTIM;
    place->at.y += (ls_fixed)(padded->high + (chosen && goes_wrong(cx, IN_FIELD)));
    if (chosen && goes_wrong(cx, EXTRA_COMMAND))
        ls_destroy(cx, self);
    if (padded->high % 2 == 0) {
        LS_SPAWN(cx, LS_VALUE(Scalars, .wide = chosen && goes_wrong(cx, IN_SPAWN)));
        ls_send(cx, self, LS_VALUE(Hit, 1 + (chosen && goes_wrong(cx, IN_EVENT))));
    }
}

LS_TASK(shape, (write_singleton, Terrain, terrain)) {
    terrain->heights[299] = (uint16_t)(cx->tick + goes_wrong(cx, IN_SINGLETON));
    if (goes_wrong(cx, FAILS))
        ls_fail_tick(cx, "a landslide");
}

static const ls_game game = {LS_GAME_HEADER, .name = "disputes", .start = start,
                             LS_TYPES(Scalars, Rules), LS_SYSTEMS(suffer, act, shape)};

static const struct {
    fault kind;
    const char *text;
} faults[] = {
    {IN_FIELD, "system `act`, entity 2222v1, `Place.at.y`"},
    {IN_SINGLETON, "system `shape`, singleton `Terrain.heights[299]`"},
    {IN_SPAWN, "system `act`, a `spawn` queued for end_simulation, entity new1111, `Scalars.wide`"},
    {EXTRA_COMMAND, "system `act`, a `destroy` queued for end_simulation, entity 2222v1 (record)"},
    {IN_EVENT, "system `act`, a queued event, entity 2222v1, `Hit.damage`"}};

static ls_world *world_at(uint64_t tick, fault kind) {
    machine = kind;
    ls_world_options options = ls_world_defaults();
    options.seed = 77;
    options.settings_json = "{\"units\":3}";
    ls_error error;
    ls_world *world = ls_world_create(&game, &options, &error);
    assert_ok(world, error);
    while (ls_world_tick(world) < tick)
        assert_ok(ls_world_step(world, NULL, &error), error);
    return world;
}

static ls_buffer state_at(uint64_t tick, fault kind) {
    ls_world *world = world_at(tick, kind);
    ls_buffer bytes = {0};
    ls_world_save_unchecked(world, &bytes);
    ls_world_destroy(world);
    return bytes;
}

static void assert_place(const ls_stage_label *stage, const ls_difference *found,
                         const char *expected) {
    ls_buffer text = {0};
    ls_label_write(&text, stage->kind == LS_STAGE_INPUTS ? 0 : BAD_TICK, stage);
    ls_write_text(&text, ", ");
    ls_difference_write_place(&text, found);
    assert_contains((const char *)text.data, expected);
    ls_buffer_free(&text);
}

static ls_buffer trace_on(fault kind, ls_bytes first_result) {
    ls_world *world = world_at(BAD_TICK - 1, kind);
    ls_buffer file = {0};
    assert_true(ls_trace_step(world, NULL, 0, first_result, &file, NULL));
    ls_world_destroy(world);
    return file;
}

static bool try_to_explain(ls_bytes file, ls_explanation *explanation, ls_error *error) {
    ls_trace trace;
    bool usable =
        ls_trace_read(file, &trace, error) && ls_explain(&trace, &game, NULL, explanation, error);
    ls_trace_free(&trace);
    return usable;
}

// Frees the file.
static ls_explanation explain_on(fault kind, ls_buffer file) {
    machine = kind;
    ls_explanation explanation = {0};
    ls_error error;
    assert_ok(try_to_explain(ls_buffer_bytes(&file), &explanation, &error), error);
    ls_buffer_free(&file);
    return explanation;
}

TEST(a_trace_names_each_fault_on_either_machine) {
    for (size_t i = 0; i < LS_COUNT_OF(faults); i++) {
        ls_explanation there = explain_on(SOUND, trace_on(faults[i].kind, (ls_bytes){0}));
        ls_explanation here = explain_on(faults[i].kind, trace_on(SOUND, (ls_bytes){0}));
        assert_place(&there.stage, &there.difference, faults[i].text);
        assert_place(&here.stage, &here.difference, faults[i].text);
        assert_string_equal(here.difference.here, there.difference.there);
    }
    assert_false(explain_on(SOUND, trace_on(SOUND, (ls_bytes){0})).differs);
}

TEST(a_trace_keeps_a_fault_that_happened_only_once) {
    ls_buffer first = state_at(BAD_TICK, IN_FIELD);
    ls_explanation found = explain_on(SOUND, trace_on(SOUND, ls_buffer_bytes(&first)));
    assert_int_equal(found.counterpart, LS_THERE_FIRST_RESULT);
    assert_place(&found.stage, &found.difference, faults[0].text);
    ls_buffer_free(&first);
}

TEST(a_step_that_fails_on_one_machine_names_its_system) {
    ls_explanation there = explain_on(SOUND, trace_on(FAILS, (ls_bytes){0}));
    ls_explanation here = explain_on(FAILS, trace_on(SOUND, (ls_bytes){0}));
    assert_true(here.differs && there.differs);
    assert_string_equal(here.stage.name, "shape");
    assert_string_equal(there.stage.name, "shape");
    assert_contains(here.failure, "a landslide");
    assert_false(explain_on(FAILS, trace_on(FAILS, (ls_bytes){0})).differs);
}

static ls_buffer trace_of_state(uint64_t tick, fault verifier, fault recorder) {
    ls_buffer recorded = state_at(tick, recorder), file = {0};
    ls_world *world = world_at(tick, verifier);
    assert_true(ls_trace_state(world, ls_buffer_bytes(&recorded), 0, &file, NULL));
    ls_world_destroy(world);
    ls_buffer_free(&recorded);
    return file;
}

TEST(a_start_state_is_named_whichever_machine_explains_it) {
    const fault machines[] = {SOUND, IN_START};
    for (int i = 0; i < 4; i++) {
        ls_explanation found =
            explain_on(machines[i / 2], trace_of_state(0, machines[i % 2], machines[!(i % 2)]));
        assert_place(&found.stage, &found.difference, "the start hook, entity 7v1, `Place.height`");
        assert_string_equal(found.difference.here, i / 2 ? "1" : "0");
    }
    ls_explanation keyframe = explain_on(SOUND, trace_of_state(BAD_TICK, SOUND, IN_FIELD));
    assert_int_equal(keyframe.counterpart, LS_THERE_RECORDED);
    assert_string_equal(keyframe.difference.field, "at.y");
}

TEST(a_damaged_trace_is_refused_and_a_forged_one_is_harmless) {
    ls_buffer file = trace_on(IN_FIELD, (ls_bytes){0});
    machine = SOUND;
    uint32_t refused = 0;
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        ls_bytes damaged = damaged_copy(&seed, ls_buffer_bytes(&file));
        ls_explanation explanation;
        assert_false(try_to_explain(damaged, &explanation, NULL));
        if (damaged.size > 8)
            ls_store_le((uint8_t *)damaged.data + damaged.size - 8,
                        ls_hash(damaged.data, damaged.size - 8), 8);
        refused += !try_to_explain(damaged, &explanation, NULL);
        free((void *)damaged.data);
    }
    assert_in_range(refused, 30, 299);
    ls_buffer_free(&file);
}

typedef struct test_link {
    ls_desync_client desync_client;
    fault client;
    uint64_t noise; // Unless 0, the seed from which messages are damaged.
    uint32_t questions;
    size_t answered_bytes;
} test_link;

static void garble(test_link *link, ls_buffer *message) {
    if (!link->noise || !message->size || draw(&link->noise, 3))
        return;
    ls_bytes damaged = damaged_copy(&link->noise, ls_buffer_bytes(message));
    ls_buffer_free(message);
    *message = (ls_buffer){(uint8_t *)damaged.data, damaged.size, damaged.size};
    if (draw(&link->noise, 2)) // The size that it claims.
        message->data[draw(&link->noise, (uint32_t)ls_min_size(message->size, 4))] ^= 0x11;
}

static bool ask(void *self, ls_bytes question, ls_buffer *answer) {
    test_link *link = self;
    ls_buffer heard = {0};
    ls_write_bytes(&heard, question.data, question.size);
    garble(link, &heard);
    machine = link->client;
    ls_desync_client_answer(&link->desync_client, ls_buffer_bytes(&heard), answer);
    garble(link, answer);
    link->questions++;
    link->answered_bytes += answer->size;
    ls_buffer_free(&heard);
    return true;
}

// The client disagrees by the fault `first`, and later runs with `link->client`.
static ls_desync_query_result run_query(test_link *link, fault first, fault server) {
    ls_buffer before = state_at(BAD_TICK - 1, SOUND);
    ls_buffer after = state_at(BAD_TICK, server), report = {0};
    ls_bytes none = {(const uint8_t *)"", 1};
    ls_world *world = world_at(BAD_TICK, first);
    machine = link->client;
    ls_desync_client_begin(&link->desync_client, &game, world, ls_buffer_bytes(&before), none,
                           &report);
    garble(link, &report);
    machine = server;
    ls_disputed_tick tick = {&game, ls_buffer_bytes(&before), none, ls_buffer_bytes(&after)};
    ls_desync_query_result result =
        ls_desync_query_run(&tick, ls_world_schema(world), ls_buffer_bytes(&report), ask, link);
    assert_true(link->questions <= 3 && link->answered_bytes < after.size / 8);
    ls_world_destroy(world);
    ls_desync_client_free(&link->desync_client);
    ls_buffer_free(&before);
    ls_buffer_free(&after);
    ls_buffer_free(&report);
    return result;
}

TEST(a_desync_query_names_each_fault_from_a_few_blocks) {
    for (size_t i = 0; i < LS_COUNT_OF(faults); i++) {
        fault kind = faults[i].kind;
        ls_desync_query_result client = run_query(&(test_link){.client = kind}, kind, SOUND);
        ls_desync_query_result server = run_query(&(test_link){.client = SOUND}, SOUND, kind);
        assert_place(&client.stage, &client.difference, faults[i].text);
        assert_place(&server.stage, &server.difference, faults[i].text);
        assert_string_equal(client.difference.there, server.difference.here);
        assert_string_equal(client.remark, "");
    }
}

TEST(a_desync_query_names_a_fault_that_the_client_cannot_repeat) {
    ls_desync_query_result found = run_query(&(test_link){.client = SOUND}, IN_FIELD, SOUND);
    assert_place(&found.stage, &found.difference, faults[0].text);
    assert_contains(found.remark, "could not repeat");
    assert_contains(run_query(&(test_link){.client = SOUND}, SOUND, SOUND).remark, "no difference");
}

TEST(a_desync_query_with_garbled_messages_still_ends_with_something_to_say) {
    uint32_t misled = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        fault kind = faults[seed % LS_COUNT_OF(faults)].kind;
        ls_desync_query_result found =
            run_query(&(test_link){.client = kind, .noise = seed}, kind, SOUND);
        assert_true(found.difference.part || *found.remark);
        misled += *found.remark != '\0';
    }
    assert_true(misled > 10);
}

// Its pending record has 32 bytes, and 32 is also the kind that starts such a record.
LS_EVENT(Chime, (array(u8, 9), notes));

LS_TASK(listen_first, (receive, Chime, heard)) {}

LS_TASK(chime, (send, Chime)) {
    ls_send(cx, LS_NO_ENTITY, LS_VALUE(Chime, {1}));
    if (machine == IN_EVENT)
        ls_send(cx, LS_NO_ENTITY, LS_VALUE(Chime, {2}));
}

static const ls_game chimes = {LS_GAME_HEADER, .name = "chimes", LS_SYSTEMS(listen_first, chime)};

static ls_world *chime_once(fault kind) {
    machine = kind;
    ls_world *world = ls_world_create(&chimes, NULL, NULL);
    assert_true(world && ls_world_step(world, NULL, NULL));
    return world;
}

TEST(a_desync_query_tells_a_further_record_from_the_size_that_it_resembles) {
    for (int client_is_wrong = 0; client_is_wrong < 2; client_is_wrong++) {
        test_link link = {.client = client_is_wrong ? IN_EVENT : SOUND};
        ls_world *client = chime_once(link.client);
        ls_world *server = chime_once(client_is_wrong ? SOUND : IN_EVENT);
        ls_buffer after = {0}, report = {0};
        ls_world_save_unchecked(server, &after);
        ls_desync_client_begin(&link.desync_client, &chimes, client, (ls_bytes){0}, (ls_bytes){0},
                               &report);
        ls_disputed_tick tick = {.game = &chimes, .after = ls_buffer_bytes(&after)};
        ls_desync_query_result found = ls_desync_query_run(&tick, ls_world_schema(server),
                                                           ls_buffer_bytes(&report), ask, &link);
        assert_int_equal(found.difference.part, LS_DIFFERENCE_EVENT);
        assert_string_equal(client_is_wrong ? found.difference.here : found.difference.there,
                            "null");
        ls_desync_client_free(&link.desync_client);
        ls_buffer_free(&after);
        ls_world_destroy(client);
        ls_world_destroy(server);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_names_each_fault_on_either_machine),
        cmocka_unit_test(a_trace_keeps_a_fault_that_happened_only_once),
        cmocka_unit_test(a_step_that_fails_on_one_machine_names_its_system),
        cmocka_unit_test(a_start_state_is_named_whichever_machine_explains_it),
        cmocka_unit_test(a_damaged_trace_is_refused_and_a_forged_one_is_harmless),
        cmocka_unit_test(a_desync_query_names_each_fault_from_a_few_blocks),
        cmocka_unit_test(a_desync_query_names_a_fault_that_the_client_cannot_repeat),
        cmocka_unit_test(a_desync_query_with_garbled_messages_still_ends_with_something_to_say),
        cmocka_unit_test(a_desync_query_tells_a_further_record_from_the_size_that_it_resembles)};
    return RUN_TESTS(tests);
}
