// The reference: a loop that only moves datagrams through ENet. No game, cipher or recording.
#ifndef LS_BENCH_BARE_ENET_H
#define LS_BENCH_BARE_ENET_H

#include <stdint.h>

// Datagrams a second over all peers, and their mean UDP payload.
typedef struct traffic {
    double sent, sent_bytes;
    double received, received_bytes;
} traffic;

// Carries that traffic for peers in a child process. Returns the share of a core that it took, and
// what it really moved.
double bare_enet_load(uint32_t peers, uint32_t tick_rate_hz, traffic wanted, uint32_t seconds,
                      traffic *moved);

#endif
