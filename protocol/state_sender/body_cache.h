// A cache of the state record bodies coded for the current capture. Clients who see the same rows
// and have the same baselines get the same bits, so those are coded once.
#ifndef LS_STATE_SENDER_BODY_CACHE_H
#define LS_STATE_SENDER_BODY_CACHE_H

#include "state_codec/record.h"

typedef struct ls_coded_body {
    const uint8_t *data; // Lasts until the cache is next used.
    size_t bits;
    uint32_t digest;
} ls_coded_body;

// Start from all zeros.
typedef struct ls_body_cache {
    struct ls_cached_body *entries;
    uint32_t entry_count; // A power of two.
    uint32_t stored;
    uint64_t epoch; // Raised to empty the cache: older entries count as free.
    ls_buffer bodies;
} ls_body_cache;

void ls_body_cache_clear(ls_body_cache *cache);
void ls_body_cache_free(ls_body_cache *cache);
void ls_body_cache_warm(const ls_body_cache *cache);

ls_coded_body ls_body_cache_code(ls_body_cache *cache, const ls_sheet *sheet, uint64_t range,
                                 ls_slice now, const ls_record_bases *from);

#endif
