#include "base/sized.h"

#include "base/error.h"
#include "base/numbers.h"
#include <string.h>

#define SIZE_BYTES sizeof(uint32_t)

static size_t stated_size(const void *sized) {
    uint32_t size;
    memcpy(&size, sized, sizeof size);
    return size;
}

static void copy_members(void *to, const void *from, size_t size) {
    memcpy((char *)to + SIZE_BYTES, (const char *)from + SIZE_BYTES, size - SIZE_BYTES);
}

bool ls_take_sized(void *ours, size_t size, const void *theirs, const char *name, ls_error *error) {
    if (!theirs)
        return true;
    if (stated_size(theirs) <= SIZE_BYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "set the struct_size of the %s", name);
    if (stated_size(theirs) > size)
        return LS_FAIL(error, LS_ERROR_VERSION,
                       "the %s has %zu bytes, and this library knows %zu; it is from newer headers",
                       name, stated_size(theirs), size);
    copy_members(ours, theirs, stated_size(theirs));
    return true;
}

void ls_give_sized(void *theirs, const void *ours, size_t size) {
    size_t their_size = theirs ? stated_size(theirs) : 0;
    if (their_size > size)
        memset((char *)theirs + size, 0, their_size - size);
    if (their_size > SIZE_BYTES)
        copy_members(theirs, ours, ls_min_size(size, their_size));
}
