// What a history recalls, and the declarations that lag compensation refuses.
#include "reference.h"
#include "unit/engine/trial.h"

enum { TICKS = 4, JUMP_TICK = 20, RUNNERS = 40 };

LS_COMPONENT(Position, (vec2, at));
LS_STRUCT(Pose, (vec2, at), (u8, jumps), (u32, tick));
LS_HISTORY(Past, Pose, TICKS);
LS_TAG(Paused);

// An entity's x is the tick, plus 100 after its jump.
LS_SYSTEM(remember, (write, Past, past), (read, Position, position), (without, Paused)) {
    const bool jumped = cx->tick >= JUMP_TICK;
    const ls_vec2 at = {ls_fixed_from_int((int32_t)cx->tick + 100 * jumped), position->at.y};
    LS_REMEMBER(cx, Past, past, at, jumped, (uint32_t)cx->tick);
}

static ls_fixed asked;
static Pose recalled;
static bool found;
static ls_hit hit;

LS_TASK(recall, (lookup, Past), (lookup, ls_collider)) {
    found = LS_RECALL(cx, Past, nth(0), asked, &recalled);
    ls_scene scene = {0};
    LS_SCENE_USE_HISTORY(&scene, cx, Past, asked);
    hit = ls_ray_cast(&scene, ls_vec2_of(-ONE, 0), ls_vec2_of(1000 * ONE, 0));
}

static void spawn_runners(ls_context *cx) {
    for (int32_t i = 0; i < RUNNERS; i++)
        LS_SPAWN(cx, LS_VALUE(Position, {0, 2 * i * ONE}), LS_DEFAULTS(Past),
                 LS_VALUE(ls_collider, .shape = ls_box(ONE / 2, ONE / 2)));
}

// Steps to `tick`, and returns the x that it recalls, or -1.
static double recall_in(ls_world *world, uint64_t tick, double rewind) {
    asked = (ls_fixed)(rewind * ONE);
    while (ls_world_tick(world) < tick)
        step(world);
    return found ? ls_fixed_to_double(recalled.at.x) : -1;
}

#define RECALLING GAME(.start = spawn_runners, LS_SYSTEMS(recall, remember))

TEST(a_moment_is_blended_and_kept_within_the_history) {
    ls_world *world = open_world(RECALLING, NULL);
    assert_true(recall_in(world, 1, 0) == -1);
    assert_true(recall_in(world, 2, 1) == 1);
    assert_true(recall_in(world, 3, 2.5) == -1); // It was not there yet.
    assert_true(recall_in(world, 10, 2.25) == 7.75 && recalled.tick == 7);
    assert_true(hit.entity == nth(0) && ls_magnitude32(hit.at.x - LS_FIXED(7.25)) <= 4);
    assert_true(recall_in(world, 11, TICKS) == 11 - TICKS);
    assert_true(recall_in(world, 12, 32767) == 12 - TICKS);
    assert_true(recall_in(world, 13, 0.5) == 12);
    assert_true(recall_in(world, 14, -32768) == 13);
    assert_true(recall_in(world, JUMP_TICK + 1, 1.25) == JUMP_TICK - 1);
    assert_true(recall_in(world, JUMP_TICK + 2, 2) == JUMP_TICK + 100);
    ls_world_destroy(world);
}

TEST(a_gap_empties_a_history_and_a_disabled_collider_is_not_hit) {
    ls_world *world = open_world(RECALLING, NULL);
    assert_true(recall_in(world, 8, 1) == 7);
    apply(world, LS_COMMAND_ADD, nth(0), LS_DEFAULTS(Paused));
    assert_true(recall_in(world, 10, 2) == -1 && !hit.kind);
    apply(world, LS_COMMAND_REMOVE, nth(0), LS_DEFAULTS(Paused));
    assert_true(recall_in(world, 12, 1.5) == -1);
    assert_true(recall_in(world, 13, 1.5) == 11.5 && hit.kind == LS_HIT_OBSTACLE);
    apply(world, LS_COMMAND_DISABLE, nth(0), LS_DEFAULTS(ls_collider));
    assert_true(recall_in(world, 14, 2) == 12 && !hit.kind);
    ls_world_destroy(world);
}

LS_COMPONENT(Marksman, (fixed, total));

LS_SYSTEM(shoot, (write, Marksman, marksman), (read, Position, position), (lookup, Past),
          (lookup, ls_collider), (batch, 4)) {
    ls_scene scene = {0};
    LS_SCENE_USE_HISTORY(&scene, cx, Past, ls_random_between(cx, self, 0, 0, TICKS * ONE));
    marksman->total +=
        ls_ray_cast(&scene, position->at, ls_vec2_of(200 * ONE, position->at.y)).distance;
}

static void spawn_all(ls_context *cx) {
    spawn_runners(cx);
    for (int32_t i = 0; i < RUNNERS; i++)
        LS_SPAWN(cx, LS_VALUE(Position, {-ONE, 2 * i * ONE}), LS_DEFAULTS(Marksman));
}

TEST(rewound_casts_agree_in_parallel_and_after_a_restore) {
    ls_world *world =
        run_everywhere(GAME(.start = spawn_all, LS_SYSTEMS(shoot, remember)), 12, NULL);
    // At most four shots are at a moment before the start, and miss.
    assert_in_range(FETCH(world, nth(RUNNERS), Marksman)->total, 200 * ONE, 900 * ONE);
    ls_world_destroy(world);
}

LS_ORDER(Whole, (i32, rewind, LS_REWIND(4)));
LS_ORDER(Twice, (fixed, one, LS_REWIND(4)), (fixed, two, LS_REWIND(4)));
LS_ORDER(Never, (fixed, rewind, LS_REWIND(0)));
LS_COMPONENT(Misplaced, (fixed, rewind, LS_REWIND(4)));

TEST(a_rewind_field_that_cannot_work_is_refused) {
    assert_refused(GAME(LS_TYPES(Whole)), WORDS("Whole.rewind", "single fixed field"));
    assert_refused(GAME(LS_TYPES(Twice)), WORDS("Twice.two", "`one` has LS_REWIND already"));
    assert_refused(GAME(LS_TYPES(Never)), WORDS("Never.rewind", "at least one tick"));
    assert_refused(GAME(LS_TYPES(Misplaced)),
                   WORDS("Misplaced.rewind", "held input or of an order"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moment_is_blended_and_kept_within_the_history),
        cmocka_unit_test(a_gap_empties_a_history_and_a_disabled_collider_is_not_hit),
        cmocka_unit_test(rewound_casts_agree_in_parallel_and_after_a_restore),
        cmocka_unit_test(a_rewind_field_that_cannot_work_is_refused),
    };
    return RUN_TESTS(tests);
}
