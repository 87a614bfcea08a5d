// Broken on purpose: caches a value derived from the world, and misses a change to it.
#include "zoo.h"

LS_SINGLETON(Terrain, (i32, roughness, LS_DEFAULT(3)));

LS_TASK(erode, (write_singleton, Terrain, terrain)) {
    if (cx->tick == 12)
        terrain->roughness = 5;
}

LS_SYSTEM(trudge, (read_singleton, Terrain, terrain), (write, Walker, walker), (sequential)) {
    static int32_t cached_cost;
    if (!cached_cost)
        cached_cost = terrain->roughness * terrain->roughness;
    walker->mood -= cached_cost;
}

ZOO_GAME("stale_cache", erode, trudge);
