#include "room/overload.h"

#include "room/internal.h"

enum {
    BEHIND_FROM_MS = 30,
    // Beyond this the updates would come in a burst, and each be outdated at once.
    FAR_BEHIND_FROM_MS = 250,
    REVIEW_MS = 1000,
    LEAST_GAIN_MS = 10 // From one review to the next.
};

bool ls_overload_skips(ls_overload *overload, uint64_t now_ns, uint64_t lateness_ns,
                       uint64_t period_ns) {
    if (lateness_ns <= ls_max_u64(period_ns, ls_ms_to_ns(BEHIND_FROM_MS))) {
        *overload = (ls_overload){0};
        return false;
    }
    if (now_ns >= overload->review_ns) {
        overload->is_overloaded |=
            lateness_ns + ls_ms_to_ns(LEAST_GAIN_MS) > overload->reviewed_lateness_ns &&
            overload->review_ns;
        // The first second is not judged, since what made the room late may still be going on.
        overload->reviewed_lateness_ns = overload->review_ns ? lateness_ns : UINT64_MAX;
        overload->review_ns = now_ns + ls_ms_to_ns(REVIEW_MS);
    }
    return overload->is_overloaded || lateness_ns > ls_ms_to_ns(FAR_BEHIND_FROM_MS);
}
