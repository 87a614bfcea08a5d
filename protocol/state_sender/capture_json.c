// One player's view of a capture, as JSON.
#include "state_codec/page_reader.h"
#include "state_sender/internal.h"

typedef struct captured_view {
    const ls_capture *capture;
    ls_viewer viewer;
} captured_view;

static uint64_t seek_page(const void *source, uint64_t key, ls_slice *slice) {
    const captured_view *seen = source;
    const ls_capture *capture = seen->capture;
    uint32_t at = ls_seek_key(capture->pages, capture->page_count, sizeof *capture->pages, key);
    if (at == capture->page_count)
        return LS_NO_KEY;
    *slice = ls_capture_slice(capture, capture->pages[at].page, seen->viewer);
    return capture->pages[at].key;
}

static void write_json(const ls_capture *capture, ls_viewer viewer, ls_buffer *out,
                       ls_text_sink *sink, void *sink_data) {
    ls_page_reader_write_json(
        &(ls_page_reader){capture->wire, &(captured_view){capture, viewer}, seek_page, NULL}, false,
        out, sink, sink_data);
}

void ls_capture_write_json(const ls_capture *capture, ls_viewer viewer, ls_buffer *out) {
    write_json(capture, viewer, out, NULL, NULL);
}

void ls_frame_stream_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out,
                               ls_text_sink *sink, void *sink_data) {
    ls_stream *stream = ls_stream_create(frame->schema);
    ls_capture *capture = ls_stream_capture(stream, frame);
    write_json(capture, viewer, out, sink, sink_data);
    ls_capture_release(capture);
    ls_stream_destroy(stream);
}

void ls_frame_write_view_json(const ls_frame *frame, ls_viewer viewer, ls_buffer *out) {
    ls_frame_stream_view_json(frame, viewer, out, NULL, NULL);
}
