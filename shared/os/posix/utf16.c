#include "os/utf16.h"

#include <iconv.h>

bool ls_write_from_utf16(ls_buffer *out, ls_bytes utf16) {
    if (!utf16.size)
        return true;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16LE");
    if ((intptr_t)decoder == -1)
        return false;
    size_t most = utf16.size / 2 * 3, left = most;
    char *from = (char *)utf16.data, *to = (char *)ls_buffer_extend(out, most);
    bool done = iconv(decoder, &from, &utf16.size, &to, &left) != (size_t)-1;
    out->size -= left;
    iconv_close(decoder);
    return done;
}
