// The C side of Bench.cs: the same read, of the same client, timed with no C# in between.
#include <lockstep/bindings.h>
#include <time.h>

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// Microseconds, or -1.
double time_read(ls_client *client, const ls_entity *entities, uint32_t count, float *xy) {
    const ls_type *position = ls_client_type(client, "Position");
    ls_client_field at[2];
    ls_client_find_field(client, position, "at.x", &at[0]);
    ls_client_find_field(client, position, "at.y", &at[1]);
    double start_us = now_us();
    bool read = ls_client_interpolate_many(client, at, 2, entities, count, xy, NULL);
    return read ? now_us() - start_us : -1;
}
