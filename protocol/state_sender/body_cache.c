#include "state_sender/body_cache.h"
#include "base/memory.h"

#include "base/warm.h"

#define MIN_ENTRIES 32
#define MAX_ENTRIES 16384
#define MAX_PROBES 8
#define MAX_CACHED_BYTES (4u << 20)

enum { KEY_WORDS = 8 };

typedef struct ls_cached_body {
    uint64_t epoch;
    uint64_t key[KEY_WORDS];
    uint32_t offset, bits, digest;
} ls_cached_body;

void ls_body_cache_clear(ls_body_cache *cache) {
    if (!cache->entries ||
        (cache->stored * 2 > cache->entry_count && cache->entry_count < MAX_ENTRIES)) {
        ls_free(cache->entries);
        cache->entry_count = ls_max_u32(cache->entry_count * 2, MIN_ENTRIES);
        cache->entries = ls_allocate(cache->entry_count, sizeof *cache->entries);
    }
    cache->epoch++;
    cache->stored = 0;
    cache->bodies.size = 0;
}

void ls_body_cache_free(ls_body_cache *cache) {
    ls_free(cache->entries);
    ls_buffer_free(&cache->bodies);
}

void ls_body_cache_warm(const ls_body_cache *cache) {
    LS_WARM(cache->entries, cache->entry_count);
    LS_WARM(cache->bodies.data, cache->bodies.size);
}

static uint64_t serial_of(ls_slice slice) { return slice.rows ? slice.page->serial : 0; }

// The entry that has the key, or else one to put it in.
static ls_cached_body *find(const ls_body_cache *cache, const uint64_t *key) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < KEY_WORDS; i++)
        hash = (hash ^ hash >> 32 ^ key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint32_t probe = 0;; probe++) {
        ls_cached_body *entry = &cache->entries[((hash >> 40) + probe) & (cache->entry_count - 1)];
        if (entry->epoch == cache->epoch && memcmp(entry->key, key, sizeof entry->key) == 0)
            return entry;
        if (entry->epoch != cache->epoch || probe == MAX_PROBES) {
            entry->epoch = 0;
            return entry;
        }
    }
}

ls_coded_body ls_body_cache_code(ls_body_cache *cache, const ls_sheet *sheet, uint64_t range,
                                 ls_slice now, const ls_record_bases *from) {
    const uint64_t key[KEY_WORDS] = {range,
                                     (uint64_t)sheet->number << 32 | from->weight,
                                     serial_of(now),
                                     now.rows,
                                     serial_of(from->base),
                                     from->base.rows,
                                     serial_of(from->older),
                                     from->older.rows};
    if (!cache->entries || cache->bodies.size > MAX_CACHED_BYTES)
        ls_body_cache_clear(cache);
    ls_cached_body *entry = find(cache, key);
    if (entry->epoch != cache->epoch) {
        ls_buffer_reserve(&cache->bodies, LS_MAX_BODY_BYTES + LS_BIT_WRITER_SLACK_BYTES);
        uint8_t *start = cache->bodies.data + cache->bodies.size;
        ls_bit_writer writer = {.start = start, .next = start};
        ls_put_body(&writer, sheet, range, now, from);
        *entry = (ls_cached_body){.epoch = cache->epoch,
                                  .offset = (uint32_t)cache->bodies.size,
                                  .bits = (uint32_t)ls_bits_written(&writer),
                                  .digest = ls_slice_digest(now)};
        LS_ASSERT(entry->bits <= LS_MAX_BODY_BYTES * 8);
        memcpy(entry->key, key, sizeof key);
        cache->bodies.size += ls_divide_up(entry->bits, 8);
        cache->stored++;
    }
    return (ls_coded_body){cache->bodies.data + entry->offset, entry->bits, entry->digest};
}
