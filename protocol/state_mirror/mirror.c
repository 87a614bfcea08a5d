// Applies state datagrams to the client's copy of its view, in two steps. The first decodes every
// state record into a new page, against the baselines that it names in that page's history
// (page_history.h), and compares the hash of the result with the datagram's check. A failure
// changes no page, and the next ack reports it so that the sender repairs those pages. The second
// step commits: it announces the entities that leave, stores each page as a future baseline, shows
// the rows that are newer than those on show, and announces the entities that enter. Datagrams may
// therefore arrive in any order. The mirror keeps the sum of the shown rows' hashes, and is exact
// when that equals the digest of the newest update.
#include "base/memory.h"
#include "state_codec/page_reader.h"
#include "state_mirror/mirror_state.h"

#define MAX_PAGES (1u << 19)
#define FEW_PAGES 16

typedef struct ls_decoded_record {
    ls_record_head head;
    ls_page *page;
    uint64_t entered;
} ls_decoded_record;

ls_mirror *ls_mirror_create(const ls_schema *schema, ls_presence_callback *callback, void *data) {
    ls_mirror *mirror = LS_NEW(ls_mirror);
    ls_wire_layout_init(&mirror->wire, schema);
    mirror->dense = LS_NEW(ls_row_map);
    mirror->callback = callback;
    mirror->data = data;
    mirror->history_updates = LS_MIRROR_HISTORY_UPDATES;
    return mirror;
}

void ls_mirror_keep_history(ls_mirror *mirror, uint32_t updates) {
    mirror->history_updates = ls_min_u32(updates, LS_MIRROR_HISTORY_UPDATES);
}

static void announce(const ls_mirror *mirror, const ls_page *page, uint64_t rows,
                     ls_presence presence) {
    while (mirror->callback && rows)
        mirror->callback(mirror->data, ls_page_entity(page, ls_take_row(&rows)), presence);
}

void ls_mirror_reset(ls_mirror *mirror) {
    for (uint32_t i = 0; i < mirror->history_count; i++) {
        const ls_page *page = mirror->histories[i].history->now;
        if (page->sheet->number == 0)
            announce(mirror, page, page->parts[0].rows, LS_PRESENCE_LEFT);
    }
    for (uint32_t i = 0; i < mirror->history_count; i++)
        ls_page_history_destroy(mirror->histories[i].history);
    ls_free(mirror->histories);
    ls_free(mirror->records);
    ls_row_map_free(mirror->dense);
    *mirror = (ls_mirror){mirror->wire,           mirror->callback,
                          mirror->data,           mirror->history_updates,
                          .dense = mirror->dense, .stats = mirror->stats};
}

void ls_mirror_set_unrounded(ls_mirror *mirror, ls_bytes types) {
    const ls_schema *schema = mirror->wire.schema;
    LS_ASSERT(!mirror->history_count);
    ls_wire_layout_free(&mirror->wire);
    ls_wire_layout_init(&mirror->wire, schema);
    ls_wire_layout_unround(&mirror->wire, types);
}

void ls_mirror_destroy(ls_mirror *mirror) {
    if (!mirror)
        return;
    mirror->callback = NULL;
    ls_mirror_reset(mirror);
    ls_wire_layout_free(&mirror->wire);
    ls_free(mirror->dense);
    ls_free(mirror);
}

static uint32_t history_place(const ls_mirror *mirror, uint64_t key) {
    return ls_seek_key(mirror->histories, mirror->history_count, sizeof *mirror->histories, key);
}

ls_page_history *ls_mirror_page_history(const ls_mirror *mirror, const ls_sheet *sheet,
                                        uint32_t page) {
    uint64_t key = ls_page_key(sheet, page);
    uint32_t at = history_place(mirror, key);
    bool found = at < mirror->history_count && mirror->histories[at].key == key;
    return found ? mirror->histories[at].history : NULL;
}

static ls_page_history *add_history(ls_mirror *mirror, const ls_page *page) {
    uint64_t key = ls_page_key(page->sheet, page->number);
    uint32_t at = history_place(mirror, key);
    LS_ASSERT(at == mirror->history_count || mirror->histories[at].key > key);
    LS_RESERVE(mirror->histories, mirror->history_capacity, mirror->history_count + 1);
    memmove(mirror->histories + at + 1, mirror->histories + at,
            (mirror->history_count++ - at) * sizeof *mirror->histories);
    mirror->histories[at] = (ls_keyed_history){key, LS_NEW(ls_page_history)};
    return mirror->histories[at].history;
}

