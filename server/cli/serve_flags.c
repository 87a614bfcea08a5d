#include "cli/serve_flags.h"

#include "cli/config.h"
#include "cli/secret_files.h"
#include "transport/udp.h"

#define DAY_S 86400

// The flags whose type or unit is not that of the option that they set.
typedef struct numbers {
    uint64_t players, tick_rate_hz, spectators, client_kbps, orders_per_tick;
    uint64_t keyframe_ticks, retain_mb, agones_port;
    uint64_t rooms, peers, peers_per_address, handshakes, messages, bytes, queued_bytes, entities;
    double wait_s, seat_hold_s, empty_s, spectator_delay_s, retain_days, drain_s, stall_s, join_s;
    uint64_t rooms_per_address, retain_results;
    uint64_t room_memory_mb;
    double step_s;
    bool step_given, room_memory_given;
    double request_s, agones_wait_s;
    uint32_t agones_idle;
    uint32_t policy, pacing;
    bool peers_per_address_given, rooms_per_address_given, no_record;
    const char *config;
} numbers;

static numbers numbers_of(const ls_host_options *options) {
    const ls_room_options *room = &options->room;
    const ls_host_limits *limits = &options->limits;
    return (numbers){.players = room->players_to_start,
                     .wait_s = room->wait_timeout_ms / 1000.0,
                     .spectators = room->max_spectators,
                     .client_kbps = room->bytes_per_second / 125,
                     .orders_per_tick = room->orders_per_tick,
                     .rooms = limits->rooms,
                     .rooms_per_address = limits->rooms_per_address,
                     .retain_results = options->retain_results,
                     .peers = limits->peers,
                     .peers_per_address = limits->peers_per_address,
                     .handshakes = limits->handshakes_per_second,
                     .messages = limits->messages_per_second,
                     .bytes = limits->bytes_per_second,
                     .queued_bytes = room->max_backlog_bytes,
                     .entities = options->world.max_entities,
                     .seat_hold_s = room->seat_hold_ms / 1000.0,
                     .empty_s = room->empty_timeout_ms / 1000.0,
                     .drain_s = options->drain_ms / 1000.0,
                     .stall_s = options->stall_ms / 1000.0,
                     .join_s = limits->join_timeout_ms / 1000.0,
                     .request_s = limits->request_timeout_ms / 1000.0,
                     .agones_wait_s = options->agones_wait_ms / 1000.0,
                     .policy = options->world.policy};
}

static uint32_t milliseconds(double seconds) { return (uint32_t)(seconds * 1000 + 0.5); }

static void apply_numbers(const numbers *from, ls_host_options *options) {
    ls_room_options *room = &options->room;
    room->players_to_start = (uint32_t)from->players;
    room->tick_rate_hz = (uint32_t)from->tick_rate_hz;
    room->wait_for_inputs = from->pacing == 1;
    room->wait_timeout_ms = milliseconds(from->wait_s);
    room->seat_hold_ms = milliseconds(from->seat_hold_s);
    room->empty_timeout_ms = milliseconds(from->empty_s);
    room->max_spectators = (uint32_t)from->spectators;
    room->spectator_delay_ms = milliseconds(from->spectator_delay_s);
    room->bytes_per_second = (uint32_t)from->client_kbps * 125;
    room->orders_per_tick = (uint32_t)from->orders_per_tick;
    room->max_backlog_bytes = (uint32_t)from->queued_bytes;
    // Only this machine can reach loopback, and all its clients have the one address.
    bool one_address = ls_is_loopback_name(options->bind) && !from->peers_per_address_given;
    options->limits = (ls_host_limits){
        .rooms = (uint32_t)from->rooms,
        .peers = (uint32_t)from->peers,
        .peers_per_address = (uint32_t)(one_address ? from->peers : from->peers_per_address),
        .handshakes_per_second = (uint32_t)from->handshakes,
        .join_timeout_ms = milliseconds(from->join_s),
        .request_timeout_ms = milliseconds(from->request_s),
        .messages_per_second = (uint32_t)from->messages,
        .bytes_per_second = (uint32_t)from->bytes,
        // The room acts first, and says why. The transport must fit one more message beyond that.
        .queued_bytes = room->max_backlog_bytes + LS_MAX_SERVER_MESSAGE_BYTES};
    if (from->rooms_per_address_given || !ls_is_loopback_name(options->bind))
        options->limits.rooms_per_address = (uint32_t)from->rooms_per_address;
    options->retain_results = (uint32_t)from->retain_results;
    options->world.policy = (ls_policy)from->policy;
    options->world.max_entities = (uint32_t)from->entities;
    options->keyframe_ticks = (uint32_t)from->keyframe_ticks;
    options->retain_s = from->retain_days > 0 ? (uint64_t)(from->retain_days * DAY_S) + 1 : 0;
    options->retain_bytes = from->retain_mb * 1000000;
    options->drain_ms = milliseconds(from->drain_s);
    options->stall_ms = milliseconds(from->stall_s);
    // A server that was told to put up with long ticks must not begin to kill them.
    options->step_timeout_ms = from->step_given
                                   ? milliseconds(from->step_s)
                                   : ls_max_u32(options->step_timeout_ms, options->stall_ms);
    if (from->room_memory_given)
        options->room_memory_bytes = from->room_memory_mb * 1000000;
    options->agones_port = (uint16_t)from->agones_port;
    options->agones_wait_ms = milliseconds(from->agones_wait_s);
    options->agones_idle = (enum ls_agones_idle)from->agones_idle;
    if (from->no_record)
        options->record_folder = NULL;
}

