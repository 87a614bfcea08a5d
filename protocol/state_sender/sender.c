// Sends one client its view as deltas against what that client has acknowledged.
//
// An update has two steps. First it compares the client's view of the capture with the baselines
// kept for each page (page_baselines.h), and queues the pages that have changed or are due for an
// audit. An audit resends an unchanged page, so that a wrong value in the mirror is found. Then it
// codes the queued pages as state records, and packs those into datagrams until the budget is
// spent. A record that is too large for a datagram is split into two halves of its rows. Pages that
// did not fit go first in the next update. No datagram is ever retransmitted: when an ack shows
// that one was lost (sent_packets.h), its rows are marked stale and their current values are sent.
//
// Senders that update in parallel share only the pages, which never change but for their counts of
// references. Each worker has a body cache of its own.
#include "state_sender/sender.h"
#include "base/memory.h"

#include "base/tasks.h"
#include "base/warm.h"
#include "state_codec/row_map.h"
#include "state_sender/internal.h"
#include "state_sender/sent_packets.h"

#define AUDIT_PERIOD 256 // Updates in which every page is sent once, changed or not.
#define URGENT_WEIGHT 16
#define WARMED_BASELINES 16
#define WARMED_PAGES 3

struct ls_sender {
    ls_stream *stream;
    ls_send_scratch *scratch;  // During an update.
    ls_baselines_list pages;   // Every page that was ever in view, by rising key.
    ls_baselines_list cleared; // Pages that are out of use, but that a late ack may still name.
    ls_sent_packets packets;
    uint64_t update, tick;
    uint64_t tick_sequence; // The first datagram that carried `tick` and `is_partial`.
    int64_t credit_bytes;
    uint64_t bytes;
    uint32_t waiting_pages;
    bool is_clearing, is_partial;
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

static bool is_among_threads(const ls_sender *sender) {
    return sender->scratch != &sender->stream->sending;
}

static void destroy_pages(ls_baselines_list *list) {
    for (uint32_t i = 0; i < list->count; i++)
        ls_page_baselines_destroy(list->items[i].baselines);
    ls_free(list->items);
}

static void free_contents(ls_sender *sender) {
    destroy_pages(&sender->pages);
    destroy_pages(&sender->cleared);
    ls_sent_packets_free(&sender->packets);
}

void ls_sender_destroy(ls_sender *sender) {
    if (!sender)
        return;
    free_contents(sender);
    ls_free(sender);
}

static void warm_lists(const ls_sender *sender) {
    LS_WARM(sender->pages.items, sender->pages.count);
    ls_sent_packets_warm(&sender->packets);
}

static void warm_baselines(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->pages.count, WARMED_BASELINES); i++)
        LS_WARM(sender->pages.items[i].baselines, 1);
}

static void warm_versions(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->pages.count, WARMED_BASELINES); i++) {
        const ls_page_baselines *baselines = sender->pages.items[i].baselines;
        if (baselines->unacknowledged)
            LS_WARM(baselines->versions, baselines->version_count);
    }
}

// Only their heads: the values are fetched while the next page is made.
static void warm_pages(const ls_sender *sender) {
    for (uint32_t i = 0; i < ls_min_u32(sender->pages.count, WARMED_BASELINES); i++) {
        const ls_page_baselines *baselines = sender->pages.items[i].baselines;
        LS_WARM(baselines->now.page, 1);
        for (uint32_t v = 0;
             baselines->unacknowledged && v < ls_min_u32(baselines->version_count, WARMED_PAGES);
             v++)
            LS_WARM(baselines->versions[v].slice.page, 1);
    }
}

// One level of pointers at a time, so that no read waits for the one before it.
void ls_senders_warm(const ls_sender *const *senders, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        LS_WARM(senders[i], 1);
    for (uint32_t i = 0; i < count; i++)
        warm_lists(senders[i]);
    for (uint32_t i = 0; i < count; i++)
        warm_baselines(senders[i]);
    for (uint32_t i = 0; i < count; i++)
        warm_versions(senders[i]);
    if (count)
        warm_pages(senders[0]); // The others mostly have the same.
}

