#include "twin.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/numbers.h"
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { ID, TEAM, X, Y, VX, VY, GOAL_X, GOAL_Y, HP, COOLDOWN, RNG, NEAREST, FIELDS };
enum { PAGE_ROWS = 1040, CELL_BITS = 17, VECTOR = 8 }; // Not 1,024: columns would share cache sets.

typedef struct page {
    int32_t field[FIELDS][PAGE_ROWS];
} page;

struct twin {
    int32_t size;
    uint32_t units, page_count, side, tick, threads;
    page *pages, *sorted;
    uint64_t *page_hashes, root;
    // By cell, with an empty border; then by slot. A place is two 16-bit coarse coordinates.
    uint32_t *starts, *places, *rows;
    int32_t *teams;
    void (*update)(const twin *self, page *restrict units, uint32_t count);
    _Alignas(64) atomic_uint released;
    _Alignas(64) atomic_uint finished;
};

static uint32_t rows_of(const twin *self, uint32_t number) {
    return ls_min_u32(PAGE_ROWS, self->units - number * PAGE_ROWS);
}

LS_INLINE uint32_t cell_at(uint32_t side, const page *units, uint32_t row) {
    return (uint32_t)(units->field[Y][row] >> CELL_BITS) * side + side +
           (uint32_t)(units->field[X][row] >> CELL_BITS) + 1;
}

LS_INLINE uint32_t place_at(const page *units, uint32_t row) {
    return (uint32_t)units->field[Y][row] >> COARSE_BITS << 16 |
           (uint16_t)(units->field[X][row] >> COARSE_BITS);
}

// Doubles give the exact integer root and quotients at these sizes, and they vectorise.
LS_INLINE void move(page *restrict units, uint32_t count, const int32_t (*pushes)[PAGE_ROWS],
                    int32_t size) {
    int32_t(*f)[PAGE_ROWS] = units->field;
    for (size_t i = 0; i < count; i++) {
        int32_t x = f[X][i], y = f[Y][i], goal_x = f[GOAL_X][i], goal_y = f[GOAL_Y][i];
        double tx = (goal_x - x) >> COARSE_BITS, ty = (goal_y - y) >> COARSE_BITS;
        int32_t length = ls_max32((int32_t)sqrt(tx * tx + ty * ty), 1), far = -(length >= ARRIVED);
        uint32_t first = crowd_roll((uint32_t)f[RNG][i]), second = crowd_roll(first);
        f[GOAL_X][i] = (goal_x & far) | (crowd_goal(x, first, size) & ~far);
        f[GOAL_Y][i] = (goal_y & far) | (crowd_goal(y, second, size) & ~far);
        f[RNG][i] = (f[RNG][i] & far) | ((int32_t)second & ~far);
        f[VX][i] += (((int32_t)(SPEED * tx / length) - f[VX][i]) >> 3) + (pushes[0][i] >> 10);
        f[VY][i] += (((int32_t)(SPEED * ty / length) - f[VY][i]) >> 3) + (pushes[1][i] >> 10);
        f[X][i] = ls_clamp32(x + f[VX][i], 0, size - 1);
        f[Y][i] = ls_clamp32(y + f[VY][i], 0, size - 1);
        int32_t hit = -(f[COOLDOWN][i] == 0), hp = f[HP][i] + (((f[NEAREST][i] >> 12) - 64) & hit);
        f[HP][i] = hp + (FULL_HP & -(hp <= 0));
        f[COOLDOWN][i] += (hit & TICKS_A_HIT) - 1;
    }
}

static void update_plain(const twin *self, page *restrict units, uint32_t count) {
    int32_t pushes[2][PAGE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t own = place_at(units, i), push_x = 0, push_y = 0;
        int32_t nearest = SIGHT_SQUARED;
        const uint32_t *cell = self->starts + cell_at(self->side, units, i) - self->side;
        for (int line = 0; line < 3; line++, cell += self->side)
            for (uint32_t slot = cell[-1]; slot < cell[2]; slot++) {
                int32_t dx = (int16_t)(own - self->places[slot]);
                int32_t dy = (int16_t)((own >> 16) - (self->places[slot] >> 16));
                int32_t squared = dx * dx + dy * dy;
                int32_t weight = ls_max32(PUSH_SQUARED - squared, 0) >> 2;
                push_x += (uint32_t)(dx * weight);
                push_y += (uint32_t)(dy * weight);
                bool enemy = self->teams[slot] != units->field[TEAM][i];
                nearest = ls_min32(nearest, enemy ? squared : nearest);
            }
        pushes[0][i] = (int32_t)push_x;
        pushes[1][i] = (int32_t)push_y;
        units->field[NEAREST][i] = nearest;
    }
    move(units, count, (const int32_t(*)[PAGE_ROWS])pushes, self->size);
}

