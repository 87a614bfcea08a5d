#include "base/buffer.h"

#include "base/memory.h"
#include <stdio.h>

void ls_buffer_free(ls_buffer *buffer) {
    if (!buffer)
        return;
    ls_free(buffer->data);
    *buffer = (ls_buffer){0};
}

void ls_buffer_reserve(ls_buffer *buffer, size_t extra) {
    if (buffer->data && extra <= buffer->capacity - buffer->size)
        return;
    LS_ASSERT(extra <= SIZE_MAX - buffer->size);
    size_t doubled = ls_max_size(64, buffer->capacity * 2);
    buffer->capacity = ls_max_size(buffer->size + extra, doubled);
    buffer->data = ls_resize(buffer->data, buffer->capacity, 1);
}

void ls_write_varint(ls_buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        ls_write_u8(buffer, (uint8_t)(value | 0x80));
    ls_write_u8(buffer, (uint8_t)value);
}

void ls_write_blob(ls_buffer *buffer, const void *bytes, size_t size) {
    ls_write_varint(buffer, size);
    ls_write_bytes(buffer, bytes, size);
}

void ls_write_text(ls_buffer *buffer, const char *text) {
    ls_write_bytes(buffer, text, strlen(text) + 1);
    buffer->size--;
}

void ls_write_format(ls_buffer *buffer, const char *format, ...) {
    for (size_t needed = 32;;) {
        ls_buffer_reserve(buffer, needed);
        size_t available = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)buffer->data + buffer->size, available, format, arguments);
        va_end(arguments);
        LS_ASSERT(length >= 0);
        if ((size_t)length < available) {
            buffer->size += (size_t)length;
            return;
        }
        needed = (size_t)length + 1;
    }
}