static void append(ls_baselines_list *list, uint64_t key, ls_page_baselines *baselines) {
    LS_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = (ls_keyed_baselines){key, baselines};
}

// The place of the first page of this number or a higher one.
static uint32_t page_place(const ls_sender *sender, uint32_t page) {
    return ls_seek_key(sender->pages.items, sender->pages.count, sizeof *sender->pages.items,
                       (uint64_t)page << 32);
}

// How many pages from `first` on it takes to reach the last one before `end` that may be in use.
static uint32_t pages_in_use(const ls_sender *sender, uint32_t first, uint32_t end) {
    for (uint32_t at = page_place(sender, end), least = page_place(sender, first); at-- > least;)
        if (sender->pages.items[at].baselines->held)
            return sender->pages.items[at].baselines->page - first + 1;
    return 0;
}

ls_sender_position ls_sender_get_position(const ls_sender *sender) {
    return (ls_sender_position){sender->packets.sent, sender->update,
                                pages_in_use(sender, 0, LS_FIRST_DENSE_PAGE),
                                pages_in_use(sender, LS_FIRST_DENSE_PAGE, LS_MAX_ENTITY_PAGES)};
}

uint64_t ls_sender_held_rows(const ls_sender *sender, uint32_t page) {
    uint64_t rows = 0;
    for (uint32_t at = page_place(sender, page);
         at < sender->pages.count && sender->pages.items[at].key >> 32 == page; at++)
        rows |= sender->pages.items[at].baselines->held;
    return rows;
}

void ls_sender_mark_left(ls_sender *sender, uint32_t page, uint64_t rows) {
    uint32_t at = page_place(sender, page);
    LS_ASSERT(at < sender->pages.count && sender->pages.items[at].key == (uint64_t)page << 32);
    sender->pages.items[at].baselines->left |= rows;
    sender->pages.items[at].baselines->left_at = sender->update + 1;
}

// An entity that is missing may have died or gone out of sight, so it is said only to have left.
static void add_stale_page(ls_sender *sender, const ls_sheet *sheet, uint32_t page) {
    ls_page_baselines *baselines = LS_NEW(ls_page_baselines);
    *baselines = (ls_page_baselines){.sheet = sheet,
                                     .page = page,
                                     .stale = LS_ALL_ROWS,
                                     .held = LS_ALL_ROWS,
                                     .left = sheet->number == 0 ? LS_ALL_ROWS : 0,
                                     .audit_phase = (uint8_t)(sender->pages.count % AUDIT_PERIOD)};
    append(&sender->pages, ls_page_key(sheet, page), baselines);
}

void ls_sender_continue(ls_sender *sender, ls_sender_position position) {
    LS_ASSERT(!sender->update);
    if (!position.update)
        return;
    const ls_wire_layout *wire = &sender->stream->wire;
    sender->packets.sent = sender->packets.resolved = sender->packets.forgotten = position.sequence;
    sender->tick_sequence = position.sequence + 1;
    sender->update = position.update;
    for (uint32_t page = 0; page < position.entity_pages; page++)
        for (uint32_t sheet = 0; sheet < wire->entity_sheet_count; sheet++)
            add_stale_page(sender, &wire->sheets[sheet], page);
    for (uint32_t page = LS_FIRST_DENSE_PAGE; page < LS_FIRST_DENSE_PAGE + position.dense_pages;
         page++)
        for (uint32_t sheet = 0; sheet < wire->entity_sheet_count; sheet++)
            add_stale_page(sender, ls_sheet_of_page(wire, sheet, page), page);
    sender->is_clearing =
        position.dense_pages || (position.entity_pages && sender->stream->is_dense);
    for (uint32_t sheet = wire->entity_sheet_count; sheet < wire->sheet_count; sheet++)
        for (uint32_t page = 0; page < wire->sheets[sheet].page_limit; page++)
            add_stale_page(sender, &wire->sheets[sheet], page);
    sender->waiting_pages = sender->pages.count;
}

void ls_sender_change_stream(ls_sender *sender, ls_stream *stream) {
    ls_sender_position position = ls_sender_get_position(sender);
    free_contents(sender);
    *sender = (ls_sender){.stream = stream,
                          .packets.repairs = sender->packets.repairs,
                          .credit_bytes = sender->credit_bytes,
                          .bytes = sender->bytes};
    ls_sender_continue(sender, position);
}

