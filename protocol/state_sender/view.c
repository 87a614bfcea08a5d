#include "state_sender/view.h"

#include "base/memory.h"
#include "state_codec/page_reader.h"
#include "state_sender/stream.h"

typedef struct viewed {
    const ls_capture *view;
    ls_viewer viewer;
} viewed;

ls_capture *ls_capture_retain(ls_capture *view) {
    view->references++;
    return view;
}

void ls_capture_release(ls_capture *view) {
    if (!view || --view->references)
        return;
    for (uint32_t i = 0; i < view->page_count; i++)
        ls_page_release(view->pages[i].page);
    free(view->pages);
    free(view->sight.rows);
    free(view);
}

static uint64_t seek_page(const void *source, uint64_t key, ls_slice *slice) {
    const viewed *seen = source;
    const ls_capture *view = seen->view;
    uint32_t at = ls_seek_key(view->pages, view->page_count, sizeof *view->pages, key);
    if (at == view->page_count)
        return LS_NO_KEY;
    *slice = ls_view_slice(view, view->pages[at].page, seen->viewer);
    return view->pages[at].key;
}

static void write_json(const ls_capture *view, ls_viewer viewer, ls_buffer *out, ls_text_sink *sink,
                       void *sink_data) {
    ls_scene_write_json(&(ls_scene){view->sheets, &(viewed){view, viewer}, seek_page}, out, sink,
                        sink_data);
}

void ls_capture_write_json(const ls_capture *view, ls_viewer viewer, ls_buffer *out) {
    write_json(view, viewer, out, NULL, NULL);
}

void ls_frame_stream_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data) {
    ls_stream *stream = ls_stream_create(frame->schema);
    ls_capture *view = ls_stream_capture(stream, frame);
    write_json(view, viewer, out, sink, sink_data);
    ls_capture_release(view);
    ls_stream_destroy(stream);
}

void ls_frame_write_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out) {
    ls_frame_stream_view_json(frame, viewer, out, NULL, NULL);
}
