// What a schema keeps from thin clients.
#ifndef LS_STATE_CODEC_VISIBILITY_H
#define LS_STATE_CODEC_VISIBILITY_H

#include "schema/frame.h"

// Whose view it is: a seat number, or one of these.
typedef uint32_t ls_viewer;
#define LS_VIEWER_PUBLIC 254u // Only what has no LS_SEEN_BY field, and no owner-only field.
#define LS_VIEWER_ALL 255u    // Every entity with its owner-only fields; nothing server-only.

// Whether the whole state tells a player something that their view does not: there is a hidden
// or private type, or a field that is LS_SEEN_BY, owner-only or server-only. Steps do not count.
bool ls_schema_hides_state(const ls_schema *schema);
bool ls_type_hides_state(const ls_layout *layout);

// Whether the viewer gets this packed notice. If so, `filtered` (of `layout->size` bytes) holds it
// quantised, with zeros for the fields that they do not get. `team` is that of the viewer's seat.
bool ls_notice_filter(const ls_layout *layout, const uint8_t *packed, ls_viewer viewer,
                      uint8_t team, uint8_t *filtered);

// A packed value as a JSON object, without server-only and LS_SEEN_BY fields, and without
// owner-only ones unless `owned`.
void ls_json_write_visible(ls_buffer *out, const ls_layout *layout, const uint8_t *packed,
                           bool owned);

#endif
