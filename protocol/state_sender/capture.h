// A capture is all that thin clients may see of a world at one tick, filtered and quantised once
// for all of them. A view is one viewer's share of it. A stream makes the successive captures of
// one world. A stream, its captures and its senders share memory without locks: use them from one
// thread at a time, except as ls_senders_update does. docs/protocol-state.md has the rules and the
// format.
#ifndef LS_STATE_SENDER_CAPTURE_H
#define LS_STATE_SENDER_CAPTURE_H

#include "state_codec/visibility.h"
#include "state_sender/frame_source.h"

// One for a room. The schema must outlive it, and it must outlive its captures and senders.
typedef struct ls_stream ls_stream;
// A capture does not point into the frame, and shares unchanged pages with the capture before it,
// so a queue of them may serve delayed spectators.
typedef struct ls_capture ls_capture;

ls_stream *ls_stream_create(const ls_schema *schema);
// Before the first capture: it sends these types unrounded. See ls_wire_layout_unround.
void ls_stream_set_unrounded(ls_stream *stream, ls_bytes types);
void ls_stream_destroy(ls_stream *stream);
// Brings into the cache what a capture and an update touch of the stream itself.
void ls_stream_warm(const ls_stream *stream);

// Frames may come in any order of ticks, as when a replay seeks. Release the result. A block
// whose hashes are those of the last capture is not converted again.
ls_capture *ls_stream_capture_source(ls_stream *stream, const ls_frame_source *source);

static inline ls_capture *ls_stream_capture(ls_stream *stream, const ls_frame *frame) {
    return ls_stream_capture_source(stream, &(ls_frame_source){.frame = frame});
}

uint32_t ls_capture_page_count(const ls_capture *capture);
ls_capture *ls_capture_retain(ls_capture *capture);
void ls_capture_release(ls_capture *capture); // NULL is allowed.

// Appends `"entities":[...],"singletons":{...},"seats":[...]`, with no braces around them.
// Entities come by rising slot, and fields that the viewer does not get are left out.
void ls_capture_write_json(const ls_capture *capture, ls_viewer viewer, ls_buffer *out);

// The same for a frame that is looked at once, as in `dump --view`.
void ls_frame_write_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out);
// The same, handing the text to `sink` as it goes.
void ls_frame_stream_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data);

#endif
