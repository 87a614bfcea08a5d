#include "state_sender/sent_packets.h"

#include "base/warm.h"

#define MAX_RECORDS (1u << 18)
#define WARMED_RECORDS 32
#define REORDER_FLIGHTS 64 // A datagram that was given up may be acknowledged this much later.

typedef enum flight_fate { IN_THE_AIR, GIVEN_UP, CLOSED } flight_fate;

typedef struct ls_flight {
    uint64_t update;
    uint64_t end_record; // It has those from the end of the flight before.
    flight_fate fate;
} ls_flight;

typedef struct ls_flown_record {
    ls_track *track;
    uint64_t range;
    bool is_audit;
} ls_flown_record;

typedef enum ack_verdict { ARRIVED, MISSING, FAILED } ack_verdict;

void ls_flights_free(ls_flights *flights) {
    free(flights->flights);
    free(flights->records);
}

// Doubles a ring. With the old ring in both halves, every counter still finds its item.
static void *widen(void *ring, uint32_t *capacity, size_t item_size) {
    size_t old_bytes = *capacity * item_size;
    *capacity = ls_max_u32(*capacity * 2, 8);
    ring = ls_resize(ring, *capacity, item_size);
    memcpy((char *)ring + old_bytes, ring, old_bytes);
    return ring;
}

static ls_flight *flight_of(const ls_flights *flights, uint64_t sequence) {
    return &flights->flights[sequence & (flights->flight_capacity - 1)];
}

void ls_flights_warm(const ls_flights *flights) {
    LS_WARM(flights->flights, flights->flight_capacity);
    LS_WARM(flights->records, ls_min_u32(flights->record_capacity, WARMED_RECORDS));
}

static void judge(ls_flights *flights, uint64_t sequence, ack_verdict verdict) {
    if (sequence <= flights->forgotten || sequence > flights->sent)
        return;
    ls_flight *flight = flight_of(flights, sequence);
    if (flight->fate == CLOSED || (flight->fate == GIVEN_UP && verdict == MISSING))
        return;
    uint64_t first = sequence - 1 == flights->forgotten
                         ? flights->first_record
                         : flight_of(flights, sequence - 1)->end_record;
    for (uint64_t r = first; r < flight->end_record; r++) {
        const ls_flown_record *record = &flights->records[r & (flights->record_capacity - 1)];
        if (flight->fate == IN_THE_AIR && !record->is_audit) {
            record->track->unanswered--;
            flights->unanswered--;
        }
        if (verdict == ARRIVED)
            ls_track_acknowledged(record->track, flight->update, record->range);
        else if (verdict == FAILED)
            ls_track_distrust(record->track);
        else if (!record->is_audit)
            ls_track_lost(record->track, flight->update, record->range);
    }
    flights->repairs += verdict == FAILED;
    flight->fate = verdict == MISSING ? GIVEN_UP : CLOSED;
}

static void forget_oldest(ls_flights *flights) {
    judge(flights, flights->forgotten + 1, MISSING);
    flights->first_record = flight_of(flights, ++flights->forgotten)->end_record;
    flights->judged = ls_max_u64(flights->judged, flights->forgotten);
}

void ls_flights_add_record(ls_flights *flights, ls_track *track, uint64_t range, bool is_audit) {
    if (flights->record_total - flights->first_record == flights->record_capacity)
        flights->records =
            widen(flights->records, &flights->record_capacity, sizeof *flights->records);
    flights->records[flights->record_total++ & (flights->record_capacity - 1)] =
        (ls_flown_record){track, range, is_audit};
    track->unanswered += !is_audit;
    flights->unanswered += !is_audit;
}

void ls_flights_launch(ls_flights *flights, uint64_t update) {
    while (flights->sent - flights->forgotten == LS_MAX_FLIGHTS ||
           (flights->record_total - flights->first_record > MAX_RECORDS &&
            flights->sent > flights->forgotten))
        forget_oldest(flights);
    if (flights->sent - flights->forgotten == flights->flight_capacity)
        flights->flights =
            widen(flights->flights, &flights->flight_capacity, sizeof *flights->flights);
    *flight_of(flights, ++flights->sent) = (ls_flight){update, flights->record_total, IN_THE_AIR};
}

bool ls_flights_acknowledge(ls_flights *flights, ls_bytes ack, ls_error *error) {
    ls_reader reader = ls_reader_of(ack.data, ack.size);
    uint64_t newest = ls_read_varint(&reader, flights->sent);
    ls_bytes earlier = ls_read_blob(&reader, LS_ACK_WINDOW / 8);
    uint64_t failures[LS_MAX_ACK_FAILURES];
    uint32_t failure_count = 0;
    while (ls_reader_left(&reader) && failure_count < LS_MAX_ACK_FAILURES)
        failures[failure_count++] = ls_read_varint(&reader, LS_MAX_COUNTER);
    if (!ls_reader_finished(&reader))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the state acknowledgement is malformed, or names a datagram never sent");
    for (uint32_t i = 0; i < failure_count; i++)
        judge(flights, failures[i], FAILED);
    judge(flights, newest, ARRIVED);
    for (uint64_t back = 0; back < earlier.size * 8 && back + flights->forgotten + 1 < newest;
         back++)
        if (earlier.data[back / 8] >> back % 8 & 1)
            judge(flights, newest - 1 - back, ARRIVED);
    while (flights->judged < newest)
        judge(flights, ++flights->judged, MISSING);
    flights->newest_acknowledged = ls_max_u64(flights->newest_acknowledged, newest);
    while (flights->forgotten < flights->judged &&
           (flight_of(flights, flights->forgotten + 1)->fate == CLOSED ||
            flights->judged - flights->forgotten > REORDER_FLIGHTS))
        forget_oldest(flights);
    return true;
}