bool ls_sender_is_clearing(const ls_sender *sender) { return sender->is_clearing; }

// Once the client has emptied its entity pages, they are taken off the list.
static void try_to_finish_clearing(ls_sender *sender) {
    ls_baselines_list *pages = &sender->pages;
    uint32_t count = page_place(sender, LS_MAX_ENTITY_PAGES);
    for (uint32_t i = 0; i < count; i++)
        if (pages->items[i].baselines->stale || pages->items[i].baselines->unacknowledged)
            return;
    for (uint32_t i = 0; i < count; i++)
        append(&sender->cleared, pages->items[i].key, pages->items[i].baselines);
    pages->count -= count;
    memmove(pages->items, pages->items + count, pages->count * sizeof *pages->items);
    sender->is_clearing = false;
}

// Pages with the player's own entities, the seats and small singletons go before other entities and
// large singletons such as terrain.
static bool is_urgent(const ls_page_baselines *baselines, const ls_capture *capture,
                      ls_viewer viewer) {
    const ls_sheet *sheet = baselines->sheet;
    if (!ls_sheet_has_entities(sheet))
        return sheet->kind == LS_SHEET_SEATS || sheet->page_limit == 1;
    return baselines->now.rows &&
           (baselines->now.rows & ls_visibility_owned(&capture->visibility,
                                                      baselines->page % LS_FIRST_DENSE_PAGE,
                                                      viewer));
}

static void queue_if_due(ls_sender *sender, ls_page_baselines *baselines, const ls_capture *capture,
                         ls_viewer viewer) {
    if (baselines->audit_phase == sender->update % AUDIT_PERIOD)
        baselines->audit_due = true;
    if (!baselines->stale && !baselines->audit_due)
        return;
    if (!baselines->due_since)
        baselines->due_since = sender->update;
    // Waiting raises the priority without bound, so nothing starves. Ties go in key order.
    uint64_t priority = sender->update - baselines->due_since + 1;
    if (sender->waiting_pages && is_urgent(baselines, capture, viewer))
        priority *= URGENT_WEIGHT;
    append(&sender->scratch->queue,
           ~ls_min_u64(priority, UINT32_MAX) << 32 | sender->scratch->queue.count, baselines);
}

static ls_keyed_baselines start_baselines(const ls_sender *sender, const ls_captured_page *entry) {
    ls_page_baselines *baselines = LS_NEW(ls_page_baselines);
    baselines->sheet = entry->page->sheet;
    baselines->page = entry->page->number;
    baselines->audit_phase =
        (uint8_t)((sender->update + 128 + sender->scratch->merged.count) % AUDIT_PERIOD);
    return (ls_keyed_baselines){entry->key, baselines};
}

// Merges the capture's pages into the sender's list, queues those that are due, and returns the
// digest of the client's view.
static uint32_t observe(ls_sender *sender, const ls_capture *capture,
                        const ls_send_options *options) {
    ls_viewer viewer = options->viewer;
    ls_baselines_list known = sender->pages;
    uint32_t digest = 0;
    sender->scratch->merged.count = sender->scratch->queue.count = 0;
    for (uint32_t k = 0, v = 0; k < known.count || v < capture->page_count;) {
        uint64_t key = ls_min_u64(k < known.count ? known.items[k].key : UINT64_MAX,
                                  v < capture->page_count ? capture->pages[v].key : UINT64_MAX);
        bool is_known = k < known.count && known.items[k].key == key;
        ls_slice now = {0};
        if (v < capture->page_count && capture->pages[v].key == key)
            now = ls_capture_slice(capture, capture->pages[v++].page, viewer);
        if (sender->is_clearing && key >> 32 < LS_MAX_ENTITY_PAGES)
            now = (ls_slice){0};
        if (!is_known && !now.rows)
            continue;
        ls_keyed_baselines entry =
            is_known ? known.items[k++] : start_baselines(sender, &capture->pages[v - 1]);
        append(&sender->scratch->merged, entry.key, entry.baselines);
        // Under a tight budget, a repeat would only hold up what has not been sent at all.
        uint64_t repeated =
            options->repeats && !sender->waiting_pages ? entry.baselines->changed : 0;
        ls_page_baselines_observe(entry.baselines, now, sender->update, is_among_threads(sender));
        entry.baselines->stale |= repeated;
        digest += entry.baselines->digest;
        queue_if_due(sender, entry.baselines, capture, viewer);
    }
    if (sender->scratch->merged.count != known.count) {
        sender->pages = sender->scratch->merged;
        sender->scratch->merged = known;
    }
    return digest;
}

