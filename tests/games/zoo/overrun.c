// Broken on purpose: reads one past a local array, whose size only a sanitizer remembers. The value
// never reaches the state here. With POINTER, it does so in a function that sees only a pointer.
// With FAR, it reads so far past that the process dies.
#include "zoo.h"

#ifdef POINTER
__attribute__((noinline)) static int32_t element(const volatile int32_t *costs, uint32_t index) {
    return costs[index];
}
#elif defined(FAR)
#define element(costs, index) (costs)[(index) < 4 ? (index) : (uint64_t)(index) << 58]
#else
#define element(costs, index) (costs)[index]
#endif

LS_SYSTEM(haggle, (write, Walker, walker)) {
    volatile int32_t costs[4] = {1, 2, 3, 4};
    uint32_t index = walker->number % (cx->tick < 5 ? 4u : 5u);
    int32_t cost = element(costs, index);
    walker->mood = index < 4 ? cost : 0;
}

ZOO_GAME("overrun", haggle);
