// Decides when a late room skips updates. They can cost more than a small game's step, so sending
// fewer keeps the tick rate. But a room that is late only for a moment, as after a keyframe,
// catches up without that.
#ifndef LS_ROOM_OVERLOAD_H
#define LS_ROOM_OVERLOAD_H

#include <stdbool.h>
#include <stdint.h>

// Start from all zeros.
typedef struct ls_overload {
    uint64_t review_ns; // When the lateness is next compared. 0 while the room is on time.
    uint64_t reviewed_lateness_ns;
    bool is_overloaded; // It was not catching up. This holds until it is on time.
} ls_overload;

// Call it for every tick. Returns whether that tick's update is to be skipped.
bool ls_overload_skips(ls_overload *overload, uint64_t now_ns, uint64_t lateness_ns,
                       uint64_t period_ns);

#endif
