// What the client library asks of secure/keys.h outside its link. WebAssembly has no libsodium.
#include "secure/keys.h"

#include <stdio.h>
#include <stdlib.h>

bool ls_key_parse(const char *text LS_UNUSED, ls_key *key LS_UNUSED, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID, "a WebSocket has none; use wss:// to know the server");
}

void ls_hex_format(ls_bytes bytes, char *text, size_t capacity) {
    LS_ASSERT(capacity > 2 * bytes.size);
    *text = 0;
    for (size_t i = 0; i < bytes.size; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", bytes.data[i]);
}

bool ls_hex_parse(const char *text, uint8_t *bytes, size_t capacity, size_t *size) {
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits] || digits % 2 || digits / 2 > capacity)
        return false;
    for (*size = 0; *text; text += 2)
        bytes[(*size)++] = (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
    return true;
}