#define ADD_FLAGS(at, table) ((ls_flag *)memcpy(at, table, sizeof(table)) + LS_COUNT_OF(table))

static ls_flag *add_match_flags(ls_flag *at, ls_serve_flags *flags, numbers *to) {
    static const char *const policies[] = {"serial", "deterministic", "best-effort", NULL};
    static const char *const pacings[] = {"free", "wait", NULL};
    ls_room_options *room = &flags->hosting.options.room;
    const ls_flag table[] = {
        LS_GAME_FLAGS(&flags->shared),
        LS_MATCH_FLAGS(&flags->shared, "random for each room"),
        LS_FROM_FLAGS(&flags->shared),
        {"players", "N",
         "A room starts once this many are seated; more may join. The default is 1.",
         .number = &to->players, .least = 1, .most = LS_MAX_PLAYERS},
        {"ticks", "N", "A room ends at this tick.", .number = &room->last_tick, .least = 1},
        {"tick-rate", "HZ", "Ticks a second. The default is the game's own.",
         .number = &to->tick_rate_hz, .least = 1, .most = LS_MAX_TICK_RATE_HZ},
        {"policy", NULL, "How jobs run. The default is deterministic.", .choice = &to->policy,
         .choices = policies},
        {"pacing", NULL, "With wait, a tick waits for every player's input. The default is free.",
         .choice = &to->pacing, .choices = pacings},
        {"wait-timeout", "S", "How long such a tick waits. The default is 1.",
         .decimal = &to->wait_s, .most = 600},
        {"seat-hold", "S", "How long a lost player's seat is kept. The default is 60.",
         .decimal = &to->seat_hold_s, .most = DAY_S},
        {"empty-timeout", "S", "A room with nobody in it ends after this. The default is 60.",
         .decimal = &to->empty_s, .most = DAY_S},
        {"spectator-delay", "S", "Show spectators the match this much later.",
         .decimal = &to->spectator_delay_s, .most = 3600},
        {"allow-simulating", NULL, "Let clients simulate a game that has hidden state.",
         .on = &room->allow_simulating},
        {"allow-all-seeing", NULL, "Let spectators see all of such a game.",
         .on = &room->allow_all_seeing}};
    return ADD_FLAGS(at, table);
}

