// Broken on purpose: a hand-written AVX2 path that rounds where the scalar one truncates.
#include "zoo.h"

LS_QUERY(walkers, (write, Walker, walker));

static void halve(const ls_batch *batch, uint32_t rounding) {
    walkers_rows rows = walkers_rows_of(batch);
    for (uint32_t i = 0; i < rows.count; i++)
        rows.walker.mood[i] = (int32_t)((rows.walker.number[i] + rounding) / 2);
}

static void halve_scalar(ls_context *cx LS_UNUSED, const ls_batch *batch) { halve(batch, 0); }
static void halve_avx2(ls_context *cx LS_UNUSED, const ls_batch *batch) { halve(batch, 1); }

static const ls_system average = {
    "average", LS_FORM_ROWS, 1, walkers_terms, {halve_scalar, halve_avx2}, NULL};
static const ls_system *const systems[] = {LS_SYSTEM_OF(blow), &average, LS_SYSTEM_OF(confine),
                                           NULL};

LS_GAME(.name = "vector_path", .start = start, LS_TYPES(Settings, Wind), .systems = systems);
