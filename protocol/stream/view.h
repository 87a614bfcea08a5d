// What thin clients may see of a world: filtered and quantised once a tick, for all of them.
// A stream, its views and its senders share memory without locks: use them from one thread at a
// time. docs/protocol-state.md has the rules and the format.
#ifndef LS_STREAM_VIEW_H
#define LS_STREAM_VIEW_H

#include "schema/frame.h"

// Who looks: a seat number, or one of these.
typedef uint32_t ls_viewer;
#define LS_VIEWER_PUBLIC 254u // Only what has no LS_SEEN_BY field, and no owner-only field.
#define LS_VIEWER_ALL 255u    // Every entity with its owner-only fields; nothing server-only.

// One for a room. The schema must outlive it, and it must outlive its views and senders.
typedef struct ls_stream ls_stream;
// The views of one tick, for every viewer. It does not point into the frame, and shares what has
// not changed with the view before it, so a queue of them may serve delayed spectators.
typedef struct ls_views ls_views;

ls_stream *ls_stream_create(const ls_schema *schema);
void ls_stream_destroy(ls_stream *stream);
// Brings into the cache what a capture and an update touch of the stream itself.
void ls_stream_warm(const ls_stream *stream);

// Frames may come in any order of ticks, as when a replay seeks. Release the result.
ls_views *ls_stream_capture(ls_stream *stream, const ls_frame *frame);
ls_views *ls_views_retain(ls_views *view);
void ls_views_release(ls_views *view); // NULL is allowed.

// Appends `"entities":[...],"singletons":{...},"seats":[...]`, with no braces around them.
// Entities come by rising slot, and fields that the viewer does not get are left out.
void ls_views_write_json(const ls_views *view, ls_viewer viewer, ls_buffer *out);

// The same for a frame that is looked at once, as in `dump --view`.
void ls_frame_write_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out);
// The same, handing the text to `sink` as it goes.
void ls_frame_stream_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data);

#endif
