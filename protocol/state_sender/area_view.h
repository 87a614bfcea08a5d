// One client's view of an interest area. It has a stream of its own and shares no memory, so
// different clients' views may be sent from different threads.
#ifndef LS_STATE_SENDER_AREA_VIEW_H
#define LS_STATE_SENDER_AREA_VIEW_H

#include "state_sender/area_search.h"
#include "state_sender/sender.h"

typedef struct ls_area {
    ls_area_box box;
    uint32_t most; // 0, or how many entities of the box may be sent before they are sampled.
} ls_area;

typedef struct ls_area_view ls_area_view;

// Working memory. With one for each thread, and not for each view, it stays in the cache.
typedef struct ls_area_scratch ls_area_scratch;

ls_area_scratch *ls_area_scratch_create(void);
void ls_area_scratch_destroy(ls_area_scratch *scratch); // NULL is allowed.

// `unrounded` is as for ls_stream_set_unrounded.
ls_area_view *ls_area_view_create(const ls_schema *schema, ls_bytes unrounded);
void ls_area_view_destroy(ls_area_view *view); // After its sender has left its stream.
// The stream for the client's sender.
ls_stream *ls_area_view_stream(const ls_area_view *view);

// An update takes three calls with one frame: this, ls_area_search_run with the result, and then
// ls_area_view_send, in place of ls_sender_update.
ls_area_query *ls_area_view_query(ls_area_view *view, ls_area area, ls_viewer viewer,
                                  const ls_frame *frame);
void ls_area_view_send(ls_area_view *view, ls_sender *sender, const ls_frame *frame,
                       ls_send_options options, ls_area_scratch *scratch);

// Another update from the last one's entities, which needs no search. It serves where neither the
// world nor the query has changed, and that update was not partial.
void ls_area_view_repeat(ls_area_view *view, ls_sender *sender, const ls_send_options *options);

// The last update had one in this many of the box's entities.
uint32_t ls_area_view_sampling(const ls_area_view *view);

#endif
