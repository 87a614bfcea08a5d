// The embedder's hooks.
#include "base/error.h"
#include "base/memory.h"
#include "games/bundled.h"
#include "support/offset_allocator.h"
#include "support/test.h"

#include <lockstep/world.h>

typedef struct embedder {
    offset_heap heap;
    char logged[1024], failure[1024];
    int line;
    jmp_buf escape;
} embedder;

static embedder host;

static void keep_message(void *user, const char *message) {
    strncpy(((embedder *)user)->logged, message, sizeof host.logged - 1);
}

static void escape(void *user, const char *message, const char *file LS_UNUSED, int line) {
    embedder *self = user;
    strncpy(self->failure, message, sizeof self->failure - 1);
    self->line = line;
    longjmp(self->escape, 1);
}

static const ls_hooks HOOKS = {sizeof HOOKS,   &host,        offset_allocate, offset_resize,
                               offset_release, keep_message, escape};

TEST(the_version_is_that_of_the_headers) { assert_string_equal(ls_version(), LS_VERSION); }

TEST(half_an_allocator_is_refused) {
    ls_error error;
    ls_hooks hooks = HOOKS;
    hooks.resize = NULL;
    assert_false(ls_set_hooks(&hooks, &error));
    assert_contains(error.message, "all of `allocate`");
}

static void play(const ls_game *game, const ls_executor *executor) {
    ls_error error;
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = executor;
    ls_world_options options = ls_world_defaults();
    options.tuning = &tuning;
    ls_world *world = ls_world_create(game, &options, &error);
    assert_ok(world, error);
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    assert_ok(ls_inputs_join(inputs, 0, "Ada", &error), error);
    for (int tick = 0; tick < 10; tick++) {
        assert_ok(ls_world_step(world, inputs, &error), error);
        ls_inputs_clear(inputs);
    }
    uint64_t hash = ls_world_hash(world);
    ls_buffer saved = {0};
    ls_world_save_json(world, &saved);
    assert_ok(ls_world_restore_json(world, (char *)saved.data, saved.size, &error), error);
    assert_int_equal(ls_world_hash_from_scratch(world), hash);
    ls_buffer_free(&saved);
    ls_inputs_destroy(inputs);
    ls_world_destroy(world);
}

TEST(every_block_comes_from_the_hooks_and_goes_back) {
    ls_pool *pool = ls_pool_create(2, NULL);
    for (size_t place = 0; ls_bundled_game_at(place); place++)
        play(ls_bundled_game_at(place), ls_pool_executor(pool));
    ls_pool_destroy(pool);
    assert_true(host.heap.total > 100);
    assert_int_equal(host.heap.live, 0);
}

TEST(aligned_blocks_are_aligned_whatever_the_allocator_gives) {
    for (size_t size = 0; size < 300; size += 7) {
        void *block = memset(ls_allocate_aligned(size), 1, size);
        assert_int_equal((uintptr_t)block % LS_CACHE_LINE, 0);
        assert_int_equal(host.heap.live, 1);
        ls_free_aligned(block);
    }
}

TEST(the_allocator_cannot_change_once_it_was_used) {
    ls_error error;
    ls_free(ls_allocate(1, 1));
    assert_false(ls_set_hooks(NULL, &error));
    assert_contains(error.message, "already allocated");
    assert_ok(ls_set_hooks(&HOOKS, &error), error);
}

TEST(a_broken_invariant_reaches_both_hooks) {
    if (!setjmp(host.escape))
        ls_abort("here.c", 7, "a < b");
    assert_string_equal(host.logged, "internal error at here.c:7: a < b");
    assert_string_equal(host.failure, host.logged);
    assert_int_equal(host.line, 7);
}

TEST(running_out_of_memory_reaches_the_failure_hook) {
    host.heap.exhausted = true;
    if (!setjmp(host.escape))
        ls_world_create(ls_bundled_game("life"), NULL, NULL);
    host.heap.exhausted = false;
    assert_string_equal(host.failure, "out of memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_is_that_of_the_headers),
        cmocka_unit_test(half_an_allocator_is_refused),
        cmocka_unit_test(every_block_comes_from_the_hooks_and_goes_back),
        cmocka_unit_test(aligned_blocks_are_aligned_whatever_the_allocator_gives),
        cmocka_unit_test(the_allocator_cannot_change_once_it_was_used),
        cmocka_unit_test(a_broken_invariant_reaches_both_hooks),
        cmocka_unit_test(running_out_of_memory_reaches_the_failure_hook),
    };
    return !ls_set_hooks(&HOOKS, NULL) || RUN_TESTS(tests);
}
