// A predicting client's time: which tick a new input is aimed at, and how far ahead of the last
// confirmed tick the prediction runs.
#ifndef LS_SESSION_INPUT_CLOCK_H
#define LS_SESSION_INPUT_CLOCK_H

#include "session/link_clock.h"

// Moments and durations are in ticks.
typedef struct ls_input_clock {
    bool on;      // The client predicts.
    bool started; // `now` and `present` have been set from the server's time.
    bool has_arrival;
    bool was_late;   // The last report that was echoed took longer than the margin allows.
    uint32_t window; // The most ticks that may be predicted.
    // A report that was sent at `arrival_ns` reached the server, on average, at this moment.
    double arrival, arrival_spread;
    uint64_t arrival_ns;
    double now;     // An input is aimed at the first tick after this moment.
    double present; // The moment to draw.
    double margin;  // How long before its tick an input arrives, at the least.
    uint64_t now_ns;
} ls_input_clock;

// For a new connection.
void ls_input_clock_restart(ls_input_clock *clock);
// For the first update of a new tick.
void ls_input_clock_observe(ls_input_clock *clock, const ls_link_clock *link,
                            const ls_update *update, uint64_t now_ns);
// `delay` is the least input delay in seconds, or 0 for the default.
void ls_input_clock_advance(ls_input_clock *clock, const ls_link_clock *link, uint64_t confirmed,
                            double delay, uint64_t now_ns);

// Whether the clock follows the server's ticks. Otherwise inputs are aimed by the link clock.
static inline bool ls_input_clock_runs(const ls_input_clock *clock) {
    return clock->started && clock->has_arrival;
}
// The first tick that is neither predicted nor too near to reach.
uint64_t ls_input_clock_aim(const ls_input_clock *clock);
uint64_t ls_input_clock_predicted(const ls_input_clock *clock, uint64_t confirmed);
// Whether a report that is sent now would arrive before `tick` is sealed.
bool ls_input_clock_reaches(const ls_input_clock *clock, uint64_t tick);
// When the aim or the predicted tick will next have risen, or UINT64_MAX.
uint64_t ls_input_clock_next_ns(const ls_input_clock *clock, const ls_link_clock *link);

#endif
