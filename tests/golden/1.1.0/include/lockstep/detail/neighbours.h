// The inlined half of neighbour queries. Games use it through spatial.h.
#ifndef LOCKSTEP_DETAIL_NEIGHBOURS_H
#define LOCKSTEP_DETAIL_NEIGHBOURS_H

#include <lockstep/systems.h>

struct ls_search;

// Entries lie in slots, sorted by cell and then by table and row.
struct ls_index {
    void *const *columns;      // By slot: coarse x, coarse y, then the carried fields.
    const uint32_t *members;   // By slot: the row's number among all rows of the indexed tables.
    const ls_entity *entities; // By that number.
    uint32_t count, coarse_bits, cell_bits;
    // The next run of slots that may lie in the search's box. False when none is left.
    bool (*next_run)(struct ls_search *search);
};

typedef struct ls_search {
    const ls_index *index;
    int32_t left, top, right, bottom; // In coarse units.
    int32_t x, y;
    uint64_t radius_squared; // UINT64_MAX for a box.
    uint32_t slot, end;
    uint32_t progress[6]; // The engine's.
    bool open;
} ls_search;

// `self` minus `other`, in coarse units.
typedef struct ls_offset {
    int32_t x, y, distance_squared;
} ls_offset;

// Adjacent slots, and the runs of slots that hold all their neighbours. Unless the index is folded
// there are three, and the tile lies in the second.
typedef struct ls_tile {
    uint32_t first, count, run_count;
    struct {
        uint32_t begin, end;
    } runs[6];
} ls_tile;

// A tile has at most 4 slots on the scalar path, 8 with AVX2 and 16 with AVX-512.
typedef struct ls_tiles {
    const ls_index *index;
    const ls_tile *tiles;
    void *const *results; // Columns, by member number.
    const void *initial;
    uint32_t tile_count;
    int32_t radius; // In coarse units.
    bool folded;    // Distant cells share slots, so a run may hold entries from anywhere.
} ls_tiles;

// A tile's own entries, side by side.
typedef struct ls_lanes {
    int32_t limits[LS_PP_MAX_LANES]; // Of the squared distance.
    uint32_t slots[LS_PP_MAX_LANES];
    size_t first;
    int32_t radius;
} ls_lanes;

LS_INLINE const ls_index *ls_index_of(ls_context *cx, const ls_system *index) {
    return cx->api->index(cx, index);
}

LS_INLINE int32_t ls_coarse_edge(const ls_index *index, int64_t edge) {
    int64_t inside = edge < INT32_MIN ? INT32_MIN : edge > INT32_MAX ? INT32_MAX : edge;
    return (int32_t)inside >> index->coarse_bits;
}

LS_INLINE ls_search ls_search_box(const ls_index *index, int64_t left, int64_t top, int64_t right,
                                  int64_t bottom) {
    ls_search search;
    memset(&search, 0, sizeof search);
    search.index = index;
    search.left = ls_coarse_edge(index, left), search.right = ls_coarse_edge(index, right);
    search.top = ls_coarse_edge(index, top), search.bottom = ls_coarse_edge(index, bottom);
    search.radius_squared = UINT64_MAX;
    search.open = true;
    return search;
}

// The centre is rounded down as the entries are, so that nearness is mutual.
LS_INLINE ls_search ls_search_circle(const ls_index *index, int32_t x, int32_t y, int32_t radius) {
    int32_t kept = (int32_t)(UINT32_MAX << index->coarse_bits);
    int64_t centre_x = x & kept, centre_y = y & kept;
    ls_search search = ls_search_box(index, centre_x - radius, centre_y - radius, centre_x + radius,
                                     centre_y + radius);
    search.x = x & kept, search.y = y & kept;
    search.radius_squared = (uint64_t)((int64_t)radius * radius);
    search.open = radius >= 0;
    return search;
}

// Finds the next entry in reach. Its slot is `search->slot - 1`.
LS_INLINE bool ls_search_next(ls_search *search, int32_t *x, int32_t *y, uint64_t *squared) {
    const ls_index *index = search->index;
    for (;;) {
        if (search->slot == search->end && !index->next_run(search))
            return false;
        int32_t at_x = ((const int32_t *)index->columns[0])[search->slot];
        int32_t at_y = ((const int32_t *)index->columns[1])[search->slot++];
        if (at_x < search->left || at_x > search->right || at_y < search->top ||
            at_y > search->bottom)
            continue;
        *x = (int32_t)((uint32_t)at_x << index->coarse_bits);
        *y = (int32_t)((uint32_t)at_y << index->coarse_bits);
        uint64_t dx = (uint64_t)((int64_t)*x - search->x), dy = (uint64_t)((int64_t)*y - search->y);
        *squared = search->radius_squared == UINT64_MAX ? 0 : dx * dx + dy * dy;
        if (*squared <= search->radius_squared)
            return true;
    }
}

