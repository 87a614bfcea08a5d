#include "cli/secret_files.h"

#include "base/text.h"
#include "os/file.h"
#include <ctype.h>
#include <stdlib.h>

#define MAX_SECRET_BYTES 512
#define MAX_KEY_FILE_BYTES 4096

bool ls_secret_read(const char *path, const char *variable, size_t least_bytes, ls_buffer *secret,
                    ls_error *error) {
    const char *value = getenv(variable);
    if (!path && !value)
        return true;
    if (!path)
        ls_write_text(secret, value);
    else if (!ls_read_file(path, MAX_SECRET_BYTES + 8, secret, error))
        return false;
    size_t start = ls_utf8_mark_size(secret->data, secret->size);
    while (start < secret->size && isspace(secret->data[start]))
        start++;
    while (secret->size > start && isspace(secret->data[secret->size - 1]))
        secret->size--;
    secret->size -= start;
    memmove(secret->data, secret->data + start, secret->size);
    secret->data[secret->size] = 0;
    // An empty one must not quietly leave the server open.
    if (secret->size < least_bytes || secret->size > MAX_SECRET_BYTES ||
        strlen((char *)secret->data) != secret->size)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "%s: a secret must be %zu to %d bytes of text; `lockstep keygen` makes one",
                       path ? path : variable, least_bytes, MAX_SECRET_BYTES);
    return true;
}

void ls_secret_free(ls_buffer *secret) {
    if (secret->data)
        ls_secure_wipe(secret->data, secret->capacity);
    ls_buffer_free(secret);
}

bool ls_key_file_read(const char *path, ls_server_keys *keys, ls_error *error) {
    ls_buffer text = {0};
    bool read = ls_read_file(path, MAX_KEY_FILE_BYTES, &text, error) &&
                (ls_server_keys_read(ls_buffer_bytes(&text), keys, error) ||
                 LS_FAIL_WITHIN(error, "%s", path));
    ls_secret_free(&text);
    return read;
}

bool ls_key_file_write(const char *path, const ls_server_keys *keys, uint32_t flags,
                       ls_error *error) {
    ls_buffer text = {0};
    ls_server_keys_write(keys, &text);
    bool written = ls_write_file(path, text.data, text.size, flags | LS_CREATE_PRIVATE, error);
    ls_secret_free(&text);
    return written;
}
