// The replay source of `lockstep replay`: a recording on disk, with a world for each viewer's
// timeline, its outline, and a child process that verifies it while it is watched.
#ifndef LS_REPLAY_SERVED_RECORDING_H
#define LS_REPLAY_SERVED_RECORDING_H

#include "replay/opened_recording.h"

typedef struct ls_served_recording ls_served_recording;

// `opened` has been started. It and the flags must outlive the result, as must the calling thread.
// `trace_path` may be NULL, and is otherwise a trace of this recording for the viewer to explain.
ls_served_recording *ls_served_recording_create(ls_opened_recording *opened,
                                                const ls_game_flags *flags, const char *trace_path,
                                                ls_error *error);
void ls_served_recording_destroy(ls_served_recording *served);
// One thread at a time may use it.
ls_replay_source ls_served_recording_source(ls_served_recording *served, uint32_t max_timelines);

#endif
