#include "state_sender/sender.h"

#include "base/warm.h"
#include "state_sender/sent_packets.h"
#include "state_sender/stream.h"

#define AUDIT_PERIOD 256 // Updates in which every page is sent once, changed or not.
#define URGENT_WEIGHT 16
#define WARMED_TRACKS 16
#define WARMED_PAGES 3

struct ls_sender {
    ls_stream *stream;
    ls_track_list tracks; // Every page that was ever in view, by rising key.
    ls_flights flights;
    uint64_t update, tick;
    uint64_t tick_sequence; // The first datagram that carried `tick`.
    int64_t credit_bytes;
    uint64_t bytes;
    uint32_t waiting_pages;
};

// The datagrams of one update.
typedef struct update_packer {
    ls_sender *sender;
    const ls_send_options *options;
    ls_state_header header;
    size_t header_bytes, limit_bytes;
    ls_bit_writer writer;
    ls_record_head previous;
    uint32_t update_records, datagrams;
    // The header is written last, and ends where the bits start.
    uint8_t *bits;
} update_packer;

typedef enum outcome { SENT, TOO_LARGE, OVER_BUDGET } outcome;

ls_sender *ls_sender_create(ls_stream *stream) {
    ls_sender *sender = LS_NEW(ls_sender);
    sender->stream = stream;
    return sender;
}

void ls_sender_destroy(ls_sender *sender) {
    if (!sender)
        return;
    for (uint32_t i = 0; i < sender->tracks.count; i++)
        ls_track_destroy(sender->tracks.items[i].track);
    free(sender->tracks.items);
    ls_flights_free(&sender->flights);
    free(sender);
}

static void warm_lists(const ls_sender *sender) {
    LS_WARM(sender->tracks.items, sender->tracks.count);
    ls_flights_warm(&sender->flights);
}

static void warm_tracks(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->tracks.count, WARMED_TRACKS); i++)
        LS_WARM(sender->tracks.items[i].track, 1);
}

static void warm_versions(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->tracks.count, WARMED_TRACKS); i++) {
        const ls_track *track = sender->tracks.items[i].track;
        if (track->unanswered)
            LS_WARM(track->versions, track->version_count);
    }
}

// Only their heads: the values are fetched while the next page is made.
static void warm_pages(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->tracks.count, WARMED_TRACKS); i++) {
        const ls_track *track = sender->tracks.items[i].track;
        LS_WARM(track->now.page, 1);
        for (uint32_t v = 0;
             track->unanswered && v < ls_min_u32(track->version_count, WARMED_PAGES); v++)
            LS_WARM(track->versions[v].slice.page, 1);
    }
}

// One level of pointers at a time, so that no read waits for the one before it.
void ls_senders_warm(const ls_sender *const *senders, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        LS_WARM(senders[i], 1);
    for (uint32_t i = 0; i < count; i++)
        warm_lists(senders[i]);
    for (uint32_t i = 0; i < count; i++)
        warm_tracks(senders[i]);
    for (uint32_t i = 0; i < count; i++)
        warm_versions(senders[i]);
    if (count)
        warm_pages(senders[0]); // The others mostly have the same.
}

static void append(ls_track_list *list, uint64_t key, ls_track *track) {
    LS_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = (ls_keyed_track){key, track};
}

// What a player steers by goes ahead of the crowd and the terrain.
static bool is_urgent(const ls_track *track, const ls_capture *view, ls_viewer viewer) {
    const ls_sheet *sheet = track->sheet;
    if (!ls_sheet_has_entities(sheet))
        return sheet->kind == LS_SHEET_SEATS || sheet->page_limit == 1;
    return track->now.rows && (track->now.rows & ls_sight_owned(&view->sight, track->page, viewer));
}

static void queue_if_due(ls_sender *sender, ls_track *track, const ls_capture *view,
                         ls_viewer viewer) {
    if (track->audit_phase == sender->update % AUDIT_PERIOD)
        track->audit_due = true;
    if (!track->stale && !track->audit_due)
        return;
    if (!track->due_since)
        track->due_since = sender->update;
    // Waiting raises the priority without bound, so nothing starves. Ties go in key order.
    uint64_t priority = sender->update - track->due_since + 1;
    if (sender->waiting_pages && is_urgent(track, view, viewer))
        priority *= URGENT_WEIGHT;
    append(&sender->stream->queue,
           ~ls_min_u64(priority, UINT32_MAX) << 32 | sender->stream->queue.count, track);
}

static ls_keyed_track start_track(const ls_sender *sender, const ls_view_page *entry) {
    ls_track *track = LS_NEW(ls_track);
    track->sheet = entry->page->sheet;
    track->page = entry->page->number;
    track->audit_phase =
        (uint8_t)((sender->update + 128 + sender->stream->merged.count) % AUDIT_PERIOD);
    return (ls_keyed_track){entry->key, track};
}

