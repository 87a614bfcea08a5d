// A seeded model of bad links, below the room and the session. It stands where ENet and encryption
// do: datagrams are lost, delayed, reordered and repeated, and a reliable message is sent again
// until it arrives, holding up those behind it.
#ifndef LS_TESTS_NETWORK_H
#define LS_TESTS_NETWORK_H

#include "message/message.h"

#define NETWORK_OUTAGES 3

typedef struct span {
    uint32_t from_ms, until_ms;
} span;

typedef struct link_model {
    uint32_t round_trip_ms, jitter_ms;
    uint32_t loss_percent, repeat_percent; // In each direction.
    // By direction: messages with one byte changed, as by a broken peer.
    uint32_t garble_percent[2];
    uint32_t bytes_per_second; // Of reliable messages. 0 is no limit.
    uint32_t datagram_bytes;   // 0 is that of a usual MTU.
    span outages[NETWORK_OUTAGES];
} link_model;

typedef enum direction { TO_SERVER, TO_CLIENT } direction;

// One connection.
typedef struct wire {
    struct wire *older;
    const link_model *model;
    void *owner;
    uint64_t id;
    bool open[2]; // Whether the end that a direction leads to still listens.
    bool has_hello;
    uint64_t last_arrival_ns[2], busy_until_ns[2];
    size_t backlog[2];
} wire;

typedef enum packet_kind { PACKET_DATA, PACKET_OPENED, PACKET_CLOSED } packet_kind;

typedef struct packet {
    uint64_t arrival_ns, serial;
    packet_kind kind;
    wire *on;
    direction way;
    ls_channel channel;
    size_t size;
    uint8_t bytes[];
} packet;

typedef struct network {
    uint64_t seed, now_ns, serial;
    packet **heap;
    uint32_t count, capacity;
    wire *wires;
} network;

uint32_t network_draw(network *net, uint32_t bound);
bool network_loses(network *net, const link_model *model, uint64_t sent_ns);
bool span_holds(span when, uint64_t time_ns);
uint32_t link_datagram_bytes(const link_model *model);

// The client hears PACKET_OPENED after the round trips of a handshake.
wire *network_dial(network *net, const link_model *model, void *owner);
void network_send(network *net, wire *on, direction way, ls_channel channel, ls_bytes bytes);
// The other end hears of it after what is queued, or if the news is lost, by a timeout.
void network_close(network *net, wire *on, direction way, bool heard);

uint64_t network_next_ns(const network *net);
// The earliest packet, for the caller to free or to put off.
packet *network_take(network *net);
void network_put_off(network *net, packet *taken, uint64_t until_ns);
void network_free(network *net);

#endif