// A wrong value in a base can derail the parse, so a body that does not parse is a mismatch too.
static ls_mirror_result decode(ls_mirror *mirror, const ls_state_header *header,
                               ls_bytes header_bytes, ls_bit_reader *reader) {
    ls_record_head head = LS_NO_RECORD_HEAD;
    size_t memory_bytes = mirror->memory_bytes;
    uint32_t check = 0, history_count = mirror->history_count;
    while (ls_get_bits(reader, 1)) {
        if (!ls_get_head(reader, &mirror->wire, &head))
            return LS_MIRROR_MISMATCH;
        const ls_sheet *sheet = ls_sheet_of_page(&mirror->wire, head.sheet, head.page);
        const ls_page_history *history = ls_mirror_page_history(mirror, sheet, head.page);
        ls_record_bases from;
        if (!ls_page_history_predict(history, header->update, &head, &from))
            return header->update < mirror->newest.update ? LS_MIRROR_IGNORED : LS_MIRROR_MISMATCH;
        ls_page *page = ls_get_body(reader, sheet, &head, &from);
        LS_RESERVE(mirror->records, mirror->record_capacity, mirror->record_count + 1);
        mirror->records[mirror->record_count++] = (ls_decoded_record){head, page, 0};
        check = ls_check_record(check, &head, page->digest);
        memory_bytes += page->bytes;
        history_count += !history;
        if (memory_bytes > LS_MAX_MIRROR_BYTES || history_count > MAX_PAGES)
            return LS_MIRROR_MALFORMED;
    }
    bool whole = !ls_bits_failed(reader) && (reader->position + 7) / 8 == reader->size;
    return whole && ls_check_header(check, header_bytes) == header->check ? LS_MIRROR_APPLIED
                                                                          : LS_MIRROR_MISMATCH;
}

// Before any of a datagram is shown, so that all of a departing entity can still be read.
static void announce_departures(ls_mirror *mirror, uint64_t update, ls_decoded_record *record) {
    const ls_page_history *history =
        ls_mirror_page_history(mirror, record->page->sheet, record->head.page);
    uint64_t rows = ls_record_range(&record->head);
    if (history)
        rows = ls_page_history_older_rows(history, update, rows);
    ls_slice before = ls_slice_of(history ? history->now : NULL, rows);
    ls_slice after = ls_slice_of(record->page, rows);
    uint64_t stayed = ls_slice_common_rows(before, after), gone = before.rows & ~stayed;
    record->entered = after.rows & ~stayed;
    if (!gone || !before.page)
        return;
    announce(mirror, before.page, gone & record->head.left, LS_PRESENCE_LEFT);
    announce(mirror, before.page, gone & ~record->head.left, LS_PRESENCE_DESTROYED);
}

// `before` may be NULL.
static void map_dense_rows(ls_row_map *map, const ls_page *before, const ls_page *now) {
    uint64_t had = before ? before->parts[0].rows : 0, has = now->parts[0].rows, same = had & has;
    if (before && had == has &&
        !memcmp(ls_page_lane(before, 0, 1), ls_page_lane(now, 0, 1),
                now->parts[0].count * sizeof(uint32_t)))
        return;
    for (uint64_t rows = same; before && rows;) {
        uint32_t row = ls_take_row(&rows);
        same &= ~((uint64_t)(ls_page_entity(before, row) != ls_page_entity(now, row)) << row);
    }
    uint32_t first_row = now->number * LS_PAGE_ROWS;
    for (uint64_t rows = had & ~same; before && rows;) {
        uint32_t row = ls_take_row(&rows);
        ls_row_map_remove(map, ls_entity_index(ls_page_entity(before, row)), first_row + row);
    }
    for (uint64_t rows = has & ~same; rows;) {
        uint32_t row = ls_take_row(&rows);
        ls_row_map_put(map, ls_entity_index(ls_page_entity(now, row)), first_row + row);
    }
}

