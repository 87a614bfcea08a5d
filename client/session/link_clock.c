// The client never learns the server's clock. It estimates three things from the headers of
// updates: the round trip and its deviation, from the echo of its own timestamps; the loss, from
// gaps in the serial numbers; and the tick that is arriving now, from a smoothed arrival time of
// the newest tick. All three are moving averages.
//
// An input is aimed at the arriving tick plus the round trip and a margin for jitter and loss, so
// that it reaches the server before that tick is sealed. The render tick trails the arriving tick
// by enough to have two ticks to blend. It corrects small errors by running slightly faster or
// slower, so that motion stays smooth, and jumps only when it is far behind or the timeline has
// gone back.
#include "session/link_clock.h"

#include "message/message.h"
#include <math.h>

#define LOSS_WINDOW 256
#define MAX_EXTRAPOLATED_TICKS 4
#define SMOOTHING (1.0 / 16)
#define FIRST_ROUND_TRIP 0.1 // Until one is measured.
#define MAX_SLEW 0.1         // How much faster or slower than the match the drawn time may run.

static uint64_t round_up(double value) {
    uint64_t whole = (uint64_t)fmax(value, 0);
    return whole + ((double)whole < value);
}

static double seconds_between(uint64_t from_ns, uint64_t to_ns) {
    return (double)(int64_t)(to_ns - from_ns) * 1e-9;
}

static double tick_seconds(const ls_link_clock *clock) { return clock->period / clock->speed; }

void ls_link_clock_start(ls_link_clock *clock, uint32_t tick_rate_hz) {
    *clock = (ls_link_clock){.period = 1.0 / tick_rate_hz,
                             .speed = 1,
                             .direct = clock->direct,
                             .round_trip = FIRST_ROUND_TRIP,
                             .render_tick = clock->render_tick,
                             .render_ns = clock->render_ns};
}

void ls_link_clock_set_pace(ls_link_clock *clock, bool running, double speed) {
    clock->has_origin &= running == clock->running && speed == clock->speed;
    clock->running = running;
    clock->speed = speed;
}

double ls_echo_age(uint16_t echo_ms, uint64_t now_ns) {
    return fmax((int16_t)(ls_stamp_ms(now_ns) - echo_ms), 0) * 1e-3;
}

static void observe_round_trip(ls_link_clock *clock, uint16_t echo_ms, uint64_t now_ns) {
    double sample = ls_echo_age(echo_ms, now_ns);
    if (!clock->has_round_trip) {
        clock->has_round_trip = true;
        clock->round_trip = sample;
        clock->round_trip_spread = sample / 8;
    }
    double error = sample - clock->round_trip;
    clock->round_trip += error * 2 * SMOOTHING;
    clock->round_trip_spread += (fabs(error) - clock->round_trip_spread) * SMOOTHING;
}

static void observe_tick(ls_link_clock *clock, uint64_t tick, uint64_t now_ns) {
    double error = seconds_between(clock->origin_ns, now_ns) -
                   (double)(int64_t)(tick - clock->origin_tick) * tick_seconds(clock);
    clock->origin_tick = tick;
    clock->origin_ns = now_ns;
    if (clock->has_origin && fabs(error) < LS_TIMELINE_JUMP_S) {
        clock->origin_ns -= (uint64_t)(int64_t)(error * (1 - 2 * SMOOTHING) * 1e9);
        clock->arrival_spread += (fabs(error) - clock->arrival_spread) * SMOOTHING;
    }
    clock->has_origin = true;
}

bool ls_link_clock_observe(ls_link_clock *clock, const ls_update *update, uint64_t now_ns) {
    int gap = clock->has_serial ? (int16_t)(update->serial - clock->serial) : 1;
    clock->received += gap != 0;
    if (update->has_echo)
        observe_round_trip(clock, update->echo_ms, now_ns);
    if (gap <= 0)
        return false;
    clock->expected += gap;
    if (clock->expected > LOSS_WINDOW) {
        clock->expected /= 2;
        clock->received /= 2;
    }
    if (update->tick != clock->newest_tick)
        observe_tick(clock, update->tick, now_ns);
    clock->has_serial = true;
    clock->serial = update->serial;
    clock->newest_tick = update->tick;
    return true;
}

double ls_link_clock_loss(const ls_link_clock *clock) {
    return clock->expected > clock->received ? 1 - clock->received / clock->expected : 0;
}

// Each spare tick gives an input one more datagram to come in, so about one in 100 is late.
uint32_t ls_link_clock_spare_ticks(const ls_link_clock *clock) {
    double loss = ls_link_clock_loss(clock);
    return (uint32_t)((loss > 0.02) + (loss > 0.1) + (loss > 0.22));
}

double ls_link_clock_arriving(const ls_link_clock *clock, uint64_t now_ns) {
    double newest = (double)clock->newest_tick;
    if (!clock->running || !clock->has_origin)
        return newest;
    // Silence may mean that the server has stopped, so the clock does not run far without news.
    double ahead = seconds_between(clock->origin_ns, now_ns) / tick_seconds(clock);
    return fmin((double)clock->origin_tick + ahead,
                newest + MAX_EXTRAPOLATED_TICKS * fmax(clock->speed, 1));
}

static double margin(const ls_link_clock *clock) {
    return 3 * clock->round_trip_spread + LS_STAMP_ERROR_S;
}

uint64_t ls_link_clock_aim(const ls_link_clock *clock, uint64_t now_ns) {
    if (clock->direct)
        return clock->newest_tick + 1;
    double reach =
        ls_link_clock_arriving(clock, now_ns) + (clock->round_trip + margin(clock)) / clock->period;
    return ls_max_u64(round_up(reach), clock->newest_tick + 1) + ls_link_clock_spare_ticks(clock);
}

uint32_t ls_link_clock_lead(const ls_link_clock *clock) {
    return (uint32_t)round_up((clock->round_trip / 2 + margin(clock)) / clock->period) +
           ls_link_clock_spare_ticks(clock);
}

void ls_link_clock_render(ls_link_clock *clock, uint64_t shown_tick, double delay,
                          uint64_t now_ns) {
    double each = tick_seconds(clock), shown = (double)shown_tick;
    double passed = fmax(seconds_between(clock->render_ns, now_ns), 0) / each;
    clock->render_ns = ls_max_u64(clock->render_ns, now_ns);
    if (delay == 0)
        delay = fmax(each, clock->period) * (1.25 + (ls_link_clock_spare_ticks(clock) > 0)) +
                3 * clock->arrival_spread;
    double wanted = clock->running ? ls_link_clock_arriving(clock, now_ns) - delay / each : shown;
    double next = clock->render_tick + passed, error = wanted - next;
    if (error * each > LS_TIMELINE_JUMP_S + delay || shown < clock->render_tick)
        next = wanted;
    else if (error < -1)
        next = clock->render_tick + passed / 2;
    else
        next += fmax(fmin(error, passed * MAX_SLEW), -passed * MAX_SLEW);
    clock->render_tick = fmax(fmin(next, shown), 0);
}
