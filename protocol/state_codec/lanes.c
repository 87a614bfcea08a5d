// Codes one lane, which is a column of 32-bit values, for up to 64 rows.
//
// Each value is predicted, and only the residual (the value minus its prediction) is written. The
// encoder tries two predictors and names the better in one bit. For rows with a baseline these are
// the baseline's value, and a linear extrapolation from two baselines, which is exact for steady
// motion. For new rows they are zero, and the previous row's value. Residuals are zigzag-mapped to
// unsigned numbers and written as Exp-Golomb codes, whose order is chosen for each lane. Where many
// residuals are zero, the subset of rows that have one is written first, and the others cost
// nothing more. A subset is written as none, all, a bit for each row, or the gaps between rows.
#include "state_codec/lanes.h"

#include "base/cpu.h"

#define ORDER_BITS 5
#define MAX_ORDER 31
// When lengths are estimated, larger codes are capped at this order. That can only make the chosen
// order worse, and never a value wrong.
#define MAX_ROUGH_ORDER 29
#define ROUGH_LIMIT (1u << MAX_ROUGH_ORDER)

static const uint32_t zeros[LS_PAGE_ROWS];

// The unary prefixes of a subset, with the first bit lowest.
enum { SUBSET_NONE = 0, SUBSET_ALL = 1, SUBSET_FLAGS = 3, SUBSET_GAPS = 7 };

typedef struct coding {
    uint32_t order, bits;
} coding;

static uint32_t gap_order(uint32_t count, uint32_t total) {
    return ls_bit_length(total / count / 2);
}

static uint32_t gaps_length(uint64_t picks, uint32_t total) {
    uint32_t count = ls_count_rows(picks), order = gap_order(count, total);
    uint32_t bits = ls_code_length(count - 1, 0);
    for (uint32_t next = 0; picks && bits < total;) {
        uint32_t pick = ls_take_row(&picks);
        bits += ls_code_length(pick - next, order);
        next = pick + 1;
    }
    return bits;
}

// `picks` is a subset of the first `total` bits.
static void put_picks(ls_bit_writer *writer, uint64_t picks, uint32_t total) {
    if (!picks) {
        ls_put_bits(writer, SUBSET_NONE, 1);
    } else if (picks == ls_first_rows(total)) {
        ls_put_bits(writer, SUBSET_ALL, 2);
    } else if (gaps_length(picks, total) >= total) {
        ls_put_bits(writer, SUBSET_FLAGS, 3);
        ls_put_bits(writer, (uint32_t)picks, ls_min_u32(total, 32));
        ls_put_bits(writer, picks >> 32, ls_max_u32(total, 32) - 32);
    } else {
        uint32_t count = ls_count_rows(picks), order = gap_order(count, total);
        ls_put_bits(writer, SUBSET_GAPS, 3);
        ls_put_code(writer, count - 1, 0);
        for (uint32_t next = 0; picks;) {
            uint32_t pick = ls_take_row(&picks);
            ls_put_code(writer, pick - next, order);
            next = pick + 1;
        }
    }
}

static uint64_t get_gaps(ls_bit_reader *reader, uint32_t total) {
    uint32_t more = ls_get_code(reader, 0), next = 0;
    uint64_t picks = 0;
    reader->failed |= more >= total;
    for (uint32_t i = 0; i <= more && !reader->failed; i++) {
        uint32_t gap = ls_get_code(reader, gap_order(more + 1, total));
        reader->failed |= gap >= total - next;
        if (reader->failed)
            return 0;
        picks |= ls_row_bit(next + gap);
        next += gap + 1;
    }
    return picks;
}

static uint64_t get_picks(ls_bit_reader *reader, uint32_t total) {
    if (!ls_get_bits(reader, 1))
        return 0;
    if (!ls_get_bits(reader, 1))
        return ls_first_rows(total);
    if (ls_get_bits(reader, 1))
        return get_gaps(reader, total);
    uint64_t low = ls_get_bits(reader, ls_min_u32(total, 32));
    return low | (uint64_t)ls_get_bits(reader, ls_max_u32(total, 32) - 32) << 32;
}

LS_INLINE void ls_put_subset_inline(ls_bit_writer *writer, uint64_t subset, uint64_t candidates) {
    LS_DEBUG_ASSERT(!(subset & ~candidates));
    uint64_t picks = 0;
    for (uint64_t rows = subset; rows;)
        picks |= ls_row_bit(ls_count_rows(candidates & (ls_row_bit(ls_take_row(&rows)) - 1)));
    put_picks(writer, picks, ls_count_rows(candidates));
}

LS_AVX2_DISPATCH_VOID(ls_put_subset, (ls_bit_writer * writer, uint64_t subset, uint64_t candidates),
                      (writer, subset, candidates));

uint64_t ls_get_subset(ls_bit_reader *reader, uint64_t candidates) {
    uint64_t subset = 0, picks = get_picks(reader, ls_count_rows(candidates));
    if (candidates == LS_ALL_ROWS)
        return picks;
    for (; picks; picks >>= 1)
        subset |= (picks & 1) << ls_take_row(&candidates);
    return subset;
}

// What the second predictor expects of rows with a base. The product is split to stay in 32 bits.
static void extrapolate(const ls_lane_bases *bases, uint32_t *restrict expected) {
    const uint32_t *base = bases->base, *older = bases->older;
    uint32_t count = bases->count, weight = bases->weight;
    for (uint32_t i = 0; weight == 256 && i < count; i++)
        expected[i] = 2 * base[i] - older[i];
    for (uint32_t i = 0; weight != 256 && i < count; i++) {
        uint32_t moved = base[i] - older[i];
        expected[i] = base[i] + (uint32_t)((int32_t)moved >> 8) * weight +
                      (((moved & 255) * weight + 128) >> 8);
    }
}

