// An embedder of both shared libraries that plays with no server: local_player MODULE RECORDING.
// It records a stepped match against bots, and then watches its last ticks in real time. It prints
// the last hash of each, and the player's last view.
#include <lockstep/local.h>
#include <lockstep/world.h>
#include <stdio.h>

enum { TICKS = 200 };

static bool play(ls_local_options options, const char *path, ls_error *error) {
    options.stepped = true;
    options.bots = 3;
    options.last_tick = TICKS;
    options.record_path = path;
    ls_local *local = ls_local_create(&options, error);
    ls_client *client = local ? ls_local_connect(local, NULL, NULL, error) : NULL;
    bool played = client && ls_local_step(local, TICKS, error) && ls_local_end(local, error);
    if (played) {
        ls_buffer view = {0};
        ls_client_write_json(client, &view);
        printf("{\"hash\":\"%016llx\",\"view\":%s}\n",
               (unsigned long long)ls_world_hash(ls_local_world(local)), (const char *)view.data);
        ls_buffer_free(&view);
    }
    ls_client_destroy(client);
    ls_local_destroy(local);
    return played;
}

static bool watch(ls_local_options options, const char *path, ls_error *error) {
    options.replay_path = path;
    ls_local *local = ls_local_create(&options, error);
    ls_client *client = local ? ls_local_connect(local, NULL, NULL, error) : NULL;
    bool open = client && ls_client_poll(client, error);
    if (open)
        ls_client_replay_seek(client, TICKS - 5);
    while (open && ls_client_get_status(client).tick < TICKS) {
        ls_client_wait(client, 100);
        open = ls_client_poll(client, error);
    }
    if (open)
        printf("{\"hash\":\"%016llx\",\"updates\":%u}\n",
               (unsigned long long)ls_local_get_status(local).hash,
               (unsigned)ls_client_get_stats(client).updates);
    ls_client_destroy(client);
    ls_local_destroy(local);
    return open;
}

int main(int argc, char **argv) {
    ls_error error = {.message = "give a module and a recording"};
    ls_module *module = argc == 3 ? ls_module_open(argv[1], &error) : NULL;
    ls_local_options options = ls_local_defaults();
    options.game = module ? ls_module_game(module) : NULL;
    bool done = module && play(options, argv[2], &error) && watch(options, argv[2], &error);
    if (!done)
        (void)fprintf(stderr, "%s\n", error.message);
    ls_module_close(module);
    return !done;
}
