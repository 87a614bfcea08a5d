// Bounded changes to `list` and `text` fields. The macros evaluate `list` more than once.
#ifndef LOCKSTEP_LISTS_H
#define LOCKSTEP_LISTS_H

#include <lockstep/common.h>
#include <string.h>

#define LS_CAPACITY(list) (sizeof(list).items / sizeof *(list).items)

// False, with nothing changed, where the list is full.
#define LS_APPEND(list, ...)                                                                       \
    ls_pp_result((list).count < LS_CAPACITY(list) &&                                               \
                 ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

// The rest keep their order. False, with nothing changed, where there is no such item.
#define LS_REMOVE_AT(list, index)                                                                  \
    ls_pp_remove_at((list).items, sizeof *(list).items, &(list).count, index)

// Text that is too long is cut after its last whole UTF-8 character that fits.
// A pointer in place of the field does not compile, since its size is not the field's.
#define LS_SET_TEXT(field, text) ls_pp_set_text(LS_PP_TEXT_FIELD(field), sizeof(field), text)

// Lets a caller ignore the result without a warning.
LS_INLINE bool ls_pp_result(bool result) { return result; }

LS_INLINE bool ls_pp_remove_at(void *items, size_t item_size, uint32_t *count, size_t index) {
    if (index >= *count)
        return false;
    char *place = (char *)items + index * item_size;
    memmove(place, place + item_size, (--*count - index) * item_size);
    return true;
}

LS_INLINE void ls_pp_set_text(char *field, size_t field_size, const char *text) {
    size_t size = 0;
    while (size < field_size - 1 && text[size])
        size++;
    while (size && ((uint8_t)text[size] & 0xc0) == 0x80)
        size--;
    memmove(field, text, size);
    memset(field + size, 0, field_size - size);
}

#endif
