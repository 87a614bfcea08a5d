// An update's echo is the client's timestamp plus the time that the server held it until the seal.
// So it tells when a report had to leave to arrive just as that tick was sealed, and thereby how
// early the client's inputs arrive. Delays on the way back, or in the client, do not disturb it.
//
// Two moments follow from that. `now` runs a margin ahead of the moment at which a report arrives,
// and decides the tick of each input. `present` trails `now` by a tick and the input delay, so that
// the inputs of both ticks that it lies between are final. The input delay is small until the
// prediction window is full, and then takes up the rest of the latency. Both moments correct their
// errors by running a little faster or slower, and neither goes back.
#include "session/input_clock.h"
#include <math.h>

#define SMOOTHING (1.0 / 8)
#define DEFAULT_DELAY_TICKS 0.5
#define MAX_SILENCE 0.5 // Seconds without news after which the server may have stopped.
#define MAX_SILENT_TICKS 4
// How much faster or slower than the match a moment runs: a few percent for a small error, and
// more for each second of a large one.
#define MIN_SLEW 0.04
#define MAX_SLEW 0.5
#define SLEW_PER_SECOND 3

static uint64_t round_down(double moment) { return (uint64_t)fmax(moment, 0); }

static double ticks_since(const ls_link_clock *link, uint64_t then_ns, uint64_t now_ns) {
    return (double)ls_ns_since(then_ns, now_ns) * 1e-9 / link->period;
}

void ls_input_clock_restart(ls_input_clock *clock) {
    *clock = (ls_input_clock){.on = clock->on, .window = clock->window};
}

void ls_input_clock_observe(ls_input_clock *clock, const ls_link_clock *link,
                            const ls_update *update, uint64_t now_ns) {
    if (!clock->on || !link->running || !update->has_echo)
        return;
    double sample = (double)update->tick + ls_echo_age(update->echo_ms, now_ns) / link->period;
    double expected = clock->arrival + ticks_since(link, clock->arrival_ns, now_ns);
    double error = sample - expected;
    // One late report may be jitter, but two in a row mean that the way has become longer.
    bool is_late = error > clock->margin, has_moved = is_late && clock->was_late;
    clock->was_late = is_late && !has_moved;
    clock->arrival = sample;
    clock->arrival_ns = now_ns;
    if (clock->has_arrival && !has_moved && fabs(error) * link->period < LS_TIMELINE_JUMP_S) {
        clock->arrival = expected + error * SMOOTHING;
        // Only late reports count, so that a link that has become faster does not look jittery.
        clock->arrival_spread += (2 * fmax(error, 0) - clock->arrival_spread) * SMOOTHING / 4;
    }
    clock->has_arrival = true;
}

// Where a moment that was at `from` is after `passed` ticks, on its way to `wanted`.
static double follow(const ls_link_clock *link, double from, double passed, double wanted) {
    double error = wanted - (from + passed), seconds = error * link->period;
    if (seconds > LS_TIMELINE_JUMP_S)
        return wanted;
    double step = passed * fmin(fmax(fabs(seconds) * SLEW_PER_SECOND, MIN_SLEW), MAX_SLEW);
    return from + passed + fmax(fmin(error, step), -step);
}

static void advance_now(ls_input_clock *clock, const ls_link_clock *link, double passed) {
    double silence = ticks_since(link, clock->arrival_ns, clock->now_ns);
    double patience = fmax(MAX_SILENCE / link->period, MAX_SILENT_TICKS);
    // An input is repeated twice a tick, so each half tick gives it one more datagram to come in.
    double margin = 1 + 0.5 * ls_link_clock_spare_ticks(link) + 3 * clock->arrival_spread +
                    LS_STAMP_ERROR_S / link->period;
    double arrival = clock->arrival + fmin(silence, patience), wanted = arrival + margin;
    double next = follow(link, clock->now, passed, wanted);
    // Nothing is drawn by this moment, so it jumps rather than let inputs come late.
    if (!clock->started || next < arrival + fmax(1, margin / 2))
        next = wanted;
    else if (silence > patience)
        next = fmin(next, wanted);
    clock->now = fmax(clock->now, next);
    clock->margin = clock->now - arrival;
}

static void advance_present(ls_input_clock *clock, const ls_link_clock *link, double passed,
                            double delay) {
    double wanted = clock->now - 1 - (delay > 0 ? delay / link->period : DEFAULT_DELAY_TICKS);
    // The end of the window is kept free for updates that are late or lost.
    double reserve =
        1 + (ls_link_clock_spare_ticks(link) > 0) + 3 * link->arrival_spread / link->period;
    wanted = fmin(wanted, ls_link_clock_arriving(link, clock->now_ns) + clock->window - reserve);
    double next = clock->started ? follow(link, clock->present, passed, wanted) : wanted;
    clock->present = fmax(clock->present, fmin(next, clock->now - 1));
}

void ls_input_clock_advance(ls_input_clock *clock, const ls_link_clock *link, uint64_t confirmed,
                            double delay, uint64_t now_ns) {
    double passed = ticks_since(link, clock->now_ns, now_ns);
    clock->now_ns = now_ns;
    clock->has_arrival &= link->running && !link->direct;
    if (clock->has_arrival) {
        advance_now(clock, link, passed);
        advance_present(clock, link, passed, delay);
        clock->started = true;
    }
    // A direct link has no latency to hide, so the present follows the ticks as they come.
    if (link->direct)
        clock->present = ls_link_clock_arriving(link, now_ns) - link->running;
    double last = (double)confirmed + (clock->started ? clock->window : 0);
    clock->present = fmax(fmin(fmax(clock->present, (double)confirmed - 1), last), 0);
}

uint64_t ls_input_clock_aim(const ls_input_clock *clock) {
    return clock->started ? round_down(fmax(clock->now, clock->present + 1)) + 1 : 0;
}

uint64_t ls_input_clock_predicted(const ls_input_clock *clock, uint64_t confirmed) {
    if (!clock->started)
        return confirmed;
    return ls_max_u64(confirmed,
                      ls_min_u64(round_down(clock->present) + 1, confirmed + clock->window));
}

bool ls_input_clock_reaches(const ls_input_clock *clock, uint64_t tick) {
    return ls_input_clock_runs(clock) && clock->now - clock->margin < (double)tick;
}

static double until_whole(double moment) { return (double)round_down(moment) + 1 - moment; }

uint64_t ls_input_clock_next_ns(const ls_input_clock *clock, const ls_link_clock *link) {
    if (!ls_input_clock_runs(clock))
        return UINT64_MAX;
    // A slowed moment takes a little longer, and a stopped one must not make the caller spin.
    double ticks = fmin(until_whole(clock->now), until_whole(clock->present)) * (1 + 2 * MIN_SLEW);
    return clock->now_ns + (uint64_t)(fmax(ticks, 1.0 / 16) * link->period * 1e9);
}
