// The C call that bench.gd is compared with: bulk_read ARMIES_MODULE. It prints the
// least time in microseconds for 10,000 interpolated positions, the sum of their x, and the moment.
#include <lockstep/bindings.h>
#include <lockstep/local.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 10000, READS = 200, TICKS = 20 };

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
    ls_error error = {0};
    ls_local_options match = ls_local_defaults();
    match.game = ls_client_module_game(ls_client_module_open(argc > 1 ? argv[1] : NULL, &error));
    match.stepped = true;
    match.seed = 1;
    match.settings_json = "{\"units\": 20000}";
    ls_client_options options = ls_client_defaults();
    options.interpolation_delay_ms = 50; // A tick and a half, so that every read blends.
    ls_local *local = match.game ? ls_local_create(&match, &error) : NULL;
    ls_client *client = local ? ls_local_connect(local, &options, NULL, &error) : NULL;
    bool ready = client && ls_local_step(local, TICKS, &error);

    const ls_type *position = ls_client_type(client, "Position");
    ls_client_field at[2];
    uint32_t count;
    const ls_entity *entities = ls_client_entities_with(client, position, &count);
    ready = ready && count >= COUNT && ls_client_find_field(client, position, "at.x", &at[0]) &&
            ls_client_find_field(client, position, "at.y", &at[1]);
    static float places[COUNT][2];
    double least = INFINITY, sum = 0;
    for (int i = 0; ready && i < READS; i++) {
        double start = now_us();
        ready = ls_client_interpolate_many(client, at, 2, entities, COUNT, places[0], &error);
        least = fmin(least, now_us() - start);
    }
    if (!ready) {
        (void)fprintf(stderr, "bulk_read: no %d positions: %s\n", COUNT, error.message);
        return 1;
    }
    for (int i = 0; i < COUNT; i++)
        sum += places[i][0];
    printf("read %.1f %.3f %.3f\n", least, sum, ls_client_render_tick(client));
    return 0;
}