static ls_flag *add_operating_flags(ls_flag *at, ls_serve_flags *flags, numbers *to) {
    static const char *const agones_idles[] = {"ready", "shutdown", NULL};
    const ls_flag table[] = {
        {"record", "DIR", "The folder for recordings. The default is ./recordings.",
         .text = &flags->hosting.options.record_folder, .environment = "LOCKSTEP_RECORD"},
        {"no-record", NULL, "Record nothing.", .on = &to->no_record},
        {"keyframe-ticks", "N",
         "Ticks between keyframes. The default is 900, or fewer if steps are slow.",
         .number = &to->keyframe_ticks, .least = 1, .most = UINT32_MAX},
        {"resume", NULL, "Bring back each room whose recording is unfinished.",
         .on = &flags->resume},
        {"retain-days", "DAYS", "Remove recordings that are older than this.",
         .decimal = &to->retain_days, .most = 100000},
        {"retain-mb", "MB", "Remove the oldest recordings beyond this total.",
         .number = &to->retain_mb, .most = UINT64_MAX / 1000000},
        {"key-file", "FILE", "The server's keys, made if missing. The default is DIR.key.",
         .text = &flags->key_file, .environment = "LOCKSTEP_KEY_FILE"},
        {"join-key-file", "FILE",
         "Admit only tokens signed with this key. " LS_JOIN_KEY_VARIABLE " may hold the key.",
         .text = &flags->join_key_file, .environment = LS_JOIN_KEY_FILE_VARIABLE},
        {"token-audience", "NAME", "Admit only tokens whose aud claim has this name.",
         .text = &flags->hosting.options.token_audience},
        {"admin-token-file", "FILE",
         "Turn on the admin API. " LS_ADMIN_TOKEN_VARIABLE " may hold the token.",
         .text = &flags->admin_token_file, .environment = "LOCKSTEP_ADMIN_TOKEN_FILE"},
        {"drain", "S", "After SIGTERM, matches may go on this long. The default is 5.",
         .decimal = &to->drain_s, .most = DAY_S},
        {"stall-timeout", "S", "A room this overdue counts as stalled. The default is 10.",
         .decimal = &to->stall_s, .most = DAY_S},
        {"in-process", NULL,
         "For a debugger: run rooms in this process, with no limits or restarts.",
         .on = &flags->hosting.options.in_process},
        {"agones-port", "N", "Report to the Agones sidecar on this port.",
         .number = &to->agones_port, .most = 65535, .environment = "AGONES_SDK_HTTP_PORT"},
        {"agones-wait", "S", "Hold an allocation this long for its players. The default is 60.",
         .decimal = &to->agones_wait_s, .most = DAY_S},
        {"agones-idle", NULL, "What an allocated server with no rooms does. The default is ready.",
         .choice = &to->agones_idle, .choices = agones_idles},
        {"config", "FILE", "An INI file with a key for any of these flags.", .text = &to->config,
         .environment = "LOCKSTEP_CONFIG"},
        LS_JSON_FLAG(&flags->shared)};
    return ADD_FLAGS(at, table);
}

static ls_flag *add_backend_flags(ls_flag *at, ls_serve_flags *flags, numbers *to) {
    ls_host_options *options = &flags->hosting.options;
    const ls_flag table[] = {
        {"wasm", "FILE", "The page predicts with this. The default is beside the module.",
         .text = &options->http.wasm},
        {"no-wasm", NULL, "Give the game's code to nobody. The page then does not predict.",
         .on = &options->http.no_wasm},
        {"admin-rooms-only", NULL, "Only the admin API makes rooms; a join never does.",
         .on = &options->admin_rooms_only},
        {"results", "DIR", "The folder for results. The default is .results in --record's folder.",
         .text = &options->results_folder, .environment = "LOCKSTEP_RESULTS"},
        {"retain-results", "N",
         "Remove the oldest results beyond this many. The default is 100000.",
         .number = &to->retain_results, .least = 1, .most = 1000000},
        {"webhook", "URL", "Post each match's result here.", .text = &options->webhook.url,
         .environment = LS_WEBHOOK_VARIABLE},
        {"webhook-key-file", "FILE",
         "Sign those posts with this key. " LS_WEBHOOK_KEY_VARIABLE " may hold the key.",
         .text = &flags->webhook_key_file, .environment = "LOCKSTEP_WEBHOOK_KEY_FILE"},
        {"webhook-ca", "FILE", "Trust these PEM certificates for it, in place of the system's.",
         .text = &options->webhook.ca_file}};
    return ADD_FLAGS(at, table);
}

