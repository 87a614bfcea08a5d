#include "state_mirror/ack_window.h"

static bool is_marked(const ls_ack_window *ack_window, uint64_t sequence) {
    return ack_window->applied[sequence % LS_ACK_WINDOW / 64] >> sequence % 64 & 1;
}

bool ls_ack_window_is_new(const ls_ack_window *ack_window, uint64_t sequence) {
    return sequence > ack_window->newest ||
           (ack_window->newest - sequence < LS_ACK_WINDOW && !is_marked(ack_window, sequence));
}

void ls_ack_window_add(ls_ack_window *ack_window, uint64_t sequence) {
    uint64_t last_cleared = ls_min_u64(sequence, ack_window->newest + LS_ACK_WINDOW);
    for (uint64_t skipped = ack_window->newest + 1; skipped <= last_cleared; skipped++)
        ack_window->applied[skipped % LS_ACK_WINDOW / 64] &= ~(UINT64_C(1) << skipped % 64);
    ack_window->applied[sequence % LS_ACK_WINDOW / 64] |= UINT64_C(1) << sequence % 64;
    ack_window->newest = ls_max_u64(ack_window->newest, sequence);
    uint64_t *oldest = &ack_window->oldest[ack_window->ack_total % LS_ACK_REPEATS];
    if (!*oldest || sequence < *oldest)
        *oldest = sequence;
    ack_window->due = true;
}

void ls_ack_window_add_failure(ls_ack_window *ack_window, uint64_t sequence) {
    size_t at = ack_window->failure_total++ % LS_MAX_ACK_FAILURES;
    ack_window->failures[at].sequence = sequence;
    ack_window->failures[at].until_ack = ack_window->ack_total + LS_ACK_REPEATS;
    ack_window->due = true;
}

void ls_ack_window_write_ack(ls_ack_window *ack_window, ls_buffer *out) {
    uint64_t newest = ack_window->newest, span = 0;
    for (size_t i = 0; i < LS_ACK_REPEATS; i++)
        if (ack_window->oldest[i])
            span = ls_max_u64(span, newest - ack_window->oldest[i]);
    uint8_t earlier[LS_ACK_WINDOW / 8] = {0};
    size_t size = (size_t)ls_min_u64(span / 8 + 1, sizeof earlier);
    for (size_t back = 0; back < size * 8 && back + 1 < ls_min_u64(newest, LS_ACK_WINDOW); back++)
        earlier[back / 8] |= (uint8_t)(is_marked(ack_window, newest - 1 - back) << back % 8);
    ls_write_varint(out, newest);
    ls_write_blob(out, earlier, size);
    for (size_t back = 1; back <= LS_MAX_ACK_FAILURES; back++) {
        size_t at = (ack_window->failure_total - back) % LS_MAX_ACK_FAILURES;
        if (ack_window->ack_total < ack_window->failures[at].until_ack)
            ls_write_varint(out, ack_window->failures[at].sequence);
    }
    ack_window->oldest[++ack_window->ack_total % LS_ACK_REPEATS] = 0;
    ack_window->due = false;
}
