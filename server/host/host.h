// The front process of a server: one event loop that owns the sockets and the cipher, and
// supervises a process for each room. docs/operating.md describes it from the outside.
#ifndef LS_HOST_HOST_H
#define LS_HOST_HOST_H

#include "log/log.h"
#include "room/room.h"
#include "room_task/served_game.h"
#include "secure/keys.h"

#define LS_MAX_ROOMS 65536

typedef struct ls_host ls_host;

typedef struct ls_host_limits {
    uint32_t rooms;
    uint32_t rooms_per_address; // That its joins have opened. 0 is no limit.
    uint32_t peers;             // Over ENet and WebSocket together.
    uint32_t peers_per_address;
    uint32_t handshakes_per_second;
    uint32_t join_timeout_ms;    // From a connection to its hello.
    uint32_t request_timeout_ms; // For the whole of an HTTP request to arrive.
    // For each peer.
    uint32_t messages_per_second, bytes_per_second;
    uint32_t queued_bytes;
} ls_host_limits;

typedef struct ls_http_options {
    bool enabled;
    uint16_t port;
    const char *certificate, *private_key; // PEM files, for TLS.
    const char *const *origins;            // Other sites whose pages may connect. "*" is any.
    uint32_t origin_count;
    const char *wasm; // The file that the page predicts with, or NULL for the game's own.
    bool no_wasm;
    const char *admin_token; // NULL turns the admin API off.
} ls_http_options;

typedef struct ls_webhook_options {
    const char *url;     // NULL turns the webhook off.
    const char *ca_file; // PEM certificates to trust, or NULL for the system's.
    ls_bytes key;        // It signs each request.
} ls_webhook_options;

// All that this points at must outlive the host.
typedef struct ls_host_options {
    ls_logger *logger;
    const char *bind;
    uint16_t port;
    uint32_t mtu; // Of UDP payload, or 0 for the default.
    ls_http_options http;
    ls_server_keys keys;
    ls_bytes join_key;          // Empty lets anyone in.
    const char *token_audience; // What a join token's "aud" must name, or NULL.
    ls_host_limits limits;
    bool admin_rooms_only; // A join never opens a room.

    ls_served_game *game; // For new rooms, until an upgrade. The host retains it.
    // The arguments of a probe that loads the game again, or NULL if it cannot be upgraded.
    const char *const *probe_arguments;
    // If set, one room shows this recording, whatever room a client names. It needs `in_process`.
    const ls_replay_source *replay_source;
    bool in_process; // Rooms run on threads of this process, with no limits and no restart.
    uint32_t step_timeout_ms;   // 0 is no limit.
    uint64_t room_memory_bytes; // Likewise.
    ls_room_options room;       // The host fills in the name, callbacks, key and match id.
    ls_world_options world;     // And here the tuning and the settings.
    bool fixed_seed;            // Otherwise each room draws its own.
    uint32_t workers;           // 0 is one for each core.

    const char *record_folder; // NULL records nothing.
    uint32_t keyframe_ticks;
    uint64_t retain_s, retain_bytes; // 0 keeps all.
    const char *games_folder;        // With `game_name`, what the operator gave, or NULL:
    const char *game_name;           // a child process finds the same game by them.

    const char *results_folder; // NULL keeps results only in memory.
    uint32_t retain_results;
    ls_webhook_options webhook;

    uint32_t drain_ms;    // How long SIGTERM lets matches go on.
    uint32_t stall_ms;    // A room this far overdue counts as stalled.
    uint16_t agones_port; // Of the sidecar, or 0.

    uint32_t agones_wait_ms; // How long an allocation is held for its players.
    enum ls_agones_idle { LS_AGONES_IDLE_READY, LS_AGONES_IDLE_SHUTDOWN } agones_idle;
} ls_host_options;

// Fresh keys, loopback, the usual ports and limits. The caller adds a logger and a game.
ls_host_options ls_host_defaults(void);

// Binds the ports and reports `listening`.
ls_host *ls_host_create(const ls_host_options *options, ls_error *error);

// Before ls_host_run: starts to bring back the room of each unfinished recording in the folder.
bool ls_host_resume(ls_host *host, ls_error *error);

// Serves until SIGINT or SIGTERM. Every recording is closed by then.
void ls_host_run(ls_host *host);
void ls_host_destroy(ls_host *host);

uint16_t ls_host_port(const ls_host *host);

// Whether this build has HTTP and WebSocket.
bool ls_host_has_http(void);
bool ls_is_loopback_name(const char *host);

#endif