static ls_flag *add_limit_flags(ls_flag *at, numbers *to) {
    const ls_flag table[] = {
        {"max-rooms", "N", "The default is 512.", .number = &to->rooms, .least = 1,
         .most = LS_MAX_ROOMS},
        {"max-rooms-per-address", "N",
         "Open rooms that one address's joins made. The default is 16, and no limit on loopback.",
         .number = &to->rooms_per_address, .least = 1, .most = LS_MAX_ROOMS,
         .given = &to->rooms_per_address_given},
        {"max-peers", "N", "Connections in all. The default is 2048.", .number = &to->peers,
         .least = 1, .most = LS_UDP_MAX_PEERS},
        {"max-peers-per-address", "N", "The default is 256, and no limit on loopback.",
         .number = &to->peers_per_address, .least = 1, .most = LS_UDP_MAX_PEERS,
         .given = &to->peers_per_address_given},
        {"max-spectators", "N", "In each room. The default is 128.", .number = &to->spectators,
         .most = LS_UDP_MAX_PEERS},
        {"max-handshake-rate", "N", "New connections a second. The default is 2000.",
         .number = &to->handshakes, .least = 1, .most = 1000000},
        {"join-timeout", "S", "From connecting to naming a room. The default is 15.",
         .decimal = &to->join_s, .most = DAY_S},
        {"request-timeout", "S",
         "For the whole of an HTTP request to arrive. A room has twice as long to answer one. The "
         "default is 15.",
         .decimal = &to->request_s, .least = 1, .most = DAY_S},
        {"max-message-rate", "N", "Messages a second from a client. The default is 20000.",
         .number = &to->messages, .least = 1, .most = 1000000},
        {"max-byte-rate", "N", "Bytes a second from a client. The default is 4 MiB.",
         .number = &to->bytes, .least = 1024, .most = 1 << 30},
        {"max-queued-bytes", "N",
         "Reliable bytes that may wait for a client. The default is 4 MiB.",
         .number = &to->queued_bytes, .least = 65536, .most = 1 << 30},
        {"max-entities", "N", "In each room. The default is 16777216.", .number = &to->entities,
         .least = 1, .most = LS_MAX_ENTITIES},
        {"max-room-memory", "MB", "For each room. The default is half of all; 0 is no limit.",
         .number = &to->room_memory_mb, .most = UINT64_MAX / 1000000,
         .given = &to->room_memory_given},
        {"step-timeout", "S", "For a room's step or hook. The default is 10; 0 is no limit.",
         .decimal = &to->step_s, .most = DAY_S, .given = &to->step_given},
        LS_CLIENT_BUDGET_FLAG(&to->client_kbps),
        {"order-budget", "N", "Orders a tick from a player. The default is 128.",
         .number = &to->orders_per_tick, .least = 1, .most = LS_MAX_ORDER_BUDGET}};
    return ADD_FLAGS(at, table);
}

bool ls_serve_flags_parse(ls_serve_flags *flags, int argc, char **argv) {
    *flags = (ls_serve_flags){.shared = LS_GAME_FLAG_DEFAULTS, .hosting = ls_hosting_defaults()};
    ls_host_options *options = &flags->hosting.options;
    options->record_folder = "recordings";
    numbers chosen = numbers_of(options);
    const ls_flag listening[] = {LS_HOSTING_FLAGS(&flags->hosting)};
    ls_flag *at = add_match_flags(flags->table, flags, &chosen);
    at = add_operating_flags(ADD_FLAGS(at, listening), flags, &chosen);
    add_limit_flags(add_backend_flags(at, flags, &chosen), &chosen);
    ls_command_line *line = &flags->line;
    *line = (ls_command_line){
        .command = "lockstep serve",
        .summary = "Hosts rooms, and records each match. A room is made when its name is first "
                   "joined.\nSIGINT ends every match. SIGTERM leaves them for --resume. SIGHUP "
                   "loads\nthe game again, for new rooms.",
        .example = "lockstep serve --game arena --bind 0.0.0.0 --players 2",
        .flags = flags->table};
    if (!ls_command_line_parse(line, argc, argv))
        return false;
    ls_error error;
    if (chosen.config && !ls_config_read(chosen.config, line, &flags->hosting.warnings, &error)) {
        int status = ls_command_failed(line, &error);
        ls_buffer_free(&flags->hosting.warnings);
        ls_command_line_free(line);
        line->exit_status = status;
        return false;
    }
    apply_numbers(&chosen, options);
    return true;
}