static void keep(ls_mirror *mirror, const ls_state_header *header,
                 const ls_decoded_record *record) {
    ls_page_history *history =
        ls_mirror_page_history(mirror, record->page->sheet, record->head.page);
    bool has_entities = record->head.sheet == 0;
    if (history) {
        LS_ASSERT(mirror->memory_bytes >= ls_page_history_bytes(history));
        mirror->memory_bytes -= ls_page_history_bytes(history);
        mirror->digest -= history->now->digest;
        mirror->entity_count -= has_entities ? ls_count_rows(history->now->parts[0].rows) : 0;
    } else {
        history = add_history(mirror, record->page);
    }
    ls_page_history_store(history, header, &record->head, record->page, mirror->history_updates);
    ls_page *before = ls_page_retain(history->now);
    ls_page_history_show(history, header->update, ls_record_range(&record->head), record->page);
    if (record->page->sheet == mirror->wire.dense_sheet)
        map_dense_rows(mirror->dense, before, history->now);
    ls_page_release(before);
    mirror->memory_bytes += ls_page_history_bytes(history);
    mirror->digest += history->now->digest;
    mirror->entity_count += has_entities ? ls_count_rows(history->now->parts[0].rows) : 0;
}

static void note_arrival(ls_mirror *mirror, const ls_state_header *header) {
    LS_DEBUG_ASSERT(ls_ack_window_is_new(&mirror->ack_window, header->sequence));
    if (header->sequence > mirror->ack_window.newest)
        mirror->stats.missing += header->sequence - mirror->ack_window.newest - 1;
    else
        mirror->stats.missing--;
    ls_ack_window_add(&mirror->ack_window, header->sequence);
    if (header->update > mirror->newest.update)
        mirror->newest = *header;
    mirror->newest.last |= header->last && header->update == mirror->newest.update;
    if (ls_mirror_exact(mirror))
        mirror->exact_moments[mirror->newest.update % LS_PAGE_VERSIONS] =
            (ls_moment){mirror->newest.update, mirror->newest.tick};
}

static void commit(ls_mirror *mirror, const ls_state_header *header) {
    for (uint32_t i = 0; mirror->callback && i < mirror->record_count; i++)
        if (mirror->records[i].head.sheet == 0)
            announce_departures(mirror, header->update, &mirror->records[i]);
    for (uint32_t i = 0; i < mirror->record_count; i++)
        keep(mirror, header, &mirror->records[i]);
    note_arrival(mirror, header);
    for (uint32_t i = 0; i < mirror->record_count; i++)
        announce(mirror, mirror->records[i].page, mirror->records[i].entered, LS_PRESENCE_ENTERED);
}

ls_mirror_result ls_mirror_apply(ls_mirror *mirror, ls_bytes datagram) {
    ls_reader reader = ls_reader_of(datagram.data, datagram.size);
    ls_state_header header;
    if (datagram.size > LS_MAX_STATE_DATAGRAM_BYTES || !ls_read_state_header(&reader, &header))
        return LS_MIRROR_MALFORMED;
    if (!ls_ack_window_is_new(&mirror->ack_window, header.sequence))
        return LS_MIRROR_IGNORED;
    // A small mirror is usually one of many in its process, so its pages have left the cache.
    for (uint32_t i = 0; mirror->history_count <= FEW_PAGES && i < mirror->history_count; i++)
        ls_page_history_prefetch(mirror->histories[i].history);
    ls_bit_reader bits = {.data = reader.data + reader.offset, .size = ls_reader_left(&reader)};
    ls_mirror_result result =
        decode(mirror, &header, (ls_bytes){reader.data, reader.offset}, &bits);
    if (result == LS_MIRROR_APPLIED)
        commit(mirror, &header);
    else if (result == LS_MIRROR_MISMATCH)
        ls_ack_window_add_failure(&mirror->ack_window, header.sequence);
    mirror->stats.mismatches += result == LS_MIRROR_MISMATCH;
    while (mirror->record_count)
        ls_page_release(mirror->records[--mirror->record_count].page);
    return result;
}

bool ls_mirror_ack_due(const ls_mirror *mirror) { return mirror->ack_window.due; }

void ls_mirror_write_ack(ls_mirror *mirror, ls_buffer *out) {
    ls_ack_window_write_ack(&mirror->ack_window, out);
}

uint64_t ls_mirror_tick(const ls_mirror *mirror) { return mirror->newest.tick; }

bool ls_mirror_exact(const ls_mirror *mirror) {
    return mirror->newest.update && mirror->digest == mirror->newest.digest;
}

bool ls_mirror_update_finished(const ls_mirror *mirror) { return mirror->newest.last; }

ls_mirror_stats ls_mirror_statistics(const ls_mirror *mirror) { return mirror->stats; }

uint32_t ls_mirror_entity_count(const ls_mirror *mirror) { return mirror->entity_count; }
