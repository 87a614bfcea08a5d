#include "base/cpu.h"
#include "support/test.h"

#include <fenv.h>
#include <lockstep/game.h>
#include <math.h>

enum { ROUNDS = 200000, SAMPLES = 4096 };
static const double turn = 2 * M_PI / LS_FIXED_ONE;

// Of any size, and often at or beside a limit or a power of two.
static int32_t any_value(uint64_t *seed) {
    uint32_t shift = draw(seed, 32), bits = draw(seed, UINT32_MAX);
    if (draw(seed, 4) == 0)
        bits = (UINT32_C(1) << shift) + bits % 3 - 1;
    else
        bits >>= shift;
    return (int32_t)(draw(seed, 2) ? bits : 0U - bits);
}

static ls_vec2 any_vector(uint64_t *seed) {
    ls_fixed x = any_value(seed);
    return ls_vec2_of(x, any_value(seed));
}

static uint32_t root_bit_by_bit(uint64_t number) {
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= number)
            root |= bit;
    return (uint32_t)root;
}

static int64_t saturated(int64_t value) {
    if (value < INT32_MIN)
        return INT32_MIN;
    return value > INT32_MAX ? INT32_MAX : value;
}

static int64_t floored(int64_t product) { return product / 65536 - (product % 65536 < 0); }

static void assert_near(int32_t value, double truth, double error) {
    if (fabs(value - truth) >= error)
        fail_msg("%d is not within %g of %.4f", value, error, truth);
}

static void check_roots_and_quotients(int rounds) {
    uint64_t seed = 1;
    for (int round = 0; round < rounds; round++) {
        int32_t a = any_value(&seed), b = any_value(&seed);
        uint64_t wide = (uint64_t)(uint32_t)a << 32 | (uint32_t)b;
        uint64_t square = (uint64_t)(uint32_t)a * (uint32_t)a;
        assert_int_equal(ls_isqrt32((uint32_t)a), root_bit_by_bit((uint32_t)a));
        assert_int_equal(ls_isqrt64(wide), root_bit_by_bit(wide));
        assert_int_equal(ls_isqrt64(square), (uint32_t)a);
        assert_int_equal(ls_isqrt64(square - 1), (uint32_t)a - 1);
        assert_int_equal(ls_fixed_sqrt(a), a < 0 ? 0 : root_bit_by_bit((uint64_t)a << 16));
        assert_int_equal(ls_divide32(a, b), b ? saturated((int64_t)a / b) : 0);
        assert_int_equal(ls_fixed_div(a, b), b ? saturated((int64_t)a * 65536 / b) : 0);
    }
}

TEST(roots_and_quotients_equal_the_slow_forms) { check_roots_and_quotients(ROUNDS); }

TEST(the_rounding_mode_changes_nothing) {
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(fesetround(modes[i]), 0);
        check_roots_and_quotients(ROUNDS / 10);
    }
    fesetround(FE_TONEAREST);
}

TEST(a_32_bit_root_steps_at_every_square) {
    for (uint32_t root = 1; root <= 65536; root++) {
        assert_int_equal(ls_isqrt32(root * root - 1), root - 1);
        assert_int_equal(ls_isqrt32(root * root), root % 65536);
    }
}

TEST(products_round_down_and_wrap) {
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        int32_t a = any_value(&seed), b = any_value(&seed), amount = any_value(&seed);
        assert_int_equal(ls_fixed_mul(a, b), (int32_t)floored((int64_t)a * b));
        assert_int_equal(ls_fixed_lerp(a, b, amount),
                         (int32_t)(a + floored(((int64_t)b - a) * amount)));
        assert_int_equal(ls_fixed_lerp(a, b, LS_FIXED_ONE), b);
        assert_int_equal(ls_fixed_round(a), floored((int64_t)a + 32768));
    }
}

TEST(overflow_is_as_stated) {
    const ls_vec2 least = {LS_FIXED_MIN, LS_FIXED_MIN}, most = {LS_FIXED_MAX, LS_FIXED_MAX};
    assert_int_equal(ls_fixed_add(LS_FIXED_MAX, 1), LS_FIXED_MIN);
    assert_int_equal(ls_fixed_sub(LS_FIXED_MIN, 1), LS_FIXED_MAX);
    assert_int_equal(ls_fixed_from_int(32768), LS_FIXED_MIN);
    assert_int_equal(ls_divide32(INT32_MIN, -1), INT32_MAX);
    assert_int_equal(ls_fixed_div(LS_FIXED(-300), 1), LS_FIXED_MIN);
    assert_int_equal(ls_isqrt64(UINT64_MAX), UINT32_MAX);
    assert_int_equal(ls_vec2_length_squared(least), UINT64_C(1) << 63);
    assert_int_equal(ls_vec2_dot(least, least), INT64_MIN);
    assert_int_equal(ls_vec2_length(least), LS_FIXED_MAX);
    assert_int_equal(ls_vec2_distance_squared(least, most), UINT64_MAX);
    assert_int_equal(ls_vec2_distance(least, most), LS_FIXED_MAX);
}