static void start_datagram(update_packer *packer) {
    uint8_t header[LS_MAX_HEADER_BYTES];
    packer->header.sequence = packer->sender->packets.sent + 1;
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
    LS_ASSERT(written.size == packer->header_bytes && size <= packer->limit_bytes);
    sender->credit_bytes -= (int64_t)size + packer->options->overhead_bytes;
    sender->bytes += size + packer->options->overhead_bytes;
    ls_sent_packets_finish(&sender->packets, sender->update);
    packer->datagrams++;
    packer->options->emit(packer->options->data, (ls_bytes){packer->bits - written.size, size});
}

// The size in bytes of a datagram with this many bits of records, and the 0 bit that ends them.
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
    // An update's first record may exceed the budget, or a small budget would never send it.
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

// Sends the wanted rows of a range and removes them from `wanted`. A range that does not fit one
// record is split in half. Returns false when the budget runs out.
static bool send_range(update_packer *packer, ls_page_baselines *baselines, ls_record_head head,
                       uint64_t *wanted, bool is_audit) {
    ls_sender *sender = packer->sender;
    uint64_t range = ls_record_range(&head);
    if (!(range & *wanted))
        return true;
    ls_record_bases from;
    outcome result = TOO_LARGE;
    if (ls_page_baselines_predict(baselines, sender->update, &head, &from)) {
        ls_slice now = {baselines->now.page, baselines->now.rows & range};
        head.left = baselines->left & range;
        result = pack_record(
            packer, &head,
            ls_body_cache_code(&sender->scratch->cache, baselines->sheet, range, now, &from));
    }
    if (result == SENT) {
        ls_page_baselines_sent(baselines, sender->update, &head, is_among_threads(sender));
        ls_sent_packets_add_record(&sender->packets, baselines, range, is_audit);
        *wanted &= ~range;
    }
    if (result != TOO_LARGE)
        return result == SENT;
    // The wire layout makes a single row fit the smallest datagram, so splitting ends.
    LS_ASSERT(head.depth < LS_MAX_RANGE_DEPTH);
    head.depth++;
    head.index *= 2;
    if (!send_range(packer, baselines, head, wanted, is_audit))
        return false;
    head.index++;
    return send_range(packer, baselines, head, wanted, is_audit);
}

static bool send_page(update_packer *packer, ls_page_baselines *baselines) {
    bool is_audit = !baselines->stale && !baselines->unacknowledged;
    uint64_t wanted = baselines->deferred;
    if (!wanted) {
        wanted = baselines->audit_due ? LS_ALL_ROWS : baselines->stale;
        if (baselines->audit_due && !is_audit)
            baselines->stale = LS_ALL_ROWS;
    }
    uint64_t asked = wanted;
    ls_record_head head = {.sheet = baselines->sheet->number, .page = baselines->page};
    if (!send_range(packer, baselines, head, &wanted, is_audit)) {
        if (wanted != asked)
            baselines->deferred = wanted;
        return false;
    }
    baselines->deferred = baselines->due_since = 0;
    baselines->audit_due = false;
    return true;
}

