// ENet times its resends and timeouts by the wall clock, so a step of that clock would drop every
// peer. ENet keeps one offset for the whole process, and after a step we correct that offset.
#include "os/clock.h"
#include "transport/udp_state.h"

#include <stdatomic.h>

#define TOLERANCE_MS 50 // Coarse clocks differ by less, and so small a step does no harm.

// ENet's clock less the monotonic one, as first seen and made odd, or 0 before that. Starting from
// ENet's own time leaves it undisturbed for a program that also uses ENet.
static atomic_uint_least32_t first_difference;

static uint32_t monotonic_ms(void) { return (uint32_t)(ls_now_ns() / LS_NS_PER_MS); }

void ls_udp_steady_clock(void) {
    uint32_t difference = enet_time_get() - monotonic_ms();
    uint_least32_t first = atomic_load_explicit(&first_difference, memory_order_relaxed);
    if (!first && atomic_compare_exchange_strong(&first_difference, &first, difference | 1))
        return;
    if (difference - first + TOLERANCE_MS > 2 * TOLERANCE_MS)
        enet_time_set(monotonic_ms() + first);
}
