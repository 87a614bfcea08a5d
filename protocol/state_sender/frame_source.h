// A frame, with what helps to read a large one: threads, and a way to tell what has changed.
#ifndef LS_STATE_SENDER_FRAME_SOURCE_H
#define LS_STATE_SENDER_FRAME_SOURCE_H

#include "schema/frame.h"
#include <lockstep/executor.h>

typedef struct ls_frame_source {
    const ls_frame *frame;
    const ls_executor *executor; // Or NULL.
    // Optional. A hash for each LS_BLOCK_ROWS of a column, `stride` apart, or NULL. The type
    // LS_NO_TYPE means the ids, and the column after a component's last means its enabled bits.
    const uint64_t *(*block_hashes)(const void *data, uint32_t table, uint16_t type,
                                    uint32_t column, size_t *stride);
    const void *data;
} ls_frame_source;

// NULL also for a table that is too small for this to pay.
static inline const uint64_t *ls_source_block_hashes(const ls_frame_source *source, uint32_t table,
                                                     uint16_t type, uint32_t column,
                                                     size_t *stride) {
    return source->block_hashes && source->frame->tables[table].rows >= 4 * LS_BLOCK_ROWS
               ? source->block_hashes(source->data, table, type, column, stride)
               : NULL;
}

#endif