#ifdef __x86_64__
// Eight candidates at a time. A lane that does not count gets the largest unsigned distance.
LS_TARGET_AVX2 static void update_avx2(const twin *self, page *restrict units, uint32_t count) {
    const __m256i lanes = _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8);
    const __m256i reach = _mm256_set1_epi32(PUSH_SQUARED);
    const uint32_t side = self->side, *starts = self->starts, *places = self->places;
    const int32_t *teams = self->teams;
    int32_t pushes[2][PAGE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        const __m256i own = _mm256_set1_epi32((int32_t)place_at(units, i));
        const __m256i own_team = _mm256_set1_epi32(units->field[TEAM][i]);
        __m256i along_x = _mm256_setzero_si256(), along_y = along_x;
        __m256i least = _mm256_set1_epi32(SIGHT_SQUARED);
        const uint32_t *cell = starts + cell_at(side, units, i) - side;
        for (int line = 0; line < 3; line++, cell += side)
            for (size_t slot = cell[-1], end = cell[2];;) {
                __m256i away = _mm256_sub_epi16(own, _mm256_loadu_si256((void *)(places + slot)));
                __m256i spare = _mm256_cmpgt_epi32(lanes, _mm256_set1_epi32((int32_t)(end - slot)));
                __m256i squared = _mm256_or_si256(spare, _mm256_madd_epi16(away, away));
                __m256i weight =
                    _mm256_srli_epi32(_mm256_sub_epi32(reach, _mm256_min_epu32(reach, squared)), 2);
                along_x = _mm256_add_epi32(along_x, _mm256_madd_epi16(weight, away));
                along_y = _mm256_add_epi32(along_y,
                                           _mm256_madd_epi16(_mm256_slli_epi32(weight, 16), away));
                __m256i friends =
                    _mm256_cmpeq_epi32(own_team, _mm256_loadu_si256((void *)(teams + slot)));
                least = _mm256_min_epu32(least, _mm256_or_si256(friends, squared));
                slot += VECTOR;
                if (slot >= end)
                    break;
            }
        __m256i both = _mm256_add_epi32(_mm256_unpacklo_epi32(along_x, along_y),
                                        _mm256_unpackhi_epi32(along_x, along_y));
        __m128i sum =
            _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
        uint64_t pair =
            (uint64_t)_mm_cvtsi128_si64(_mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum)));
        pushes[0][i] = (int32_t)pair;
        pushes[1][i] = (int32_t)(pair >> 32);
        __m128i low =
            _mm_min_epu32(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
        low = _mm_min_epu32(low, _mm_unpackhi_epi64(low, low));
        units->field[NEAREST][i] = _mm_cvtsi128_si32(_mm_min_epu32(low, _mm_srli_epi64(low, 32)));
    }
    move(units, count, (const int32_t(*)[PAGE_ROWS])pushes, self->size);
}
#endif

static void *touched(size_t count, size_t size) {
    return memset(ls_allocate_aligned(count * size), 0, count * size);
}

twin *twin_create(Crowd crowd) {
    twin *self = touched(1, sizeof *self);
    self->size = crowd_size(crowd.units);
    self->units = (uint32_t)crowd.units;
    self->side = (uint32_t)(self->size >> CELL_BITS) + 2;
    self->page_count = ls_divide_up(self->units, PAGE_ROWS);
    self->pages = touched(self->page_count, sizeof(page));
    self->sorted = touched(self->page_count, sizeof(page));
    self->page_hashes = touched(self->page_count, sizeof *self->page_hashes);
    self->starts = touched((size_t)self->side * self->side + 2, sizeof *self->starts);
    self->places = touched(self->units + VECTOR, sizeof *self->places);
    self->teams = touched(self->units + VECTOR, sizeof *self->teams);
    self->rows = touched(self->units, sizeof *self->rows);
    self->update = update_plain;
#ifdef __x86_64__
    self->update = ls_cpu_simd >= LS_SIMD_AVX2 ? update_avx2 : update_plain;
#endif
    for (int32_t id = 0; id < crowd.units; id++) {
        Position at;
        Walk walk;
        crowd_start(&crowd, id, &at, &walk);
        const int32_t fields[FIELDS] = {id,
                                        id % 2,
                                        at.x,
                                        at.y,
                                        0,
                                        0,
                                        walk.goal_x,
                                        walk.goal_y,
                                        FULL_HP,
                                        id % TICKS_A_HIT,
                                        (int32_t)walk.rng,
                                        SIGHT_SQUARED};
        for (int field = 0; field < FIELDS; field++)
            self->pages[id / PAGE_ROWS].field[field][id % PAGE_ROWS] = fields[field];
    }
    return self;
}

