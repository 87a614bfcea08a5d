// The list of targets, the framing of their inputs, and the checks that they share.
#include "fuzz.h"

#include "base/text.h"
#include <jansson.h>

static const uint8_t separator[] = {0xf5, '|', 0xfa};

const fuzz_target *fuzz_target_at(size_t place) {
    static const fuzz_target *const targets[] = {
        &fuzz_message, &fuzz_room,      &fuzz_session,  &fuzz_desync_query,
        &fuzz_schema,  &fuzz_mirror,    &fuzz_acks,     &fuzz_handshake,
        &fuzz_token,   &fuzz_recording, &fuzz_snapshot, &fuzz_trace,
        &fuzz_script,  &fuzz_json,      &fuzz_rules,    &fuzz_data_file,
#ifdef FUZZ_SERVER
        &fuzz_config,  &fuzz_http,      &fuzz_children, &fuzz_agones,
#endif
    };
    return place < LS_COUNT_OF(targets) ? targets[place] : NULL;
}

void fuzz_sow(const fuzz_seeds *seeds, ls_buffer *seed) {
    seeds->take(seeds->self, ls_buffer_bytes(seed));
    ls_buffer_free(seed);
}

void fuzz_write_piece(ls_buffer *out, unsigned kind, ls_bytes payload) {
    ls_write_u8(out, (uint8_t)kind);
    ls_write_bytes(out, payload.data, payload.size);
    ls_write_bytes(out, separator, sizeof separator);
}

uint8_t *fuzz_copy(ls_bytes bytes) {
    uint8_t *copy = ls_allocate(bytes.size, 1);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

bool fuzz_next_piece(fuzz_pieces *pieces) {
    free(pieces->data);
    pieces->data = NULL;
    ls_bytes rest = pieces->rest;
    if (!rest.size || pieces->count++ == FUZZ_MAX_PIECES)
        return false;
    const uint8_t *payload = rest.data + 1, *end = rest.data + rest.size;
    const uint8_t *found = memmem(payload, rest.size - 1, separator, sizeof separator);
    const uint8_t *next = found ? found + sizeof separator : end;
    pieces->kind = rest.data[0];
    pieces->size = (size_t)((found ? found : end) - payload);
    pieces->data = fuzz_copy((ls_bytes){payload, pieces->size});
    pieces->rest = (ls_bytes){next, (size_t)(end - next)};
    return true;
}

bool fuzz_equal(const ls_buffer *one, const ls_buffer *other) {
    return one->size == other->size && (!one->size || !memcmp(one->data, other->data, one->size));
}

void fuzz_expect_printable(const char *text) {
    char *printable = ls_copy_text(text);
    ls_make_printable(printable);
    LS_ASSERT(strcmp(printable, text) == 0);
    free(printable);
}

bool fuzz_judge(bool accepted, const ls_error *error) {
    if (accepted)
        return true;
    LS_ASSERT(error->status != LS_OK && *error->message);
    fuzz_expect_printable(error->message);
    return false;
}

void fuzz_expect_json(const ls_buffer *text) {
    json_t *json = json_loadb((const char *)text->data, text->size,
                              JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    LS_ASSERT(json);
    json_decref(json);
}