// Merges the view's pages into the tracks, queues those that are due, and returns its digest.
static uint32_t observe(ls_sender *sender, const ls_capture *view, ls_viewer viewer) {
    ls_track_list known = sender->tracks;
    uint32_t digest = 0;
    sender->stream->merged.count = sender->stream->queue.count = 0;
    for (uint32_t k = 0, v = 0; k < known.count || v < view->page_count;) {
        uint64_t key = ls_min_u64(k < known.count ? known.items[k].key : UINT64_MAX,
                                  v < view->page_count ? view->pages[v].key : UINT64_MAX);
        bool is_known = k < known.count && known.items[k].key == key;
        ls_slice now = {0};
        if (v < view->page_count && view->pages[v].key == key)
            now = ls_view_slice(view, view->pages[v++].page, viewer);
        if (!is_known && !now.rows)
            continue;
        ls_keyed_track entry =
            is_known ? known.items[k++] : start_track(sender, &view->pages[v - 1]);
        append(&sender->stream->merged, entry.key, entry.track);
        ls_track_observe(entry.track, now, sender->update);
        digest += entry.track->digest;
        queue_if_due(sender, entry.track, view, viewer);
    }
    if (sender->stream->merged.count != known.count) {
        sender->tracks = sender->stream->merged;
        sender->stream->merged = known;
    }
    return digest;
}

static void start_datagram(update_packer *packer) {
    uint8_t header[LS_MAX_HEADER_BYTES];
    packer->header.sequence = packer->sender->flights.sent + 1;
    packer->header.check = 0;
    packer->header_bytes = ls_write_state_header(&packer->header, header);
    packer->writer = (ls_bit_writer){.start = packer->bits, .next = packer->bits};
    packer->previous = LS_NO_RECORD_HEAD;
}

static void finish_datagram(update_packer *packer, bool last) {
    ls_sender *sender = packer->sender;
    uint8_t header[LS_MAX_HEADER_BYTES];
    packer->header.last = last;
    ls_bytes written = {header, ls_write_state_header(&packer->header, header)};
    ls_store_le(header, ls_check_header(packer->header.check, written), sizeof(uint32_t));
    ls_put_bits(&packer->writer, 0, 1);
    memcpy(packer->bits - written.size, header, written.size);
    size_t size = written.size + (ls_bits_written(&packer->writer) + 7) / 8;
    sender->credit_bytes -= (int64_t)size + packer->options->overhead_bytes;
    sender->bytes += size + packer->options->overhead_bytes;
    ls_flights_launch(&sender->flights, sender->update);
    packer->datagrams++;
    packer->options->emit(packer->options->data, (ls_bytes){packer->bits - written.size, size});
}

// The size of a datagram of these bits, with the one that ends it.
static size_t size_with(const update_packer *packer, size_t bits) {
    return packer->header_bytes + (bits + 8) / 8;
}

static size_t put_head(uint8_t *out, const ls_record_head *head, const ls_record_head *previous) {
    ls_bit_writer writer = {0};
    writer.start = writer.next = out;
    ls_put_bits(&writer, 1, 1);
    ls_put_head(&writer, head, previous);
    return ls_bits_written(&writer);
}

static outcome pack_record(update_packer *packer, const ls_record_head *head, ls_coded_body body) {
    uint8_t coded[LS_MAX_HEAD_BYTES + LS_BIT_WRITER_SLACK_BYTES] = {0};
    size_t head_bits = put_head(coded, head, &packer->previous);
    size_t used_bits = ls_bits_written(&packer->writer), overhead = packer->options->overhead_bytes;
    size_t size = size_with(packer, used_bits + head_bits + body.bits), cost = size + overhead;
    bool overflows = size > packer->limit_bytes;
    if (overflows) {
        head_bits = put_head(coded, head, &LS_NO_RECORD_HEAD);
        size = size_with(packer, head_bits + body.bits) + 1; // The next sequence may be longer.
        if (size > packer->limit_bytes)
            return TOO_LARGE;
        cost = size_with(packer, used_bits) + size + 2 * overhead;
    }
    // An update's first record may run into debt, or a small budget would never carry it.
    if (packer->update_records && (int64_t)cost > packer->sender->credit_bytes)
        return OVER_BUDGET;
    if (overflows) {
        finish_datagram(packer, false);
        start_datagram(packer);
    }
    ls_put_bit_string(&packer->writer, coded, head_bits);
    ls_put_bit_string(&packer->writer, body.data, body.bits);
    packer->header.check = ls_check_record(packer->header.check, head, body.digest);
    packer->previous = *head;
    packer->update_records++;
    return SENT;
}

