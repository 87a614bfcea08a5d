// Players who send a server all that a bot does (inputs and acknowledgements, encrypted) but do not
// rebuild the state. The server cannot tell; a thousand mirrors would take two cores of their own.
#ifndef LS_BENCH_LIGHT_BOTS_H
#define LS_BENCH_LIGHT_BOTS_H

#include <stdatomic.h>
#include <stdint.h>

// One light bot in eight aims its inputs at the very next tick. This counts those inputs, and the
// ticks from the last that their bot had seen to the one that included them.
typedef struct input_delays {
    atomic_ullong inputs, ticks;
} input_delays;

// Joins `count` of them to the `arena` rooms "main-1" and on. It aborts if one is cut off.
_Noreturn void play_light_bots(uint16_t port, uint32_t count, uint32_t rooms, input_delays *delays);

#endif
