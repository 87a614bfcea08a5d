#include "front.h"

#include "os/folder.h"
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static struct {
    ls_host *host;
    ls_http *http;
    ls_logger *logger;
    char *folder;
} front;

// A host keeps its parts to itself, but for this call, which the linker sends here.
bool __real_ls_http_open(const ls_http_host *host, ls_http **opened, ls_error *error);
bool __wrap_ls_http_open(const ls_http_host *host, ls_http **opened, ls_error *error);
bool __wrap_ls_http_open(const ls_http_host *host, ls_http **opened, ls_error *error) {
    // The supervisor has its own copy by now, so the routes look for recordings and none is made.
    ((ls_host_options *)host->options)->record_folder = front.folder;
    bool open = __real_ls_http_open(host, opened, error);
    front.http = *opened;
    return open;
}

static void stop(void) {
    ls_host_destroy(front.host);
    ls_logger_destroy(front.logger);
    ls_paths files = {0};
    ls_list_files(front.folder, "", false, &files, NULL);
    for (uint32_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    rmdir(front.folder);
    ls_paths_free(&files);
    free(front.folder);
}

static ls_served_game *serve_sampler(void) {
    ls_schema *schema = ls_schema_create(&ls_game_sampler, NULL);
    ls_served_game *game = ls_served_game_create(schema, NULL);
    game->loaded = &ls_game_sampler;
    game->data = ls_data_load(&ls_game_sampler, NULL, 0, NULL, NULL);
    ls_schema_destroy(schema);
    return game;
}

static void start(void) {
    // Each result is synced, which on a disk takes longer than the rest of a run.
    const char *temporary = ls_may_write_in("/dev/shm") ? "/dev/shm" : P_tmpdir;
    front.folder = ls_path_join(temporary, "lockstep-fuzz-XXXXXX");
    LS_ASSERT(mkdtemp(front.folder));
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    front.logger = ls_logger_create(&(ls_logger_options){nowhere, nowhere, true, true}, NULL);
    ls_host_options options = ls_host_defaults();
    options.logger = front.logger;
    options.port = options.http.port = 0;
    options.http.admin_token = FUZZ_ADMIN_TOKEN;
    options.limits.rooms = options.limits.peers = 2;
    options.limits.peers_per_address = options.limits.handshakes_per_second = 1000000;
    options.game = serve_sampler();
    options.in_process = options.fixed_seed = true;
    options.room.wait_for_inputs = true; // Such a room answers between its ticks.
    options.world = fuzz_world_options(LS_POLICY_DETERMINISTIC, NULL);
    options.workers = 1;
    options.results_folder = front.folder;
    options.retain_results = 64;

    // The host takes these signals, and they must still stop the program.
    struct sigaction interrupt, terminate;
    sigaction(SIGINT, NULL, &interrupt);
    sigaction(SIGTERM, NULL, &terminate);
    ls_error error;
    front.host = ls_host_create(&options, &error);
    if (!front.host)
        ls_abort(__FILE__, __LINE__, error.message);
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGTERM, &terminate, NULL);
    ls_served_game_release(options.game);
    LS_ASSERT(atexit(stop) == 0);
}

ls_http *fuzz_front(void) {
    if (!front.host)
        start();
    front.http->next_serial = front.http->host.connections->next_serial = 0;
    return front.http;
}
