// UTF-16 text, through the system's own converter.
#ifndef LS_OS_UTF16_H
#define LS_OS_UTF16_H

#include "base/buffer.h"

// Appends as UTF-8 the little-endian units in `utf16`. False if they are malformed.
bool ls_write_from_utf16(ls_buffer *out, ls_bytes utf16);

#endif