TEST(long_vectors_keep_exact_products) {
    const ls_vec2 a = {LS_FIXED(3000), LS_FIXED(-4000)}, b = {LS_FIXED(4000), LS_FIXED(3000)};
    assert_int_equal(ls_vec2_length(a), LS_FIXED(5000));
    assert_int_equal(ls_vec2_length_squared(a), ls_fixed_squared(LS_FIXED(5000)));
    assert_int_equal(ls_vec2_dot(a, b), 0);
    assert_int_equal(ls_vec2_cross(a, b), INT64_C(25000000) << 32);
    assert_int_equal(ls_vec2_distance_squared(a, b), UINT64_C(50000000) << 32);
    assert_int_equal(ls_vec2_lerp(a, b, LS_FIXED(0.5)).y, LS_FIXED(-500));
}

TEST(sine_and_cosine_hold_their_error_at_every_angle) {
    for (ls_fixed angle = -LS_FIXED_ONE; angle <= LS_FIXED_ONE; angle++) {
        assert_near(ls_sin(angle), sin(angle * turn) * LS_FIXED_ONE, 0.51);
        assert_near(ls_cos(angle), cos(angle * turn) * LS_FIXED_ONE, 0.51);
    }
    assert_int_equal(ls_sin(LS_DEGREES(90)), LS_FIXED_ONE);
    assert_int_equal(ls_cos(LS_FIXED_MAX), ls_cos(-1));
}

TEST(vector_functions_hold_their_error) {
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        ls_vec2 v = any_vector(&seed), unit = ls_vec2_normalise(v);
        double length = fmax(hypot(v.x, v.y), 1) / LS_FIXED_ONE;
        assert_near(unit.x, v.x / length, 1.2);
        assert_near(unit.y, v.y / length, 1.2);
        assert_near(ls_vec2_angle(v), atan2(v.y, v.x) / turn, 0.54);

        ls_fixed angle = any_value(&seed);
        ls_vec2 half = {v.x / 2, v.y / 2}, turned = ls_vec2_rotate(half, angle);
        double error = 2 + 0.51 * (fabs((double)half.x) + fabs((double)half.y)) / LS_FIXED_ONE;
        assert_near(turned.x, half.x * cos(angle * turn) - half.y * sin(angle * turn), error);
        assert_near(turned.y, half.x * sin(angle * turn) + half.y * cos(angle * turn), error);
    }
    assert_int_equal(ls_atan2(0, 0), 0);
    assert_int_equal(ls_atan2(7, -7), LS_DEGREES(135));
    assert_int_equal(ls_atan2(LS_FIXED_MIN, 0), LS_DEGREES(-90));
}

LS_INLINE uint32_t fold_all(const int32_t *xs, const int32_t *ys) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        int32_t x = xs[i], y = ys[i];
        ls_vec2 unit = ls_vec2_normalise(ls_vec2_of(x, y));
        uint32_t mixed = ls_isqrt32((uint32_t)x);
        mixed = mixed * 31 + (uint32_t)ls_divide32(x, y);
        mixed = mixed * 31 + (uint32_t)ls_fixed_mul(x, y);
        mixed = mixed * 31 + (uint32_t)ls_fixed_div(x, y);
        mixed = mixed * 31 + (uint32_t)ls_fixed_sqrt(y);
        mixed = mixed * 31 + (uint32_t)ls_sin(x);
        mixed = mixed * 31 + (uint32_t)ls_atan2(y, x);
        mixed = (mixed * 31 + (uint32_t)unit.x) * 31 + (uint32_t)unit.y;
        sum += mixed * (2 * i + 1);
    }
    return sum;
}

LS_PP_AVX2 static uint32_t fold_avx2(const int32_t *xs, const int32_t *ys) {
    return fold_all(xs, ys);
}

LS_PP_AVX512 static uint32_t fold_avx512(const int32_t *xs, const int32_t *ys) {
    return fold_all(xs, ys);
}

// Modules inline this maths, so a change to the pinned value needs a new LS_SIMULATION_VERSION.
TEST(every_vector_width_gives_the_pinned_bits) {
    const uint32_t pinned = 0x2110ccee;
    int32_t xs[SAMPLES], ys[SAMPLES];
    uint64_t seed = 4;
    for (size_t i = 0; i < SAMPLES; i++) {
        xs[i] = any_value(&seed);
        ys[i] = any_value(&seed);
    }
    assert_int_equal(fold_all(xs, ys), pinned);
    if (ls_simd_available() >= LS_SIMD_AVX2)
        assert_int_equal(fold_avx2(xs, ys), pinned);
    if (ls_simd_available() >= LS_SIMD_AVX512)
        assert_int_equal(fold_avx512(xs, ys), pinned);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_and_quotients_equal_the_slow_forms),
        cmocka_unit_test(the_rounding_mode_changes_nothing),
        cmocka_unit_test(a_32_bit_root_steps_at_every_square),
        cmocka_unit_test(products_round_down_and_wrap),
        cmocka_unit_test(overflow_is_as_stated),
        cmocka_unit_test(long_vectors_keep_exact_products),
        cmocka_unit_test(sine_and_cosine_hold_their_error_at_every_angle),
        cmocka_unit_test(vector_functions_hold_their_error),
        cmocka_unit_test(every_vector_width_gives_the_pinned_bits),
    };
    return RUN_TESTS(tests);
}
