// Packing a tick's notices, for a room to send and for a simulating client to read its own.
#ifndef LS_MESSAGE_NOTICES_H
#define LS_MESSAGE_NOTICES_H

#include "message/message.h"
#include "schema/schema.h"

// Packs `values` in order until all are done or `packed` holds `enough_bytes`, and returns how many
// it packed. It replaces what `packed` held. `entries` needs `count` places, and each one that is
// filled points into `packed`.
uint32_t ls_notices_pack(const ls_schema *schema, const ls_value *values, uint32_t count,
                         size_t enough_bytes, ls_buffer *packed, ls_notice_entry *entries);

#endif
