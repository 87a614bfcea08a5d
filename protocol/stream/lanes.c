#include "stream/lanes.h"

#define ORDER_BITS 5
#define MAX_ORDER 31

// The unary prefixes of a subset, as they lie in the stream.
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

void ls_put_subset(ls_bit_writer *writer, uint64_t subset, uint64_t candidates) {
    uint64_t picks = 0;
    for (uint64_t rows = subset; rows;)
        picks |= ls_row_bit(ls_count_rows(candidates & (ls_row_bit(ls_take_row(&rows)) - 1)));
    put_picks(writer, picks, ls_count_rows(candidates));
}

uint64_t ls_get_subset(ls_bit_reader *reader, uint64_t candidates) {
    uint64_t subset = 0;
    for (uint64_t picks = get_picks(reader, ls_count_rows(candidates)); picks; picks >>= 1)
        subset |= (picks & 1) << ls_take_row(&candidates);
    return subset;
}

// What the second predictor adds to the first. Only bits 8 to 39 of the product matter, so the
// unsigned shift rounds down as a signed one would.
static inline uint32_t extrapolate(uint32_t base, uint32_t older, uint32_t weight) {
    return (uint32_t)((uint64_t)((int64_t)(int32_t)(base - older) * weight + 128) >> 8);
}

static uint32_t length_at_order(const uint32_t *codes, uint32_t count, uint32_t order) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++)
        bits += ls_code_length(codes[i], order);
    return bits;
}

// The length is nearly convex in the order, so walk downhill from a guess.
static coding choose_order(const uint32_t *codes, uint32_t count, uint32_t total_width) {
    uint32_t guess = ls_min_u32(total_width / count, MAX_ORDER);
    coding best = {guess, length_at_order(codes, count, guess)};
    while (best.order > 0) {
        uint32_t bits = length_at_order(codes, count, best.order - 1);
        if (bits >= best.bits)
            break;
        best = (coding){best.order - 1, bits};
    }
    return best;
}

// Codes every row, or only those that missed their prediction, whichever is shorter.
static void put_residuals(ls_bit_writer *writer, const uint32_t *codes, uint32_t count,
                          uint32_t total_width) {
    uint32_t misses[LS_PAGE_ROWS], miss_count = 0;
    uint64_t picks = 0;
    for (uint32_t i = 0; i < count; i++) {
        misses[miss_count] = codes[i] - 1;
        picks |= (uint64_t)(codes[i] != 0) << i;
        miss_count += codes[i] != 0;
    }
    if (!picks) {
        put_picks(writer, 0, count);
        return;
    }
    coding dense = {0, UINT32_MAX}, sparse = dense;
    if (miss_count * 3 > count)
        dense = choose_order(codes, count, total_width);
    // A flag for each row pays where zeros are common, or where the order makes them dear.
    if (dense.bits == UINT32_MAX || (count - miss_count) * (dense.order + 2) > count) {
        sparse = choose_order(misses, miss_count, total_width);
        sparse.bits += count;
    }
    bool is_sparse = miss_count < count && sparse.bits < dense.bits;
    uint32_t order = is_sparse ? sparse.order : dense.order;
    put_picks(writer, is_sparse ? picks : ls_first_rows(count), count);
    ls_put_bits(writer, order, ORDER_BITS);
    ls_bit_writer local = *writer; // Stays in registers, which byte stores might otherwise alias.
    const uint32_t *chosen = is_sparse ? misses : codes;
    for (uint32_t i = 0, end = is_sparse ? miss_count : count; i < end; i++)
        ls_put_code(&local, chosen[i], order);
    *writer = local;
}

static void put_lane(ls_bit_writer *writer, const ls_row_group *group, uint32_t lane) {
    uint32_t changes[LS_PAGE_ROWS], codes[2][LS_PAGE_ROWS], widths[2] = {0, 0};
    uint32_t count = group->count, changed = 0;
    for (uint32_t i = 0; i < count; i++) {
        changes[i] = group->values[i][lane] - (group->has_base ? group->base[i][lane] : 0);
        changed |= changes[i];
    }
    ls_put_bits(writer, changed != 0, 1);
    if (!changed)
        return;
    for (uint32_t i = 0, previous = 0; i < count; previous = changes[i++]) {
        uint32_t trend = group->has_base ? extrapolate(group->base[i][lane], group->older[i][lane],
                                                       group->weight)
                                         : previous;
        codes[0][i] = ls_zigzag32(changes[i]);
        codes[1][i] = ls_zigzag32(changes[i] - trend);
        widths[0] += ls_bit_length(codes[0][i]);
        widths[1] += ls_bit_length(codes[1][i]);
    }
    bool follows_trend = widths[1] < widths[0];
    ls_put_bits(writer, follows_trend, 1);
    put_residuals(writer, codes[follows_trend], count, widths[follows_trend]);
}

void ls_put_lanes(ls_bit_writer *writer, const ls_row_group *group) {
    for (uint32_t lane = 0; lane < group->lane_count; lane++)
        put_lane(writer, group, lane);
}

static void get_lane(ls_bit_reader *reader, const ls_row_group *group, uint32_t lane) {
    uint32_t count = group->count, previous = 0;
    bool follows_trend = ls_get_bits(reader, 1);
    uint64_t picks = get_picks(reader, count);
    uint32_t order = picks ? ls_get_bits(reader, ORDER_BITS) : 0;
    uint32_t least = picks != ls_first_rows(count);
    for (uint32_t i = 0; i < count; i++, picks >>= 1) {
        uint32_t value = picks & 1 ? ls_unzigzag32(ls_get_code(reader, order) + least) : 0;
        if (follows_trend && group->has_base)
            value += extrapolate(group->base[i][lane], group->older[i][lane], group->weight);
        else if (follows_trend)
            value += previous;
        group->values[i][lane] += value;
        previous = value;
    }
}

void ls_get_lanes(ls_bit_reader *reader, const ls_row_group *group) {
    for (uint32_t i = 0; i < group->count; i++)
        for (uint32_t lane = 0; lane < group->lane_count; lane++)
            group->values[i][lane] = group->has_base ? group->base[i][lane] : 0;
    for (uint32_t lane = 0; lane < group->lane_count; lane++)
        if (ls_get_bits(reader, 1))
            get_lane(reader, group, lane);
}
