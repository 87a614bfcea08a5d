// The crowd ends with the checksums of an independent program for the same rules.
#include "crowd_world.h"
#include "support/test.h"

typedef struct outcome {
    uint64_t checksum, hashes;
} outcome;

static outcome play(Crowd crowd, uint32_t ticks, uint32_t workers, ls_simd simd) {
    ls_error error;
    ls_module *module = ls_module_open(TEST_GAMES "/crowd" MODULE_SUFFIX, &error);
    assert_ok(module, error);
    ls_pool *pool = ls_pool_create(workers, &error);
    assert_ok(pool, error);
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = ls_pool_executor(pool);
    tuning.max_simd = simd;
    ls_world *world = crowd_world(module, crowd, tuning, &error);
    assert_ok(world, error);
    outcome result = {0};
    while (ticks--) {
        assert_ok(ls_world_step(world, NULL, &error), error);
        result.hashes = ls_mix_in(result.hashes, ls_world_hash(world));
    }
    assert_int_equal(ls_world_hash(world), ls_world_hash_from_scratch(world));
    result.checksum = crowd_checksum(world);
    ls_world_destroy(world);
    ls_pool_destroy(pool);
    ls_module_close(module);
    return result;
}

TEST(ends_with_the_reference_checksums) {
    assert_int_equal(play((Crowd){300, 0}, 50, 1, LS_SIMD_AVX512).checksum, 0x7a597d5f3a31b3e1);
    assert_int_equal(play((Crowd){10000, 0}, 100, 2, LS_SIMD_AVX512).checksum, 0xcb5fc9bbbf13e6c2);
    assert_int_not_equal(play((Crowd){300, 0}, 49, 1, LS_SIMD_AVX512).checksum, 0x7a597d5f3a31b3e1);
}

// Large enough that the index is built in bands.
TEST(every_path_and_worker_count_gives_the_scalar_hashes) {
    for (int32_t clumps = 0; clumps <= 40; clumps += 40) {
        Crowd crowd = {20000, clumps};
        uint32_t ticks = clumps ? 2 : 18;
        outcome scalar = play(crowd, ticks, 1, LS_SIMD_SCALAR);
        assert_int_equal(play(crowd, ticks, 2, LS_SIMD_AVX2).hashes, scalar.hashes);
        assert_int_equal(play(crowd, ticks, 7, LS_SIMD_AVX512).hashes, scalar.hashes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_with_the_reference_checksums),
        cmocka_unit_test(every_path_and_worker_count_gives_the_scalar_hashes),
    };
    return RUN_TESTS(tests);
}