// The bit length, or one more, of a number from 1 to 2^31 - 1. Unlike counting zeros, it
// vectorises.
static inline uint32_t rough_length(uint32_t value) {
    float rounded = (float)(int32_t)value;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return (bits >> 23) - 126;
}

static inline uint32_t capped(uint32_t code) {
    return (code & (ROUGH_LIMIT - 1)) | (code >= ROUGH_LIMIT ? ROUGH_LIMIT : 0);
}

// Returns about the sum of the codes' bit lengths.
static uint32_t subtract(const uint32_t *values, const uint32_t *expected, uint32_t count,
                         uint32_t *restrict codes) {
    uint32_t width = 0;
    for (uint32_t i = 0; i < count; i++) {
        codes[i] = ls_zigzag32(values[i] - expected[i]);
        width += rough_length(capped(codes[i]) * 2 + 1) - 1;
    }
    return width;
}

static uint32_t length_at_order(const uint32_t *codes, uint32_t count, uint32_t order) {
    uint32_t width = 0;
    for (uint32_t i = 0; i < count; i++)
        width += rough_length(capped(codes[i]) + (1u << order));
    return 2 * width - count * (order + 1);
}

// The length is nearly convex in the order, so walk downhill from a guess.
static coding choose_order(const uint32_t *codes, uint32_t count, uint32_t total_width) {
    if (count == 1) {
        uint32_t order = ls_min_u32(ls_bit_length(codes[0]), MAX_ORDER);
        return (coding){order, order + 1};
    }
    uint32_t guess = ls_min_u32(total_width / count, MAX_ROUGH_ORDER);
    coding best = {guess, length_at_order(codes, count, guess)};
    while (best.order > 0) {
        uint32_t bits = length_at_order(codes, count, best.order - 1);
        if (bits >= best.bits)
            break;
        best = (coding){best.order - 1, bits};
    }
    return best;
}

static void put_codes(ls_bit_writer *writer, const uint32_t *codes, uint32_t count,
                      uint32_t order) {
    ls_bit_writer local = *writer; // Stays in registers, which byte stores might otherwise alias.
    ls_put_bits(&local, order, ORDER_BITS);
    for (uint32_t i = 0; i < count; i++)
        ls_put_code(&local, codes[i], order);
    *writer = local;
}

// Codes every row, or only those that missed their prediction, whichever is shorter.
static void put_residuals(ls_bit_writer *writer, const uint32_t *codes, uint32_t count,
                          uint32_t total_width) {
    uint64_t picks = ls_differing_rows(codes, zeros, count);
    uint32_t misses[LS_PAGE_ROWS], miss_count = ls_count_rows(picks);
    if (!picks) {
        put_picks(writer, 0, count);
        return;
    }
    coding dense = {0, UINT32_MAX}, sparse = dense;
    if (miss_count * 3 > count)
        dense = choose_order(codes, count, total_width);
    // A flag for each row pays where zeros are common, or where the order makes them long.
    if (dense.bits == UINT32_MAX || (count - miss_count) * (dense.order + 2) > count) {
        miss_count = 0;
        for (uint64_t left = picks; left;)
            misses[miss_count++] = codes[ls_take_row(&left)] - 1;
        sparse = choose_order(misses, miss_count, total_width);
        sparse.bits += count;
    }
    if (sparse.bits < dense.bits) {
        put_picks(writer, picks, count);
        put_codes(writer, misses, miss_count, sparse.order);
    } else {
        put_picks(writer, ls_first_rows(count), count);
        put_codes(writer, codes, count, dense.order);
    }
}

LS_INLINE void ls_put_lane_inline(ls_bit_writer *writer, const ls_lane_bases *bases,
                                  const uint32_t *values) {
    LS_ASSERT(bases->count >= 1 && bases->count <= LS_PAGE_ROWS);
    uint32_t count = bases->count, expected[LS_PAGE_ROWS], codes[2][LS_PAGE_ROWS];
    if (bases->base) {
        extrapolate(bases, expected);
    } else {
        expected[0] = 0;
        memcpy(expected + 1, values, (count - 1) * sizeof *values);
    }
    uint32_t widths[] = {subtract(values, bases->base ? bases->base : zeros, count, codes[0]),
                         subtract(values, expected, count, codes[1])};
    bool follows = widths[1] < widths[0];
    ls_put_bits(writer, follows, 1);
    put_residuals(writer, codes[follows], count, widths[follows]);
}

LS_AVX2_DISPATCH_VOID(ls_put_lane,
                      (ls_bit_writer * writer, const ls_lane_bases *bases, const uint32_t *values),
                      (writer, bases, values));

LS_INLINE void ls_get_lane_inline(ls_bit_reader *reader, const ls_lane_bases *bases,
                                  uint32_t *values) {
    uint32_t count = bases->count;
    bool follows = ls_get_bits(reader, 1);
    if (follows && bases->base)
        extrapolate(bases, values);
    else
        memcpy(values, bases->base ? bases->base : zeros, count * sizeof *values);
    uint64_t picks = get_picks(reader, count);
    uint32_t order = picks ? ls_get_bits(reader, ORDER_BITS) : 0;
    uint32_t least = picks != ls_first_rows(count);
    ls_bit_reader local = *reader;
    while (picks)
        values[ls_take_row(&picks)] += ls_unzigzag32(ls_get_code(&local, order) + least);
    *reader = local;
    for (uint32_t i = 1; follows && !bases->base && i < count; i++)
        values[i] += values[i - 1];
}

LS_AVX2_DISPATCH_VOID(ls_get_lane,
                      (ls_bit_reader * reader, const ls_lane_bases *bases, uint32_t *values),
                      (reader, bases, values));
