// Mistakes that only show when a system runs. Each fails the tick and names the system.
#include "unit/engine/trial.h"

LS_COMPONENT(Cargo, (u32, weight), (entity, owner));
LS_COMPONENT(Place, (i32, x), (i32, y));
LS_COMPONENT(Manifest, (list(u8, 4), items));
LS_COMPONENT(Unlisted, (u8, value));
LS_TRAIT(Burden, (u8, weight));
LS_COMPONENT(Sack, (nested(Burden), burden));
LS_SINGLETON(Harbour, (u32, ships), (entity, flagship));
LS_SETTINGS(Rules, (u8, level));
LS_EVENT(Signal, (entity, from));
LS_DIFF(Lighten, (u8, by));
LS_NOTICE(Bell, (u8, strokes));
LS_STRUCT(Crate, (entity, owner));
LS_INDEX(Chart, (place, Place, x, y), (cell, 16));
LS_QUERY(read_cargo, (read, Cargo, cargo));
LS_QUERY(write_cargo, (write, Cargo, cargo));
LS_PREFAB(ship, (Cargo, 0), (Place, 0), (Manifest, 0));

static void launch(ls_context *cx) { ls_instantiate(cx, &ship, 200); }

LS_TASK(listen, (receive, Signal, signals)) {}

#define FLEET(...)                                                                                 \
    GAME(.start = launch,                                                                          \
         LS_TYPES(Cargo, Place, Manifest, Sack, Harbour, Rules, Signal, Lighten, Bell, Crate),     \
         LS_SYSTEMS(Chart, __VA_ARGS__, listen))

