// Broken on purpose: visits its candidates in the order of a hash of their addresses, as a table
// keyed by pointers does.
#include "zoo.h"
#include <stdlib.h>

enum { CANDIDATES = 8 };

static uint64_t bucket_of(const void *pointer) { return ls_mix64((uintptr_t)pointer); }

LS_SYSTEM(choose, (write, Walker, walker)) {
    if (cx->tick < 6 || walker->number != 40)
        return;
    void *candidates[CANDIDATES];
    for (int i = 0; i < CANDIDATES; i++)
        candidates[i] = malloc(32);
    walker->mood = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        int rank = 0;
        for (int j = 0; j < CANDIDATES; j++)
            rank += bucket_of(candidates[j]) < bucket_of(candidates[i]);
        walker->mood = walker->mood * CANDIDATES + rank;
    }
    for (int i = 0; i < CANDIDATES; i++)
        free(candidates[i]);
}

ZOO_GAME("pointer_order", choose);
