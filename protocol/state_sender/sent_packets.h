// The datagrams that a sender remembers, and what each ack means for the pages in them.
#ifndef LS_STATE_SENDER_SENT_PACKETS_H
#define LS_STATE_SENDER_SENT_PACKETS_H

#include "state_sender/page_baselines.h"

#define LS_MAX_FLIGHTS 4096

// Start from all zeros. Both rings have a power of two of places, and are indexed by counters.
typedef struct ls_flights {
    struct ls_flight *flights;
    struct ls_flown_record *records;
    uint32_t flight_capacity, record_capacity;
    uint64_t forgotten, sent; // Sequence numbers: the ring holds those between, and `sent`.
    uint64_t judged;          // Every datagram up to this one is acknowledged or given up.
    uint64_t newest_acknowledged;
    uint64_t first_record, record_total;
    uint64_t unanswered; // The sum of the tracks'.
    uint64_t repairs;
} ls_flights;

void ls_flights_free(ls_flights *flights);
void ls_flights_warm(const ls_flights *flights);

// To the datagram in the making. An audit's loss needs nothing sent again.
void ls_flights_add_record(ls_flights *flights, ls_track *track, uint64_t range, bool is_audit);
// Ends that datagram, whose sequence number is then `sent`.
void ls_flights_launch(ls_flights *flights, uint64_t update);

bool ls_flights_acknowledge(ls_flights *flights, ls_bytes ack, ls_error *error);

#endif
