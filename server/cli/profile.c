#include "cli/profile.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/folder.h"
#include "schema/json.h"
#include <inttypes.h>

enum { FLUSH_BYTES = 1 << 20, BUCKET_BITS = 7 };

typedef struct span {
    const char *name;
    uint64_t begin_ns, end_ns;
} span;

// One worker's spans of the present tick, on a cache line of their own.
typedef struct worker_timeline {
    span *spans;
    uint32_t count, capacity;
    bool named;
    uint8_t apart[LS_CACHE_LINE];
} worker_timeline;

typedef struct total {
    const char *name;
    uint64_t ns, spans;
} total;

struct ls_profile {
    worker_timeline timelines[LS_MAX_WORKERS];
    total *totals;
    uint32_t total_count, total_capacity;
    uint64_t ticks, origin_ns, traced;
    ls_file *trace;
    bool overwrote, ended;
    ls_buffer text;
};

ls_profile *ls_profile_create(const char *trace_path, bool overwrite, ls_error *error) {
    ls_file *trace =
        trace_path ? ls_file_create(trace_path, overwrite ? LS_CREATE_FORCE : 0, error) : NULL;
    if (trace_path && !trace)
        return NULL;
    ls_profile *profile = LS_NEW(ls_profile);
    profile->trace = trace;
    profile->overwrote = overwrite;
    profile->origin_ns = ls_now_ns();
    ls_write_text(&profile->text, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":"
                                  "\"process_name\",\"args\":{\"name\":\"lockstep run\"}}");
    return profile;
}

static bool flush_trace(ls_profile *profile, ls_error *error) {
    size_t size = profile->text.size;
    profile->text.size = 0;
    return !profile->trace || ls_file_append(profile->trace, profile->text.data, size, error);
}

static bool end_trace(ls_profile *profile, ls_error *error) {
    profile->ended = true;
    ls_write_text(&profile->text, "\n]}\n");
    return flush_trace(profile, error);
}

void ls_profile_destroy(ls_profile *profile) {
    if (!profile)
        return;
    for (uint32_t i = 0; i < LS_MAX_WORKERS; i++)
        free(profile->timelines[i].spans);
    // A run that failed leaves a whole trace, or if it never began, no file in the next one's way.
    if (profile->trace && !profile->ended && !profile->ticks && !profile->overwrote)
        (void)ls_remove_file(ls_file_path(profile->trace));
    else if (!profile->ended)
        end_trace(profile, NULL);
    ls_file_close(profile->trace);
    ls_buffer_free(&profile->text);
    free(profile->totals);
    free(profile);
}

static void take_span(void *self, const char *name, uint32_t worker, uint64_t begin_ns,
                      uint64_t end_ns) {
    worker_timeline *own = &((ls_profile *)self)->timelines[worker];
    LS_RESERVE(own->spans, own->capacity, own->count + 1);
    own->spans[own->count++] = (span){name, begin_ns, end_ns};
}

void ls_profile_attach(ls_profile *profile, ls_world *world) {
    ls_world_profile(world, &(ls_profiler){sizeof(ls_profiler), profile, ls_now_ns, take_span});
}

static void add_to_total(ls_profile *profile, const span *added) {
    uint32_t i = 0;
    while (i < profile->total_count && strcmp(profile->totals[i].name, added->name) != 0)
        i++;
    if (i == profile->total_count) {
        LS_RESERVE(profile->totals, profile->total_capacity, i + 1);
        profile->totals[profile->total_count++] = (total){.name = added->name};
    }
    profile->totals[i].ns += added->end_ns - added->begin_ns;
    profile->totals[i].spans++;
}

static void trace_span(ls_profile *profile, const span *traced, uint32_t worker, uint64_t tick) {
    if (!profile->trace || profile->traced++ >= LS_MAX_TRACED_SPANS)
        return;
    ls_buffer *text = &profile->text;
    if (!profile->timelines[worker].named)
        ls_write_format(text,
                        ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\","
                        "\"args\":{\"name\":\"worker %u\"}}",
                        worker + 1, worker);
    profile->timelines[worker].named = true;
    ls_write_format(text,
                    ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f,"
                    "\"args\":{\"tick\":%" PRIu64 "},\"name\":",
                    worker + 1, (double)(traced->begin_ns - profile->origin_ns) / 1e3,
                    (double)(traced->end_ns - traced->begin_ns) / 1e3, tick);
    ls_json_write_string(text, traced->name);
    ls_write_text(text, "}");
}

bool ls_profile_tick(ls_profile *profile, uint64_t tick, uint64_t begin_ns, uint64_t end_ns,
                     ls_error *error) {
    profile->ticks++;
    trace_span(profile, &(span){"tick", begin_ns, end_ns}, 0, tick);
    for (uint32_t worker = 0; worker < LS_MAX_WORKERS; worker++) {
        worker_timeline *own = &profile->timelines[worker];
        for (uint32_t i = 0; i < own->count; i++) {
            if (own->spans[i].begin_ns < begin_ns) // It belongs to the last keyframe.
                continue;
            add_to_total(profile, &own->spans[i]);
            trace_span(profile, &own->spans[i], worker, tick);
        }
        own->count = 0;
    }
    return profile->text.size < FLUSH_BYTES || flush_trace(profile, error);
}

static int longest_first(const void *left, const void *right) {
    const total *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

bool ls_profile_report(ls_profile *profile, bool json, ls_buffer *out, ls_error *error) {
    uint64_t all_ns = 0;
    for (uint32_t i = 0; i < profile->total_count; i++)
        all_ns += profile->totals[i].ns;
    if (profile->total_count)
        qsort(profile->totals, profile->total_count, sizeof(total), longest_first);
    if (!json)
        ls_write_format(out, "%-32s %12s %7s %12s\n", "Summed over workers", "ms a tick", "share",
                        "spans a tick");
    for (uint32_t i = 0; i < profile->total_count; i++) {
        const total *part = &profile->totals[i];
        double ms = (double)part->ns / 1e6 / (double)profile->ticks;
        double share = (double)part->ns / (double)ls_max_u64(all_ns, 1);
        double spans = (double)part->spans / (double)profile->ticks;
        if (!json) {
            ls_write_format(out, "%-32s %12.4f %6.1f%% %12.1f\n", part->name, ms, 100 * share,
                            spans);
            continue;
        }
        ls_write_text(out, "{\"profile\":");
        ls_json_write_string(out, part->name);
        ls_write_format(out, ",\"ms_per_tick\":%.6f,\"share\":%.4f,\"spans_per_tick\":%.2f}\n", ms,
                        share, spans);
    }
    return end_trace(profile, error);
}

// A bucket is a shift and the leading bits that are left after it.
void ls_durations_add(ls_durations *durations, uint64_t ns) {
    unsigned shift = 0;
    while (ns >> shift >= 1u << BUCKET_BITS)
        shift++;
    durations->buckets[shift << BUCKET_BITS | ns >> shift]++;
    durations->count++;
    durations->longest_ns = ls_max_u64(durations->longest_ns, ns);
}

uint64_t ls_durations_percentile_ns(const ls_durations *durations, uint32_t percent) {
    uint64_t seen = 0;
    for (uint64_t i = 0; i < LS_COUNT_OF(durations->buckets); i++) {
        seen += durations->buckets[i];
        if (seen * 100 >= durations->count * percent) {
            uint64_t middle = (2 * (i % (1u << BUCKET_BITS)) + 1) << (i >> BUCKET_BITS) >> 1;
            return ls_min_u64(middle, durations->longest_ns);
        }
    }
    return 0;
}
