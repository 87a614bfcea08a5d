// Reads entities, singletons and seats back out of pages, either a capture's or a mirror's.
#ifndef LS_STATE_CODEC_PAGE_READER_H
#define LS_STATE_CODEC_PAGE_READER_H

#include "schema/frame.h"
#include "state_codec/page.h"
#include "state_codec/row_map.h"

#define LS_NO_KEY UINT64_MAX

typedef struct ls_page_reader {
    const ls_wire_layout *wire;
    const void *source;
    // Gives the first page whose key is not below `key`, and returns its key, or LS_NO_KEY.
    uint64_t (*seek)(const void *source, uint64_t key, ls_slice *slice);
    ls_row_map *dense; // May be NULL. Unless it is empty, only the dense pages count.
} ls_page_reader;

typedef struct ls_component_state {
    bool present, enabled;
    bool owned; // Its owner-only fields are there.
} ls_component_state;

// The row of the entity sheets that a slot has, or LS_NO_ROW.
uint32_t ls_page_reader_row(const ls_page_reader *reader, uint32_t slot);
ls_entity ls_page_reader_next(const ls_page_reader *reader, ls_entity after);
bool ls_page_reader_contains(const ls_page_reader *reader, ls_entity entity);
// `packed` may be NULL in both.
ls_component_state ls_page_reader_read(const ls_page_reader *reader, ls_entity entity,
                                       const ls_layout *layout, uint8_t *packed);
bool ls_page_reader_read_singleton(const ls_page_reader *reader, const ls_layout *layout,
                                   uint8_t *packed);
bool ls_page_reader_read_seat(const ls_page_reader *reader, ls_player player, ls_seat *seat);

// `rounds` applies the steps of types that the pages hold unrounded. `sink` may be NULL.
void ls_page_reader_write_json(const ls_page_reader *reader, bool rounds, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data);

#endif
