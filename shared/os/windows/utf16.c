#include "os/utf16.h"

#include <windows.h>

bool ls_write_from_utf16(ls_buffer *out, ls_bytes utf16) {
    if (!utf16.size)
        return true;
    int units = (int)(utf16.size / 2), most = units * 3;
    int size =
        WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, (const wchar_t *)utf16.data, units,
                            (char *)ls_buffer_extend(out, (size_t)most), most, NULL, NULL);
    out->size -= (size_t)(most - size);
    return size > 0;
}