// Whether two coarse coordinates are within `radius`, for any two 32-bit values.
LS_INLINE bool ls_within(int32_t a, int32_t b, int32_t radius) {
    return (a < b ? (uint32_t)b - (uint32_t)a : (uint32_t)a - (uint32_t)b) <= (uint32_t)radius;
}

LS_INLINE void ls_pp_set_y(void *vector, ls_fixed y) { ((ls_vec2 *)vector)->y = y; }

// clang-format off
// The type A if F is ls_vec2, and otherwise B.
#ifdef __cplusplus
extern "C++" {
template <typename F, typename A, typename B> struct ls_pp_if_vec2 { typedef B type; };
template <typename A, typename B> struct ls_pp_if_vec2<ls_vec2, A, B> { typedef A type; };
}
#define LS_PP_IF_VEC2(F, A, B) LS_PP_TYPEOF(ls_pp_if_vec2<F, A, B>::type)
#else
#define LS_PP_IF_VEC2(F, A, B) LS_PP_TYPEOF(*_Generic((F *)0, ls_vec2 *: (A *)0, default: (B *)0))
#endif

#define LS_PP_S_CHECK_INDEX(i, pass, T, f, m) LS_PP_SECOND(LS_PP_INDEXED_##pass(T, f, m), \
    LS_PP_REQUIRE(0, "an index passes nothing to a body; name " #T " in a with or a carry term");, _)
#define LS_PP_INDEXED_NONE(T, f, m) _,
#define LS_PP_INDEXED_WRONG(T, f, m) LS_PP_REPORT_WRONG m
#define LS_PP_INDEXED_CARRY(T, f, m) _, LS_PP_CARRIED_TYPES(T##_##f##_field, T##_##f, "(carry, " #T ", " #f ")")

// A vec2 is carried as two columns, and a scalar as one. A `part` is what one column was copied from.
// A `column` holds small integers as 32-bit ones: a narrower type would halve a sweep's vectors.
#define LS_PP_CARRIED_TYPES(F, id, term) \
    typedef LS_PP_IF_VEC2(F, ls_fixed, F) ls_pp_part_##id; \
    LS_PP_REQUIRE(LS_PP_IS_NUMBER(ls_pp_part_##id), term " needs a number, a bool, an entity or a vec2"); \
    typedef LS_PP_TYPEOF(+(ls_pp_part_##id)0) ls_pp_column_##id; \
    typedef LS_PP_IF_VEC2(F, ls_vec2, ls_pp_column_##id) ls_pp_wide_##id;
#define LS_PP_HAS_Y(T, f) (sizeof(T##_##f##_field) > sizeof(ls_pp_part_##T##_##f))
#define LS_PP_CARRIED_LOAD(T, f, as) \
    *(as *)&entry->f = (as)columns->f[slot]; if (LS_PP_HAS_Y(T, f)) ls_pp_set_y(&entry->f, columns->ls_pp_y_##f[slot]);

#define LS_PP_CARRIED_CARRY(...) __VA_ARGS__
#define LS_PP_CARRIED_NONE(...)
#define LS_PP_CARRIED_WRONG(...)
#define LS_PP_S_CARRY_MEMBER(i, pass, T, f, m) LS_PP_CARRIED_##pass(ls_pp_wide_##T##_##f f;)
#define LS_PP_S_CARRY_POINTER(i, pass, T, f, m) \
    LS_PP_CARRIED_##pass(const ls_pp_column_##T##_##f *f; const ls_fixed *ls_pp_y_##f;)
#define LS_PP_S_CARRY_BIND(i, pass, T, f, m) LS_PP_CARRIED_##pass( \
    bound.f = (const ls_pp_column_##T##_##f *)*column++; \
    bound.ls_pp_y_##f = LS_PP_HAS_Y(T, f) ? (const ls_fixed *)*column++ : NULL;)
#define LS_PP_S_CARRY_LOAD(i, pass, T, f, m) LS_PP_CARRIED_##pass(LS_PP_CARRIED_LOAD(T, f, ls_pp_column_##T##_##f))
#define LS_PP_S_HIT_MEMBER(i, pass, T, f, m) LS_PP_CARRIED_##pass(T##_##f##_field f;)
#define LS_PP_S_HIT_LOAD(i, pass, T, f, m) LS_PP_CARRIED_##pass(LS_PP_CARRIED_LOAD(T, f, ls_pp_part_##T##_##f))

#define LS_PP_INDEX(Name, ...) \
    typedef struct Name { int32_t x, y; LS_PP_TERMS(CARRY_MEMBER, __VA_ARGS__) } Name; \
    typedef struct Name##_hit { \
        ls_entity entity; uint64_t distance_squared; int32_t x, y; LS_PP_TERMS(HIT_MEMBER, __VA_ARGS__) \
    } Name##_hit; \
    typedef struct Name##_columns { const int32_t *x, *y; LS_PP_TERMS(CARRY_POINTER, __VA_ARGS__) } Name##_columns; \
    LS_INLINE Name##_columns Name##_bind(const ls_index *index) { \
        void *const *column = index->columns; Name##_columns bound; \
        bound.x = (const int32_t *)*column++; bound.y = (const int32_t *)*column++; \
        LS_PP_TERMS(CARRY_BIND, __VA_ARGS__) return bound; } \
    LS_INLINE void Name##_load(const Name##_columns *columns, size_t slot, Name *entry) { \
        entry->x = columns->x[slot]; entry->y = columns->y[slot]; LS_PP_TERMS(CARRY_LOAD, __VA_ARGS__) } \
    LS_INLINE bool Name##_next(ls_search *search, Name##_hit *entry) { \
        if (!ls_search_next(search, &entry->x, &entry->y, &entry->distance_squared)) return false; \
        const Name##_columns bound = Name##_bind(search->index), *columns LS_UNUSED = &bound; \
        const size_t slot = search->slot - 1; \
        entry->entity = search->index->entities[search->index->members[slot]]; \
        LS_PP_TERMS(HIT_LOAD, __VA_ARGS__) return true; } \
    LS_PP_NEAREST(Name) LS_PP_TERM_LIST(Name, __VA_ARGS__) \
    static const ls_system LS_PP_SYSTEM(Name) LS_UNUSED = { \
        #Name, LS_FORM_INDEX, sizeof Name##_terms / sizeof(ls_term), Name##_terms, {NULL, NULL, NULL}, NULL}

#define LS_PP_SEARCH(Name, other, start) \
    for (ls_search other##_search = start; other##_search.open; other##_search.open = false) \
        for (Name##_hit other; Name##_next(&other##_search, &other);)

// The reach doubles from one cell, so a near hit spares the search of a wide radius.
#define LS_PP_NEAREST(Name) \
    LS_INLINE Name##_hit Name##_nearest(const ls_index *index, int32_t x, int32_t y, int32_t radius, \
                                        bool (*accept)(const Name##_hit *, const void *), const void *argument) { \
        Name##_hit best; memset(&best, 0, sizeof best); \
        for (int64_t reach = INT64_C(1) << index->cell_bits;; reach *= 2) { \
            LS_PP_SEARCH(Name, hit, ls_search_circle(index, x, y, reach < radius ? (int32_t)reach : radius)) \
                if ((!best.entity || hit.distance_squared < best.distance_squared || \
                     (hit.distance_squared == best.distance_squared && \
                      ls_entity_index(hit.entity) < ls_entity_index(best.entity))) && \
                    (!accept || accept(&hit, argument))) best = hit; \
            if (best.entity || reach >= radius) return best; } }

// Each candidate is compared with all SIMD lanes of the tile, so no sum runs across a vector. A
// spare SIMD lane has a limit that no distance is below, so the body never sees what lies past the
// tile.
#define LS_PP_SWEEP_TILE(name, Name, Result) \
    LS_INLINE void name##_meet(ls_lanes *tile, Result##_lanes *__restrict sums, const Name##_columns *entries, \
                               size_t slot, size_t end, const uint32_t lanes, const bool own_run, const bool folded) { \
        const int32_t radius LS_UNUSED = tile->radius; \
        if (slot < end) do { \
            LS_PP_OPAQUE(slot); \
            Name other; Name##_load(entries, slot, &other); \
            LS_PP_FOR_EACH_LANE(lane, lanes) { \
                Name self; Name##_load(entries, tile->first + lane, &self); \
                LS_PP_KEEP_LOADS_ABOVE(tile->limits[lane] != -1); \
                Result result; Result##_from_lane(sums, lane, &result); \
                const uint32_t dx = (uint32_t)self.x - (uint32_t)other.x, dy = (uint32_t)self.y - (uint32_t)other.y; \
                const ls_offset offset = {(int32_t)dx, (int32_t)dy, (int32_t)(dx * dx + dy * dy)}; \
                int meets = offset.distance_squared < tile->limits[lane]; \
                if (own_run) meets &= tile->slots[lane] != (uint32_t)slot; \
                if (folded) meets &= (int)ls_within(self.x, other.x, radius) & (int)ls_within(self.y, other.y, radius); \
                if (meets) name##_body(&result, &self, &other, offset); \
                Result##_to_lane(sums, lane, &result); } } while (++slot < end); } \
    LS_INLINE void name##_tile(const ls_tiles *work, const ls_tile *tile, const Name##_columns *entries, \
                               const Result##_columns *results, const uint32_t lanes, const bool folded) { \
        const size_t first = tile->first; const uint32_t count = tile->count; \
        const int32_t limit = work->radius * work->radius; \
        const Result initial = *(const Result *)work->initial; \
        Result##_lanes sums = LS_PP_ZERO; ls_lanes own; own.first = first; own.radius = work->radius; \
        LS_PP_FOR_EACH_LANE(lane, lanes) { \
            own.limits[lane] = lane < count ? limit : INT32_MIN; \
            own.slots[lane] = (uint32_t)first + lane; \
            Result##_to_lane(&sums, lane, &initial); } \
        if (folded) \
            for (uint32_t run = 0; run < tile->run_count; run++) \
                name##_meet(&own, &sums, entries, tile->runs[run].begin, tile->runs[run].end, lanes, true, true); \
        else { \
            name##_meet(&own, &sums, entries, tile->runs[0].begin, tile->runs[0].end, lanes, false, false); \
            name##_meet(&own, &sums, entries, tile->runs[1].begin, tile->runs[1].end, lanes, true, false); \
            name##_meet(&own, &sums, entries, tile->runs[2].begin, tile->runs[2].end, lanes, false, false); } \
        const uint32_t *const members = work->index->members + first; \
        for (uint32_t lane = 0; lane < count; lane++) { \
            Result result; Result##_from_lane(&sums, lane, &result); Result##_store(results, members[lane], &result); } }

#define LS_PP_SWEEP_BODY(name, Name, Result) \
    LS_INLINE void name##_body(Result *result, const Name *self LS_UNUSED, const Name *other LS_UNUSED, \
                               ls_offset offset LS_UNUSED)
#define LS_PP_COMMA_THEN(lanes) , lanes
#define LS_PP_SWEEP(name, Name, Result, radius) \
    LS_PP_SWEEP_BODY(name, Name, Result); LS_PP_SWEEP_TILE(name, Name, Result) \
    LS_INLINE void name##_loop(ls_context *cx LS_UNUSED, const ls_batch *rows, const uint32_t lanes) { \
        const ls_tiles work = *(const ls_tiles *)rows->data[0]; \
        const Name##_columns entries = Name##_bind(work.index); \
        const Result##_columns results = Result##_bind(work.results, 0); \
        for (const ls_tile *tile = work.tiles; tile < work.tiles + work.tile_count; tile++) \
            if (work.folded) name##_tile(&work, tile, &entries, &results, lanes, true); \
            else name##_tile(&work, tile, &entries, &results, lanes, false); } \
    static const ls_term name##_terms[] = {{LS_TERM_SWEEP, &Result##_type, &LS_PP_SYSTEM(Name), radius, 0, NULL}}; \
    LS_PP_PATH(name, scalar, , LS_PP_COMMA_THEN(4)) LS_PP_PATH(name, avx2, LS_PP_AVX2, LS_PP_COMMA_THEN(8)) \
    LS_PP_PATH(name, avx512, LS_PP_AVX512, LS_PP_COMMA_THEN(16)) \
    LS_PP_DEFINE_SYSTEM(name, SWEEP, NULL, name##_scalar, name##_avx2, name##_avx512); \
    LS_PP_SWEEP_BODY(name, Name, Result)
// clang-format on

#endif