static uint32_t send_update(ls_sender *sender, const ls_capture *capture,
                            const ls_send_options *options) {
    LS_ASSERT(capture->wire == &sender->stream->wire);
    LS_ASSERT(options->datagram_bytes >= LS_MIN_STATE_DATAGRAM_BYTES);
    bool is_partial = options->is_partial || sender->is_clearing;
    if (++sender->update == 1 || sender->tick != capture->tick || is_partial != sender->is_partial)
        sender->tick_sequence = sender->packets.sent + 1;
    sender->tick = capture->tick;
    int64_t budget = options->budget_bytes;
    sender->credit_bytes = (sender->credit_bytes < budget ? sender->credit_bytes : budget) + budget;
    sender->is_partial = is_partial;
    uint32_t digest = observe(sender, capture, options) + sender->is_partial;
    ls_baselines_list *queue = &sender->scratch->queue;
    uint32_t served = 0;
    uint8_t memory[LS_MAX_HEADER_BYTES + LS_MAX_STATE_DATAGRAM_BYTES + LS_BIT_WRITER_SLACK_BYTES];
    update_packer packer = {
        .sender = sender,
        .options = options,
        .header = {.digest = digest, .update = sender->update, .tick = capture->tick},
        .limit_bytes = ls_min_u32(options->datagram_bytes, LS_MAX_STATE_DATAGRAM_BYTES),
        .bits = memory + LS_MAX_HEADER_BYTES};
    if (sender->credit_bytes > 0) {
        if (sender->waiting_pages && queue->count)
            qsort(queue->items, queue->count, sizeof *queue->items, ls_compare_keys);
        start_datagram(&packer);
        while (served < queue->count && send_page(&packer, queue->items[served].baselines))
            served++;
        finish_datagram(&packer, true);
    }
    sender->waiting_pages = queue->count - served;
    if (sender->is_clearing)
        try_to_finish_clearing(sender);
    return packer.datagrams;
}

uint32_t ls_sender_update(ls_sender *sender, const ls_capture *capture,
                          const ls_send_options *options) {
    sender->scratch = &sender->stream->sending;
    return send_update(sender, capture, options);
}

static void run_task(void *data, uint32_t index, uint32_t worker) {
    const ls_sender_task *task = (const ls_sender_task *)data + index;
    ls_send_scratch **scratch = &task->sender->stream->sending_by_worker[worker];
    if (!*scratch) {
        // In cache lines of its own, since every page writes to it.
        *scratch = ls_allocate_aligned(sizeof **scratch);
        **scratch = (ls_send_scratch){0};
    }
    task->sender->scratch = *scratch;
    send_update(task->sender, task->capture, &task->options);
}

static int compare_in_flight(const void *a, const void *b) {
    const ls_sent_packets *left = &((const ls_sender_task *)a)->sender->packets,
                          *right = &((const ls_sender_task *)b)->sender->packets;
    return ls_compare_keys(&(uint64_t){left->sent - left->resolved},
                           &(uint64_t){right->sent - right->resolved});
}

void ls_senders_update(ls_sender_task *tasks, uint32_t count, const ls_executor *executor) {
    for (uint32_t i = 0; i < count; i++) {
        ls_stream *stream = tasks[i].sender->stream;
        if (!stream->sending_by_worker)
            stream->sending_by_worker =
                (ls_send_scratch **)ls_allocate(LS_MAX_WORKERS, sizeof(ls_send_scratch *));
    }
    // Senders with as much in flight tend to have the same baselines, and adjacent tasks tend to
    // have the same worker, whose cache then serves them all.
    if (count > 1)
        qsort(tasks, count, sizeof *tasks, compare_in_flight);
    ls_run_tasks(executor, run_task, tasks, count);
}

bool ls_sender_acknowledge(ls_sender *sender, ls_bytes ack, ls_error *error) {
    return ls_sent_packets_acknowledge(&sender->packets, ack, error);
}

bool ls_sender_settled(const ls_sender *sender) {
    const ls_sent_packets *packets = &sender->packets;
    if (!sender->update || sender->is_partial || packets->unacknowledged ||
        packets->newest_acknowledged < sender->tick_sequence)
        return false;
    for (uint32_t i = 0; i < sender->pages.count; i++)
        if (sender->pages.items[i].baselines->stale)
            return false;
    return true;
}

ls_sender_stats ls_sender_statistics(const ls_sender *sender) {
    const ls_sent_packets *packets = &sender->packets;
    return (ls_sender_stats){.bytes = sender->bytes,
                             .repairs = packets->repairs,
                             .waiting_pages = sender->waiting_pages,
                             .is_partial = sender->is_partial,
                             .in_flight = (uint32_t)(packets->sent - packets->forgotten)};
}
