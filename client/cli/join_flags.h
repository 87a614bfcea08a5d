// The flags of every command that joins a room.
#ifndef LS_CLI_JOIN_FLAGS_H
#define LS_CLI_JOIN_FLAGS_H

#include "flags/flags.h"
#include "transport/transport.h"
#include <lockstep/client.h>

// Start from all zeros.
typedef struct ls_join_flags {
    const char *name, *server_key, *token, *loss;
    uint64_t lag_ms, jitter_ms, mtu;
    double connect_timeout_s, reconnect_timeout_s;
    bool reconnect_given;
} ls_join_flags;

// clang-format off
#define LS_JOIN_FLAGS(to)                                                                          \
    {"name", "NAME", "The player's name.", .text = &(to)->name},                                   \
    {"server-key", "HEX", "Accept only the server with this public key, which it logs at start.",  \
     .text = &(to)->server_key, .environment = "LOCKSTEP_SERVER_KEY"},                             \
    {"token", "TOKEN", "A join token, for a server that needs one.",                               \
     .text = &(to)->token, .environment = "LOCKSTEP_TOKEN"},                                       \
    {"mtu", "BYTES", "The most UDP payload in one datagram. The default is 1200.",                 \
     .number = &(to)->mtu, .least = LS_MIN_MTU, .most = LS_MAX_MTU},                               \
    {"lag", "MS", "Add this much to the round trip.", .number = &(to)->lag_ms, .most = 10000},     \
    {"jitter", "MS", "Delay each datagram by up to this much more.",                               \
     .number = &(to)->jitter_ms, .most = 10000},                                                   \
    {"loss", "PERCENT", "Drop this share of datagrams each way: 20, 20% and 0.2 are the same.",    \
     .text = &(to)->loss},                                                                         \
    {"connect-timeout", "S", "Give up joining after this long. The default is 10.",                \
     .decimal = &(to)->connect_timeout_s, .most = 86400},                                          \
    {"reconnect-timeout", "S", "Try this long to get a lost seat back. The default is 60.",        \
     .decimal = &(to)->reconnect_timeout_s, .most = 86400, .given = &(to)->reconnect_given}
// clang-format on

// The options point into the flags and `address`.
bool ls_join_options(const ls_join_flags *flags, const char *address, ls_client_options *options,
                     ls_error *error);

#endif
