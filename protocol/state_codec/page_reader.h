// Reads entities, singletons and seats back out of pages, either a capture's or a mirror's.
#ifndef LS_STATE_CODEC_PAGE_READER_H
#define LS_STATE_CODEC_PAGE_READER_H

#include "schema/frame.h"
#include "state_codec/page.h"

#define LS_NO_KEY UINT64_MAX

typedef struct ls_page_reader {
    const ls_wire_layout *wire;
    const void *source;
    // Gives the first page whose key is not below `key`, and returns its key, or LS_NO_KEY.
    uint64_t (*seek)(const void *source, uint64_t key, ls_slice *slice);
} ls_page_reader;

typedef struct ls_component_state {
    bool present, enabled;
    bool owned; // Its owner-only fields are there.
} ls_component_state;

// The place of the first item whose key is not below `key`. Items start with their u64 key.
uint32_t ls_seek_key(const void *items, uint32_t count, size_t item_size, uint64_t key);

ls_entity ls_page_reader_next(const ls_page_reader *reader, ls_entity after);
bool ls_page_reader_contains(const ls_page_reader *reader, ls_entity entity);
// `packed` may be NULL in both.
ls_component_state ls_page_reader_read(const ls_page_reader *reader, ls_entity entity,
                                       const ls_layout *layout, uint8_t *packed);
bool ls_page_reader_read_singleton(const ls_page_reader *reader, const ls_layout *layout,
                                   uint8_t *packed);
bool ls_page_reader_read_seat(const ls_page_reader *reader, ls_player player, ls_seat *seat);

// `sink` may be NULL.
void ls_page_reader_write_json(const ls_page_reader *reader, ls_buffer *out, ls_text_sink *sink,
                               void *sink_data);

#endif
