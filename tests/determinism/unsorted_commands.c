// Takes the place of command sorting in the negative control: commands play in the order in which
// their batches finished. A serial run still comes out right, so only job order is tested.
#include "ecs/segments.h"

ls_segment *__wrap_ls_sort_segments(ls_segment *newest_first) {
    ls_segment *oldest_first = NULL;
    while (newest_first) {
        ls_segment *next = newest_first->next;
        newest_first->next = oldest_first;
        oldest_first = newest_first;
        newest_first = next;
    }
    return oldest_first;
}
