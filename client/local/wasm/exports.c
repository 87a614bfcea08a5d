// What JavaScript needs beside local.h: its structs, as plain arguments or as JSON.
#include "connection/wasm/open.h"
#include "local/internal.h"
#include "schema/json.h"
#include "sim/wasm/game.h"
#include <inttypes.h>

LS_API ls_local *ls_js_local_create(uint64_t seed, const char *settings_json,
                                    const ls_data_file *files, uint32_t file_count,
                                    uint32_t players, uint32_t bots, uint32_t tick_rate_hz,
                                    uint32_t last_tick, bool stepped, bool record,
                                    const void *replay, size_t replay_size, ls_error *error) {
    ls_local_options options = {.struct_size = sizeof options,
                                .game = &ls_game_module,
                                .stepped = stepped,
                                .replay_bytes = replay,
                                .replay_size = replay_size,
                                .seed = seed,
                                .settings_json = settings_json,
                                .data_files = files,
                                .data_file_count = file_count,
                                .players = players,
                                .bots = bots,
                                .tick_rate_hz = tick_rate_hz,
                                .last_tick = last_tick,
                                .record_in_memory = record};
    return ls_local_create(&options, error);
}

typedef struct destination {
    ls_local *local;
    ls_local_join join;
} destination;

static ls_client *join(const void *where, ls_client_options *options, ls_error *error) {
    const destination *to = where;
    return ls_local_connect(to->local, options, &to->join, error);
}

LS_API ls_client *ls_js_local_connect(ls_local *local, void *user, const char *json, int seat,
                                      int team, const char *value_json, ls_error *error) {
    destination to = {local, {sizeof to.join, seat, team, value_json}};
    return ls_js_open_client(user, json, join, &to, error);
}

LS_API void ls_js_local_write_status(const ls_local *local, ls_buffer *out) {
    ls_local_status status = ls_local_get_status(local);
    ls_write_format(out,
                    "{\"state\":\"%s\",\"tick\":%" PRIu64 ",\"hash\":\"%016" PRIx64
                    "\",\"lastTick\":%" PRIu64 ",\"diverged\":%s,\"fault\":",
                    ls_client_state_name(status.state), status.tick, status.hash, status.last_tick,
                    ls_json_bool(status.diverged));
    ls_json_write_string(out, status.fault);
    ls_write_text(out, "}");
}
