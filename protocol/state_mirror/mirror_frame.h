// A mirror's view as a frame, from which a world can be loaded.
#ifndef LS_STATE_MIRROR_MIRROR_FRAME_H
#define LS_STATE_MIRROR_MIRROR_FRAME_H

#include "base/arena.h"
#include "schema/frame.h"
#include "state_mirror/mirror.h"

// The frame is packed, and lies in `arena`. Entities keep the server's ids, and each table's rows
// are in the order of their slots. The other slots are free, with a generation that no id of the
// server's is likely to have. The seed is 0, the held inputs are the defaults, and nothing is
// pending. It fails only for a view that no world could hold.
bool ls_mirror_frame(const ls_mirror *mirror, ls_arena *arena, ls_frame *frame, ls_error *error);

#endif