// Sends the wanted rows of a range, in halves if need be, and clears them. False if out of budget.
static bool send_range(update_packer *packer, ls_track *track, ls_record_head head,
                       uint64_t *wanted, bool is_audit) {
    ls_sender *sender = packer->sender;
    uint64_t range = ls_record_range(&head);
    if (!(range & *wanted))
        return true;
    ls_prediction from;
    outcome result = TOO_LARGE;
    if (ls_track_predict(track, sender->update, &head, &from)) {
        ls_slice now = {track->now.page, track->now.rows & range};
        head.left = track->left & range;
        result = pack_record(
            packer, &head,
            ls_body_cache_code(&sender->stream->cache, track->sheet, range, now, &from));
    }
    if (result == SENT) {
        ls_track_sent(track, sender->update, &head);
        ls_flights_add_record(&sender->flights, track, range, is_audit);
        *wanted &= ~range;
    }
    if (result != TOO_LARGE)
        return result == SENT;
    LS_ASSERT(head.depth < LS_MAX_RANGE_DEPTH);
    head.depth++;
    head.index *= 2;
    if (!send_range(packer, track, head, wanted, is_audit))
        return false;
    head.index++;
    return send_range(packer, track, head, wanted, is_audit);
}

static bool send_track(update_packer *packer, ls_track *track) {
    bool is_audit = !track->stale && !track->unanswered;
    uint64_t wanted = track->owed;
    if (!wanted) {
        wanted = track->audit_due ? LS_ALL_ROWS : track->stale;
        if (track->audit_due && !is_audit)
            track->stale = LS_ALL_ROWS;
    }
    uint64_t asked = wanted;
    ls_record_head head = {.sheet = track->sheet->number, .page = track->page};
    if (!send_range(packer, track, head, &wanted, is_audit)) {
        if (wanted != asked)
            track->owed = wanted;
        return false;
    }
    track->owed = track->due_since = 0;
    track->audit_due = false;
    return true;
}

static int compare_keys(const void *a, const void *b) {
    uint64_t left = ((const ls_keyed_track *)a)->key, right = ((const ls_keyed_track *)b)->key;
    return (left > right) - (left < right);
}

uint32_t ls_sender_update(ls_sender *sender, const ls_capture *view,
                          const ls_send_options *options) {
    LS_ASSERT(view->sheets == &sender->stream->sheets);
    LS_ASSERT(options->datagram_bytes >= LS_MIN_STATE_DATAGRAM_BYTES);
    if (++sender->update == 1 || sender->tick != view->tick)
        sender->tick_sequence = sender->flights.sent + 1;
    sender->tick = view->tick;
    int64_t budget = options->budget_bytes;
    sender->credit_bytes = (sender->credit_bytes < budget ? sender->credit_bytes : budget) + budget;
    uint32_t digest = observe(sender, view, options->viewer);
    ls_track_list *queue = &sender->stream->queue;
    uint32_t served = 0;
    uint8_t memory[LS_MAX_HEADER_BYTES + LS_MAX_STATE_DATAGRAM_BYTES + LS_BIT_WRITER_SLACK_BYTES];
    update_packer packer = {
        .sender = sender,
        .options = options,
        .header = {.digest = digest, .update = sender->update, .tick = view->tick},
        .limit_bytes = ls_min_u32(options->datagram_bytes, LS_MAX_STATE_DATAGRAM_BYTES),
        .bits = memory + LS_MAX_HEADER_BYTES};
    if (sender->credit_bytes > 0) {
        if (sender->waiting_pages && queue->count)
            qsort(queue->items, queue->count, sizeof *queue->items, compare_keys);
        start_datagram(&packer);
        while (served < queue->count && send_track(&packer, queue->items[served].track))
            served++;
        finish_datagram(&packer, true);
    }
    sender->waiting_pages = queue->count - served;
    return packer.datagrams;
}

bool ls_sender_acknowledge(ls_sender *sender, ls_bytes ack, ls_error *error) {
    return ls_flights_acknowledge(&sender->flights, ack, error);
}

bool ls_sender_settled(const ls_sender *sender) {
    const ls_flights *flights = &sender->flights;
    if (!sender->update || flights->unanswered ||
        flights->newest_acknowledged < sender->tick_sequence)
        return false;
    for (uint32_t i = 0; i < sender->tracks.count; i++)
        if (sender->tracks.items[i].track->stale)
            return false;
    return true;
}

ls_sender_stats ls_sender_statistics(const ls_sender *sender) {
    const ls_flights *flights = &sender->flights;
    return (ls_sender_stats){.bytes = sender->bytes,
                             .repairs = flights->repairs,
                             .waiting_pages = sender->waiting_pages,
                             .in_flight = (uint32_t)(flights->sent - flights->forgotten)};
}
