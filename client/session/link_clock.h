// What a client learns from the timing of updates: the link's quality, which tick is arriving now,
// which tick an input can still reach, and which moment to draw.
#ifndef LS_SESSION_LINK_CLOCK_H
#define LS_SESSION_LINK_CLOCK_H

#include "message/datagram.h"

#define LS_STAMP_ERROR_S 0.002 // Both ends round their timestamps to milliseconds.
#define LS_TIMELINE_JUMP_S 0.3 // An error this large is a change of the timeline, and not jitter.

// Durations are in seconds.
typedef struct ls_link_clock {
    double period, speed; // A replay's speed is not always 1.
    bool running, has_serial, has_round_trip, has_origin;
    bool direct; // As in ls_session_options. It outlasts ls_link_clock_start.
    uint16_t serial;
    double expected, received; // Counts of recent datagrams, which give the loss.
    double round_trip, round_trip_spread;
    uint64_t newest_tick;
    // Tick `origin_tick` arrived, or on average would have, at `origin_ns`.
    uint64_t origin_tick, origin_ns;
    double arrival_spread;
    double render_tick;
    uint64_t render_ns;
} ls_link_clock;

static inline uint16_t ls_stamp_ms(uint64_t now_ns) { return (uint16_t)(now_ns / 1000000); }
// The round trip that an update's echo shows.
double ls_echo_age(uint16_t echo_ms, uint64_t now_ns);

// For a new connection, which may take another route, or lead to a match that has resumed from an
// earlier tick.
void ls_link_clock_start(ls_link_clock *clock, uint32_t tick_rate_hz);
// Call it when ticks stop, start or change their pace. The next tick then sets the clock anew.
void ls_link_clock_set_pace(ls_link_clock *clock, bool running, double speed);
// False if a later datagram has come before this one.
bool ls_link_clock_observe(ls_link_clock *clock, const ls_update *update, uint64_t now_ns);

double ls_link_clock_loss(const ls_link_clock *clock);
// How many more chances a datagram needs at that loss.
uint32_t ls_link_clock_spare_ticks(const ls_link_clock *clock);
// The tick that is arriving now, with a fraction.
double ls_link_clock_arriving(const ls_link_clock *clock, uint64_t now_ns);
// The first tick that an input sent now should reach in time, even if a datagram or two are lost.
uint64_t ls_link_clock_aim(const ls_link_clock *clock, uint64_t now_ns);
// How far that is ahead of the server's present tick.
uint32_t ls_link_clock_lead(const ls_link_clock *clock);
// Moves `render_tick` on, never past `shown_tick`. A `delay` of 0 follows the link.
void ls_link_clock_render(ls_link_clock *clock, uint64_t shown_tick, double delay, uint64_t now_ns);

#endif
