// The parts of a state datagram: its header, and for each state record a head and a body. A state
// record rebuilds an aligned range of one page's rows from up to two baselines, which are earlier
// versions of those rows. It has nothing to do with the records of a recording.
#ifndef LS_STATE_CODEC_RECORD_H
#define LS_STATE_CODEC_RECORD_H

#include "base/reader.h"
#include "state_codec/bits.h"
#include "state_codec/page.h"

#define LS_MIN_STATE_DATAGRAM_BYTES 480 // What must be left of an MTU of 576.
#define LS_MAX_STATE_DATAGRAM_BYTES 16384

#define LS_PAGE_VERSIONS 64         // The most versions that either end keeps of a page.
#define LS_MAX_BASE_AGE (1u << 20)  // In updates.
#define LS_MAX_EXTRAPOLATED_AGE 255 // A base that is older has no second base.
#define LS_MAX_RANGE_DEPTH 6
#define LS_MAX_COUNTER ((UINT64_C(1) << 48) - 1) // Of a sequence number or an update's number.
#define LS_ACK_WINDOW 1024                       // Datagrams before the newest that an ack covers.
#define LS_MAX_ACK_FAILURES 8
#define LS_MAX_HEADER_BYTES 32
#define LS_MAX_HEAD_BYTES 64
#define LS_MAX_BODY_BYTES (LS_SHEET_CAPACITY * (LS_PAGE_ROWS * 9 + 32))

typedef struct ls_state_header {
    uint32_t check;  // Of this datagram's header and rebuilt rows.
    uint32_t digest; // Of the whole view.
    uint64_t sequence, update, tick;
    bool last; // Whether it is the last datagram of its update.
} ls_state_header;

typedef struct ls_record_head {
    uint32_t sheet, page;
    uint32_t depth, index; // The range is the index'th of 2^depth equal ones.
    uint32_t age, gap;     // Updates back to the base, and from there to the older one. 0 for none.
    uint64_t left;         // Absent rows whose entity went out of view alive.
} ls_record_head;

// What the first record's head is written against.
#define LS_NO_RECORD_HEAD ((ls_record_head){.page = UINT32_MAX})

typedef struct ls_record_bases {
    ls_slice base, older; // Within the range.
    uint32_t weight;
} ls_record_bases;

static inline uint64_t ls_record_range(const ls_record_head *head) {
    uint32_t width = LS_PAGE_ROWS >> head->depth;
    return ls_first_rows(width) << head->index * width;
}

static inline uint32_t ls_record_weight(const ls_record_head *head) {
    return head->gap ? head->age * 256 / head->gap : 0;
}

// Returns its size.
size_t ls_write_state_header(const ls_state_header *header, uint8_t out[LS_MAX_HEADER_BYTES]);
bool ls_read_state_header(ls_reader *reader, ls_state_header *header);

// A datagram's check starts from zero, and takes each record and then the header.
uint32_t ls_check_record(uint32_t check, const ls_record_head *head, uint32_t digest);
uint32_t ls_check_header(uint32_t check, ls_bytes header);

void ls_put_head(ls_bit_writer *writer, const ls_record_head *head, const ls_record_head *previous);
// `head` holds the previous one on entry.
bool ls_get_head(ls_bit_reader *reader, const ls_wire_layout *wire, ls_record_head *head);

void ls_put_body(ls_bit_writer *writer, const ls_sheet *sheet, uint64_t range, ls_slice now,
                 const ls_record_bases *from);
// A sealed page, which means nothing if the reader has failed.
ls_page *ls_get_body(ls_bit_reader *reader, const ls_sheet *sheet, const ls_record_head *head,
                     const ls_record_bases *from);

#endif
