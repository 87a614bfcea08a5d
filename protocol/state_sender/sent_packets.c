// Turns acks, which name datagrams, into facts about pages. One ring holds the datagrams that were
// sent, by sequence number, and a second holds their state records: which rows of which page each
// carried. When an ack says that a datagram arrived, those rows become a baseline. When the client
// failed to rebuild it, the baselines of its pages are dropped. A datagram that is older than the
// newest acknowledged one and has no ack is presumed lost, and its rows become stale. It stays in
// the ring for a while, since it may only have been reordered. The rings are bounded: when one is
// full, the oldest datagram is presumed lost and forgotten.
#include "state_sender/sent_packets.h"
#include "base/memory.h"

#include "base/warm.h"

#define MAX_RECORDS (1u << 18)
#define WARMED_RECORDS 32
#define REORDER_PACKETS 64 // A datagram presumed lost may be acknowledged this much later.

typedef enum packet_state { UNACKNOWLEDGED, PRESUMED_LOST, CLOSED } packet_state;

typedef struct ls_sent_packet {
    uint64_t update;
    uint64_t end_record; // Its records start at the previous packet's `end_record`.
    packet_state state;
} ls_sent_packet;

typedef struct ls_sent_record {
    ls_page_baselines *baselines;
    uint64_t range;
    bool is_audit;
} ls_sent_record;

typedef enum ack_result { ARRIVED, MISSING, FAILED } ack_result;

void ls_sent_packets_free(ls_sent_packets *packets) {
    ls_free(packets->ring);
    ls_free(packets->records);
}

// Doubles a ring. With the old ring in both halves, every counter still finds its item.
static void *grow_ring(void *ring, uint32_t *capacity, size_t item_size) {
    size_t old_bytes = *capacity * item_size;
    *capacity = ls_max_u32(*capacity * 2, 8);
    ring = ls_resize(ring, *capacity, item_size);
    memcpy((char *)ring + old_bytes, ring, old_bytes);
    return ring;
}

static ls_sent_packet *packet_of(const ls_sent_packets *packets, uint64_t sequence) {
    return &packets->ring[sequence & (packets->ring_capacity - 1)];
}

void ls_sent_packets_warm(const ls_sent_packets *packets) {
    LS_WARM(packets->ring, packets->ring_capacity);
    LS_WARM(packets->records, ls_min_u32(packets->record_capacity, WARMED_RECORDS));
}

static void resolve(ls_sent_packets *packets, uint64_t sequence, ack_result result) {
    if (sequence <= packets->forgotten || sequence > packets->sent)
        return;
    ls_sent_packet *packet = packet_of(packets, sequence);
    if (packet->state == CLOSED || (packet->state == PRESUMED_LOST && result == MISSING))
        return;
    uint64_t first = sequence - 1 == packets->forgotten
                         ? packets->first_record
                         : packet_of(packets, sequence - 1)->end_record;
    for (uint64_t r = first; r < packet->end_record; r++) {
        const ls_sent_record *record = &packets->records[r & (packets->record_capacity - 1)];
        if (packet->state == UNACKNOWLEDGED && !record->is_audit) {
            LS_ASSERT(record->baselines->unacknowledged && packets->unacknowledged);
            record->baselines->unacknowledged--;
            packets->unacknowledged--;
        }
        if (result == ARRIVED)
            ls_page_baselines_acknowledged(record->baselines, packet->update, record->range);
        else if (result == FAILED)
            ls_page_baselines_invalidate(record->baselines);
        else if (!record->is_audit)
            ls_page_baselines_lost(record->baselines, packet->update, record->range);
    }
    packets->repairs += result == FAILED;
    packet->state = result == MISSING ? PRESUMED_LOST : CLOSED;
}

static void forget_oldest(ls_sent_packets *packets) {
    LS_ASSERT(packets->forgotten < packets->sent);
    resolve(packets, packets->forgotten + 1, MISSING);
    packets->first_record = packet_of(packets, ++packets->forgotten)->end_record;
    packets->resolved = ls_max_u64(packets->resolved, packets->forgotten);
}

void ls_sent_packets_add_record(ls_sent_packets *packets, ls_page_baselines *baselines,
                                uint64_t range, bool is_audit) {
    if (packets->record_total - packets->first_record == packets->record_capacity)
        packets->records =
            grow_ring(packets->records, &packets->record_capacity, sizeof *packets->records);
    packets->records[packets->record_total++ & (packets->record_capacity - 1)] =
        (ls_sent_record){baselines, range, is_audit};
    baselines->unacknowledged += !is_audit;
    packets->unacknowledged += !is_audit;
}

void ls_sent_packets_finish(ls_sent_packets *packets, uint64_t update) {
    while (packets->sent - packets->forgotten == LS_MAX_SENT_PACKETS ||
           (packets->record_total - packets->first_record > MAX_RECORDS &&
            packets->sent > packets->forgotten))
        forget_oldest(packets);
    if (packets->sent - packets->forgotten == packets->ring_capacity)
        packets->ring = grow_ring(packets->ring, &packets->ring_capacity, sizeof *packets->ring);
    *packet_of(packets, ++packets->sent) =
        (ls_sent_packet){update, packets->record_total, UNACKNOWLEDGED};
}

bool ls_sent_packets_acknowledge(ls_sent_packets *packets, ls_bytes ack, ls_error *error) {
    ls_reader reader = ls_reader_of(ack.data, ack.size);
    uint64_t newest = ls_read_varint(&reader, packets->sent);
    ls_bytes earlier = ls_read_blob(&reader, LS_ACK_WINDOW / 8);
    uint64_t failures[LS_MAX_ACK_FAILURES];
    uint32_t failure_count = 0;
    while (ls_reader_left(&reader) && failure_count < LS_MAX_ACK_FAILURES)
        failures[failure_count++] = ls_read_varint(&reader, LS_MAX_COUNTER);
    if (!ls_reader_finished(&reader))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the state acknowledgement is malformed, or names a datagram never sent");
    for (uint32_t i = 0; i < failure_count; i++)
        resolve(packets, failures[i], FAILED);
    resolve(packets, newest, ARRIVED);
    for (uint64_t back = 0; back < earlier.size * 8 && back + packets->forgotten + 1 < newest;
         back++)
        if (earlier.data[back / 8] >> back % 8 & 1)
            resolve(packets, newest - 1 - back, ARRIVED);
    while (packets->resolved < newest)
        resolve(packets, ++packets->resolved, MISSING);
    packets->newest_acknowledged = ls_max_u64(packets->newest_acknowledged, newest);
    LS_ASSERT(packets->forgotten <= packets->resolved && packets->resolved <= packets->sent);
    while (packets->forgotten < packets->resolved &&
           (packet_of(packets, packets->forgotten + 1)->state == CLOSED ||
            packets->resolved - packets->forgotten > REORDER_PACKETS))
        forget_oldest(packets);
    return true;
}
