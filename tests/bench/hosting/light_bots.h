// Players who send a server all that a bot does (inputs and acknowledgements, encrypted) but do not
// rebuild the state. The server cannot tell; a thousand mirrors would take two cores of their own.
#ifndef LS_BENCH_LIGHT_BOTS_H
#define LS_BENCH_LIGHT_BOTS_H

#include <stdint.h>

// Joins `count` of them to the `arena` rooms "main-1" and on. It aborts if one is cut off.
_Noreturn void play_light_bots(uint16_t port, uint32_t count, uint32_t rooms);

#endif
