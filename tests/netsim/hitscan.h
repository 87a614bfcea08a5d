// A player shoots exactly where a moving target is drawn, over a simulated link and in simulated
// time. The game is gallery.h's.
#ifndef LS_TESTS_HITSCAN_H
#define LS_TESTS_HITSCAN_H

#include "netsim/network.h"

typedef struct hitscan_plan {
    uint64_t seed;
    link_model link;
    uint32_t tick_rate_hz; // 0 is 30.
    uint32_t shots;
    const char *settings; // JSON for the type Gallery, or NULL.
    bool simulates, predicts;
    bool gives_orders; // Each shot is an order, and not a press of the held input's button.
    // Aims at random between the target's two places, in a game with `jump_ticks`.
    bool aims_between;
    double drawn_error_ticks; // Added to the moment that the client reports. For controls.
} hitscan_plan;

typedef struct hitscan_result {
    uint32_t fired, hits;
    uint64_t late_inputs;
    double most_rewind_ticks; // In the recording.
    char failure[600];        // Empty if every check passed, and the recording verifies.
} hitscan_result;

hitscan_result hitscan_run(hitscan_plan plan);

#endif