#define ASSERT_BLAMED(system, ...)                                                                 \
    assert_step_fails(FLEET(system), LS_ERROR_GAME, WORDS(#system, __VA_ARGS__))

// A parallel system of several batches, with the given terms too.
#define CULPRIT(name, ...) LS_SYSTEM(name, (with, Place), (batch, 64), __VA_ARGS__)
#define NO_MORE (without, Sack)

CULPRIT(peeks, NO_MORE) { LS_GET(cx, self, Cargo, &(Cargo){0}); }
CULPRIT(pokes, (lookup, Cargo)) { LS_PUT(cx, self, Cargo, &(Cargo){0}); }
CULPRIT(scans, NO_MORE) {
    LS_FOR_EACH(cx, read_cargo, other)
        break;
}
CULPRIT(scribbles, (lookup, Cargo)) {
    LS_FOR_EACH(cx, write_cargo, other)
        break;
}
CULPRIT(eavesdrops, NO_MORE) { (void)LS_READ_SINGLETON(cx, Harbour); }
CULPRIT(usurps, (read_singleton, Harbour, harbour)) { (void)LS_WRITE_SINGLETON(cx, Harbour); }
CULPRIT(signals, NO_MORE) { ls_send(cx, self, LS_DEFAULTS(Signal)); }
CULPRIT(rings, NO_MORE) { ls_notify(cx, LS_DEFAULTS(Bell)); }
CULPRIT(opens_mail, NO_MORE) { ls_inbox_of(cx, LS_TYPE(Signal), self); }
CULPRIT(navigates, NO_MORE) {
    LS_FOR_EACH_NEAR(cx, Chart, other, 0, 0, 5)
        break;
}

TEST(undeclared_access_names_the_system_the_type_and_the_term) {
    ASSERT_BLAMED(peeks, "Cargo", "lookup");
    ASSERT_BLAMED(pokes, "Cargo", "modify");
    ASSERT_BLAMED(scans, "Cargo", "lookup");
    ASSERT_BLAMED(scribbles, "Cargo", "modify");
    ASSERT_BLAMED(eavesdrops, "Harbour", "read_singleton");
    ASSERT_BLAMED(usurps, "Harbour", "write_singleton");
    ASSERT_BLAMED(signals, "Signal", "send");
    ASSERT_BLAMED(rings, "Bell", "send");
    ASSERT_BLAMED(opens_mail, "Signal", "receive");
    ASSERT_BLAMED(navigates, "Chart", "near");
}

CULPRIT(invents, NO_MORE) { ls_add(cx, self, LS_DEFAULTS(Unlisted)); }
CULPRIT(spawns_singleton, NO_MORE) { LS_SPAWN(cx, LS_DEFAULTS(Harbour)); }
CULPRIT(adds_trait, NO_MORE) { ls_add(cx, self, LS_DEFAULTS(Burden)); }
CULPRIT(disables, NO_MORE) { ls_disable(cx, self, LS_TYPE(Cargo)); }
CULPRIT(crowns_cargo, NO_MORE) { ls_set_singleton(cx, LS_DEFAULTS(Cargo)); }
CULPRIT(rewrites_rules, NO_MORE) { ls_set_singleton(cx, LS_DEFAULTS(Rules)); }
CULPRIT(drains, NO_MORE) { ls_remove_singleton(cx, LS_TYPE(Harbour)); }
CULPRIT(steers, NO_MORE) { (void)LS_INPUT_OF(cx, Cargo, 0); }

TEST(a_type_of_the_wrong_kind_is_named) {
    ASSERT_BLAMED(invents, "Unlisted", "LS_TYPES");
    ASSERT_BLAMED(spawns_singleton, "Harbour");
    ASSERT_BLAMED(adds_trait, "Burden");
    ASSERT_BLAMED(disables, "Cargo", "LS_ENABLEABLE");
    ASSERT_BLAMED(crowns_cargo, "Cargo");
    ASSERT_BLAMED(rewrites_rules, "Rules");
    ASSERT_BLAMED(drains, "Harbour", "LS_OPTIONAL");
    ASSERT_BLAMED(steers, "Cargo");
}

static ls_entity handle(ls_context *cx) { return LS_SPAWN(cx, LS_DEFAULTS(Cargo)); }

CULPRIT(stores_handle, (write, Cargo, cargo)) { cargo->owner = handle(cx); }
CULPRIT(puts_handle, (modify, Cargo)) { LS_PUT(cx, self, Cargo, &(Cargo){.owner = handle(cx)}); }
CULPRIT(files_handle, (write_singleton, Harbour, harbour)) { harbour->flagship = handle(cx); }
CULPRIT(reads_handle, (lookup, Cargo)) { LS_GET(cx, handle(cx), Cargo, &(Cargo){0}); }
CULPRIT(mails_handle, (send, Signal)) { ls_send(cx, self, LS_VALUE(Signal, handle(cx))); }
CULPRIT(writes_to_handle, (send, Signal)) { ls_send(cx, handle(cx), LS_DEFAULTS(Signal)); }
CULPRIT(guesses_handle, NO_MORE) { ls_destroy(cx, handle(cx) + 1); }

TEST(a_provisional_handle_is_good_for_commands_alone) {
    ASSERT_BLAMED(stores_handle, "provisional");
    ASSERT_BLAMED(puts_handle, "provisional");
    ASSERT_BLAMED(files_handle, "provisional");
    ASSERT_BLAMED(reads_handle, "provisional");
    ASSERT_BLAMED(mails_handle, "provisional");
    ASSERT_BLAMED(writes_to_handle, "provisional");
    ASSERT_BLAMED(guesses_handle, "provisional");
}

// These mistakes need memory outside the world.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
static struct {
    ls_entity handle;
    ls_context *context;
} kept;

LS_TASK(keeps_handle, (sequential)) {
    ls_entity fresh = handle(cx);
    if (cx->tick == 2)
        ls_destroy(cx, kept.handle);
    kept.handle = fresh;
}

LS_TASK(lends_handle, (write_singleton, Harbour, harbour)) { kept.handle = handle(cx); }

LS_TASK(borrows_handle, (write_singleton, Harbour, harbour)) {
    handle(cx);
    ls_destroy(cx, kept.handle);
}

TEST(a_provisional_handle_ends_with_its_batch) {
    ASSERT_BLAMED(keeps_handle, "provisional");
    assert_step_fails(FLEET(lends_handle, borrows_handle), LS_ERROR_GAME,
                      WORDS("borrows_handle", "provisional"));
}

LS_TASK(keeps_context, (sequential)) { kept.context = cx; }

TEST(a_command_buffer_kept_past_its_tick_fails_the_next) {
    const ls_game *game = FLEET(keeps_context);
    ls_world *world = open_world(game, NULL);
    ls_error error;
    step(world);
    ls_destroy(kept.context, nth(0));
    assert_false(ls_world_step(world, NULL, &error));
    assert_int_equal(error.status, LS_ERROR_GAME);
    assert_contains(error.message, "keeps_context");
    ls_world_destroy(world);
}

static void keep_context(ls_context *cx) {
    kept.context = cx;
    LS_JOB_ITEM(cx, Crate);
}

static void spawn_inside(const ls_chunk *chunk LS_UNUSED) { handle(kept.context); }
static void merge_nothing(ls_context *cx LS_UNUSED, const ls_chunk *chunk LS_UNUSED) {}
static void do_nothing(const ls_chunk *chunk LS_UNUSED) {}
static void extract_handle(ls_context *cx) { LS_JOB_ITEM(cx, Crate)->owner = handle(cx); }
static void extract_other(ls_context *cx) { LS_JOB_ITEM(cx, Cargo); }

#define JOB(name, extractor, executor)                                                             \
    static const ls_job name##_job = {LS_TYPE(Crate), NULL,     NULL,                              \
                                      extractor,      executor, merge_nothing};                    \
    LS_JOB(name, &name##_job, (lookup, Cargo))

JOB(smuggles_context, keep_context, spawn_inside);
JOB(ships_handle, extract_handle, do_nothing);
JOB(ships_other, extract_other, do_nothing);
CULPRIT(is_no_job, NO_MORE) { LS_JOB_ITEM(cx, Crate); }

TEST(a_structural_change_inside_a_job_is_named) { ASSERT_BLAMED(smuggles_context, "context"); }

TEST(a_job_owns_its_input) {
    ASSERT_BLAMED(ships_handle, "provisional");
    ASSERT_BLAMED(ships_other, "Cargo");
    ASSERT_BLAMED(is_no_job, "extract");
}

CULPRIT(plays_early, NO_MORE) { ls_play_now(cx); }
CULPRIT(picks_teams, NO_MORE) { ls_set_team(cx, 0, 1); }
CULPRIT(presents, (group, LS_PRESENTATION)) { ls_destroy(cx, self); }
CULPRIT(gathers_nowhere, (send, Lighten)) { ls_gather(cx, self, LS_DEFAULTS(Lighten)); }
LS_SYSTEM(lighten, (write, Burden, burden), (receive, Lighten, diffs)) {}

TEST(a_call_in_the_wrong_place_is_named) {
    ASSERT_BLAMED(plays_early, "hooks");
    ASSERT_BLAMED(picks_teams, "hooks");
    ASSERT_BLAMED(presents, "only reads");
    assert_step_fails(FLEET(gathers_nowhere, lighten), LS_ERROR_GAME,
                      WORDS("gathers_nowhere", "Lighten"));
}

CULPRIT(overfills, (write, Manifest, manifest)) { manifest->items.count = 5; }
CULPRIT(orders_too_much, NO_MORE) { ls_set(cx, self, LS_VALUE(Manifest, .items.count = 5)); }

TEST(a_list_longer_than_its_capacity_is_named) {
    ASSERT_BLAMED(overfills, "Manifest");
    ASSERT_BLAMED(orders_too_much, "Manifest");
}

CULPRIT(gives_up, NO_MORE) {
    if (ls_entity_index(self) >= 70)
        ls_fail_tick(cx, ls_entity_index(self) == 70 ? "the first complaint" : "a later one");
}

TEST(of_many_failures_the_first_in_serial_order_is_reported) {
    ASSERT_BLAMED(gives_up, "the first complaint");
}

TEST(a_failed_world_accepts_only_a_restore) {
    const ls_game *game = FLEET(keeps_handle);
    ls_world *world = open_world(game, NULL);
    ls_buffer start = {0};
    ls_error error;
    ls_world_save(world, &start);
    step(world);
    uint64_t hash = ls_world_hash(world);
    assert_false(ls_world_step(world, NULL, NULL));
    assert_false(ls_world_step(world, NULL, &error));
    assert_contains(error.message, "restore");
    assert_ok(ls_world_restore(world, start.data, start.size, &error), error);
    step(world);
    assert_int_equal(ls_world_hash(world), hash);
    ls_buffer_free(&start);
    ls_world_destroy(world);
}

static void start_badly(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Unlisted)); }

TEST(a_mistake_in_the_start_hook_refuses_the_world) {
    assert_refused(GAME(.start = start_badly, LS_TYPES(Cargo)), WORDS("start", "Unlisted"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undeclared_access_names_the_system_the_type_and_the_term),
        cmocka_unit_test(a_type_of_the_wrong_kind_is_named),
        cmocka_unit_test(a_provisional_handle_is_good_for_commands_alone),
        cmocka_unit_test(a_provisional_handle_ends_with_its_batch),
        cmocka_unit_test(a_command_buffer_kept_past_its_tick_fails_the_next),
        cmocka_unit_test(a_structural_change_inside_a_job_is_named),
        cmocka_unit_test(a_job_owns_its_input),
        cmocka_unit_test(a_call_in_the_wrong_place_is_named),
        cmocka_unit_test(a_list_longer_than_its_capacity_is_named),
        cmocka_unit_test(of_many_failures_the_first_in_serial_order_is_reported),
        cmocka_unit_test(a_failed_world_accepts_only_a_restore),
        cmocka_unit_test(a_mistake_in_the_start_hook_refuses_the_world),
    };
    return RUN_TESTS(tests);
}
