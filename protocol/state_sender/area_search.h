// Finds, in one pass over a frame, the entities that each of many viewers is due in their area.
#ifndef LS_STATE_SENDER_AREA_SEARCH_H
#define LS_STATE_SENDER_AREA_SEARCH_H

#include "state_sender/capture.h"

#define LS_SEARCH_PARTS 16 // The tasks that a search is cut into, at most.

// In the game's units. The edges are inside it.
typedef struct ls_area_box {
    float left, top, right, bottom;
} ls_area_box;

typedef enum ls_found_place {
    LS_FOUND_INSIDE,
    LS_FOUND_IN_MARGIN,
    LS_FOUND_ANYWHERE // It is the viewer's own, or has no position.
} ls_found_place;

typedef struct ls_found {
    ls_entity entity;
    uint32_t table, row;
    float distance_squared; // From the middle of the box.
    ls_found_place place;
} ls_found;

typedef struct ls_found_list {
    ls_found *items;
    uint32_t count, capacity;
    char apart[48]; // Different threads fill neighbouring lists.
} ls_found_list;

typedef struct ls_area_query {
    ls_area_box box, with_margin;
    ls_viewer viewer;
    uint32_t sample_bits; // Of the entities with a position, one in 2^this is found.
    // The result: only what the viewer may see, in the order of the frame's tables and rows.
    ls_found_list found[LS_SEARCH_PARTS];
} ls_area_query;

// Each sample contains the sparser ones, and is spread evenly over the slots.
static inline bool ls_is_sampled(ls_entity entity, uint32_t sample_bits) {
    return (uint64_t)(ls_entity_index(entity) * 0x9e3779b9u) >> (32 - sample_bits) == 0;
}

typedef struct ls_area_search ls_area_search;

// NULL if the game has no position that everyone is sent. The stream must outlive it.
ls_area_search *ls_area_search_create(const ls_stream *stream);
void ls_area_search_destroy(ls_area_search *search);

// A block whose hashes are those of the last search is not read, unless an area touches it.
void ls_area_search_run(ls_area_search *search, const ls_frame_source *source,
                        ls_area_query *const *queries, uint32_t count);

#endif
