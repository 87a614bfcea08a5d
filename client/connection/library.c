// The client library's calls that concern no one client.
#include "base/hooks.h"
#include "base/memory.h"
#include "connection/internal.h"
#include "os/engine.h"

const char *ls_client_version(void) { return LS_VERSION; }

bool ls_client_set_hooks(const ls_hooks *hooks, ls_error *error) {
    return ls_replace_hooks(hooks, error);
}

struct ls_world *ls_share_world(ls_engine_check *check, struct ls_world *world) {
    if (world && !check->done) {
        const char *release = ls_loaded_engine_release();
        *check = (ls_engine_check){true, release && strcmp(release, LS_VERSION) != 0};
        if (check->differs) {
            ls_error why;
            ls_error_set(&why, LS_ERROR_VERSION,
                         "the client library of release " LS_VERSION " will not share its world "
                         "with the engine library of release %s; use the libraries of one release",
                         release);
            ls_log_to_embedder(why.message);
        }
    }
    return check->differs ? NULL : world;
}
