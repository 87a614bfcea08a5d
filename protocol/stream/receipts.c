#include "stream/receipts.h"

static bool is_marked(const ls_receipts *receipts, uint64_t sequence) {
    return receipts->applied[sequence % LS_ACK_WINDOW / 64] >> sequence % 64 & 1;
}

bool ls_receipts_is_new(const ls_receipts *receipts, uint64_t sequence) {
    return sequence > receipts->newest ||
           (receipts->newest - sequence < LS_ACK_WINDOW && !is_marked(receipts, sequence));
}

void ls_receipts_add(ls_receipts *receipts, uint64_t sequence) {
    uint64_t last_cleared = ls_min_u64(sequence, receipts->newest + LS_ACK_WINDOW);
    for (uint64_t skipped = receipts->newest + 1; skipped <= last_cleared; skipped++)
        receipts->applied[skipped % LS_ACK_WINDOW / 64] &= ~(UINT64_C(1) << skipped % 64);
    receipts->applied[sequence % LS_ACK_WINDOW / 64] |= UINT64_C(1) << sequence % 64;
    receipts->newest = ls_max_u64(receipts->newest, sequence);
    uint64_t *oldest = &receipts->oldest[receipts->ack_total % LS_ACK_REPEATS];
    if (!*oldest || sequence < *oldest)
        *oldest = sequence;
    receipts->due = true;
}

void ls_receipts_add_failure(ls_receipts *receipts, uint64_t sequence) {
    size_t at = receipts->failure_total++ % LS_MAX_ACK_FAILURES;
    receipts->failures[at].sequence = sequence;
    receipts->failures[at].until_ack = receipts->ack_total + LS_ACK_REPEATS;
    receipts->due = true;
}

void ls_receipts_write_ack(ls_receipts *receipts, ls_buffer *out) {
    uint64_t newest = receipts->newest, span = 0;
    for (size_t i = 0; i < LS_ACK_REPEATS; i++)
        if (receipts->oldest[i])
            span = ls_max_u64(span, newest - receipts->oldest[i]);
    uint8_t earlier[LS_ACK_WINDOW / 8] = {0};
    size_t size = (size_t)ls_min_u64(span / 8 + 1, sizeof earlier);
    for (size_t back = 0; back < size * 8 && back + 1 < ls_min_u64(newest, LS_ACK_WINDOW); back++)
        earlier[back / 8] |= (uint8_t)(is_marked(receipts, newest - 1 - back) << back % 8);
    ls_write_varint(out, newest);
    ls_write_blob(out, earlier, size);
    for (size_t back = 1; back <= LS_MAX_ACK_FAILURES; back++) {
        size_t at = (receipts->failure_total - back) % LS_MAX_ACK_FAILURES;
        if (receipts->ack_total < receipts->failures[at].until_ack)
            ls_write_varint(out, receipts->failures[at].sequence);
    }
    receipts->oldest[++receipts->ack_total % LS_ACK_REPEATS] = 0;
    receipts->due = false;
}