void twin_destroy(twin *self) {
    void *owned[] = {self->pages,  self->sorted, self->page_hashes, self->starts,
                     self->places, self->teams,  self->rows,        self};
    for (size_t i = 0; i < LS_COUNT_OF(owned); i++)
        ls_free_aligned(owned[i]);
}

static void sort_into_cells(const twin *self) {
    const uint32_t side = self->side, cells = side * side;
    uint32_t *restrict next = self->starts + 1, *restrict places = self->places;
    uint32_t *restrict rows = self->rows;
    int32_t *restrict teams = self->teams;
    memset(next, 0, (cells + 1) * sizeof *next);
    for (uint32_t number = 0; number < self->page_count; number++)
        for (uint32_t row = 0, count = rows_of(self, number); row < count; row++)
            next[cell_at(side, &self->pages[number], row) + 1]++;
    for (uint32_t cell = 0, sum = 0; cell <= cells; cell++)
        next[cell] = sum += next[cell];
    for (uint32_t number = 0; number < self->page_count; number++) {
        const page *units = &self->pages[number];
        for (uint32_t row = 0, count = rows_of(self, number); row < count; row++) {
            uint32_t slot = next[cell_at(side, units, row)]++;
            places[slot] = place_at(units, row);
            teams[slot] = units->field[TEAM][row];
            rows[slot] = number << 11 | row;
        }
    }
}

// NEAREST is about to be rewritten, so it stays behind.
static void sort_pages(twin *self) {
    for (uint32_t number = 0; number < self->page_count; number++)
        for (uint32_t row = 0, count = rows_of(self, number); row < count; row++) {
            uint32_t source = self->rows[number * PAGE_ROWS + row];
            const page *restrict from = &self->pages[source >> 11];
            page *restrict to = &self->sorted[number];
            for (int field = 0; field < NEAREST; field++)
                to->field[field][row] = from->field[field][source & 2047];
        }
    page *old = self->pages;
    self->pages = self->sorted;
    self->sorted = old;
}

static void update_pages(twin *self, uint32_t thread) {
    for (uint32_t number = self->page_count * thread / self->threads;
         number < self->page_count * (thread + 1) / self->threads; number++) {
        self->update(self, &self->pages[number], rows_of(self, number));
        self->page_hashes[number] = ls_hash(&self->pages[number], sizeof(page));
    }
}

// It polls, since waking a thread would take a good part of a tick.
static void *assist(void *data) {
    twin *self = data;
    for (uint32_t done = 0, released; (released = atomic_load(&self->released)) != UINT32_MAX;)
        if (released == done) {
            sched_yield();
        } else {
            update_pages(self, 1);
            atomic_store(&self->finished, ++done);
        }
    return NULL;
}

void twin_run(twin *self, uint32_t ticks, uint32_t threads) {
    pthread_t assistant;
    self->threads = threads;
    atomic_store(&self->released, 0);
    atomic_store(&self->finished, 0);
    LS_ASSERT(threads == 1 || !pthread_create(&assistant, NULL, assist, self));
    for (uint32_t done = 1; done <= ticks; done++) {
        sort_into_cells(self);
        if (self->tick++ % TICKS_A_SORT == 0)
            sort_pages(self);
        atomic_store(&self->released, done);
        update_pages(self, 0);
        while (threads > 1 && atomic_load(&self->finished) != done)
            sched_yield();
        self->root = ls_hash(self->page_hashes, self->page_count * sizeof *self->page_hashes);
    }
    atomic_store(&self->released, UINT32_MAX);
    LS_ASSERT(threads == 1 || !pthread_join(assistant, NULL));
}

uint64_t twin_checksum(const twin *self) {
    uint64_t sum = 0;
    for (uint32_t unit = 0; unit < self->units; unit++) {
        const page *units = &self->pages[unit / PAGE_ROWS];
        uint32_t row = unit % PAGE_ROWS;
        sum += crowd_checksum_part(units->field[ID][row], units->field[HP][row],
                                   units->field[X][row], units->field[Y][row]);
    }
    return sum;
}
