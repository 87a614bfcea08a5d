// Where the time of `run` goes: totals for each system, and a trace of every span.
#ifndef LS_CLI_PROFILE_H
#define LS_CLI_PROFILE_H

#include "base/buffer.h"
#include <lockstep/world.h>

// A trace stops after this many, at about 200 MB. The totals go on.
#define LS_MAX_TRACED_SPANS 2000000

typedef struct ls_profile ls_profile;

// `trace_path` may be NULL. The trace has Chrome's JSON format, which Perfetto opens.
ls_profile *ls_profile_create(const char *trace_path, bool overwrite, ls_error *error);
// The world must outlive the last call that reports, and must not step once the profile is gone.
void ls_profile_attach(ls_profile *profile, ls_world *world);
// Call it after each tick, with the time of its step and hash.
bool ls_profile_tick(ls_profile *profile, uint64_t tick, uint64_t begin_ns, uint64_t end_ns,
                     ls_error *error);
// Ends the trace, and appends the totals, longest first.
bool ls_profile_report(ls_profile *profile, bool json, ls_buffer *out, ls_error *error);
void ls_profile_destroy(ls_profile *profile);

// How long ticks took, to within 1%, in fixed memory. Start from all zeros.
typedef struct ls_durations {
    uint64_t count, longest_ns;
    uint64_t buckets[64 << 7];
} ls_durations;

void ls_durations_add(ls_durations *durations, uint64_t ns);
uint64_t ls_durations_percentile_ns(const ls_durations *durations, uint32_t percent);

#endif
