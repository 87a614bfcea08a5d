// A file of its own, so that a test can replace the sort at link time and see determinism fail.
#include "ecs/segments.h"

static ls_segment *merge(ls_segment *a, ls_segment *b) {
    ls_segment *merged = NULL, **tail = &merged;
    while (a && b) {
        ls_segment **least = a->key <= b->key ? &a : &b;
        *tail = *least;
        tail = &(*least)->next;
        *least = (*least)->next;
    }
    *tail = a ? a : b;
    return merged;
}

ls_segment *ls_sort_segments(ls_segment *list) {
    ls_segment *sorted[32]; // Of 2^level segments each, or empty.
    uint32_t levels = 0;
    while (list) {
        ls_segment *carried = list;
        list = list->next;
        carried->next = NULL;
        uint32_t level = 0;
        for (; level < levels && sorted[level]; level++) {
            carried = merge(sorted[level], carried);
            sorted[level] = NULL;
        }
        levels += level == levels;
        sorted[level] = carried;
    }
    for (uint32_t level = 0; level < levels; level++)
        list = merge(sorted[level], list);
    return list;
}
