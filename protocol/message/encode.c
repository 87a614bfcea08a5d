#include "base/text.h"
#include "message/fields.h"

#include <msgpack.h>

static int append(void *out, const char *bytes, size_t size) {
    ls_write_bytes(out, bytes, size);
    return 0;
}

static void pack_text(msgpack_packer *packer, const void *text, size_t size) {
    msgpack_pack_str(packer, size);
    msgpack_pack_str_body(packer, text, size);
}

static void pack_word(msgpack_packer *packer, const char *word) {
    pack_text(packer, word, strlen(word));
}

static bool is_written(const ls_message_field *key, const uint8_t *base) {
    const void *value = base + key->offset;
    if (key->required)
        return true;
    switch (key->kind) {
    case LS_WIRE_BOOL:
        return *(const bool *)value;
    case LS_WIRE_TEXT:
        return *(const char *)value != 0;
    case LS_WIRE_U64:
    case LS_WIRE_I64:
        return *(const uint64_t *)value != 0;
    case LS_WIRE_LONG_TEXT:
    case LS_WIRE_BINARY:
        return ((const ls_bytes *)value)->size != 0;
    default:
        return *(const uint32_t *)value != 0;
    }
}

static void pack_map(msgpack_packer *packer, const char *type, const ls_message_field *keys,
                     const uint8_t *base);

static void pack_value(msgpack_packer *packer, const ls_message_field *key, const void *value) {
    const ls_bytes *bytes = value;
    const ls_entries *entries = value;
    switch (key->kind) {
    case LS_WIRE_BOOL:
        (*(const bool *)value ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case LS_WIRE_U32:
        msgpack_pack_uint32(packer, *(const uint32_t *)value);
        break;
    case LS_WIRE_U64:
        msgpack_pack_uint64(packer, *(const uint64_t *)value);
        break;
    case LS_WIRE_I32:
        msgpack_pack_int32(packer, *(const int32_t *)value);
        break;
    case LS_WIRE_I64:
        msgpack_pack_int64(packer, *(const int64_t *)value);
        break;
    case LS_WIRE_WORD:
        pack_word(packer, key->words[*(const uint32_t *)value]);
        break;
    case LS_WIRE_TEXT:
        pack_word(packer, value);
        break;
    case LS_WIRE_LONG_TEXT:
        pack_text(packer, bytes->data, bytes->size);
        break;
    case LS_WIRE_BINARY:
        msgpack_pack_bin(packer, bytes->size);
        msgpack_pack_bin_body(packer, bytes->data, bytes->size);
        break;
    case LS_WIRE_ENTRIES:
        msgpack_pack_array(packer, entries->count);
        for (uint32_t i = 0; i < entries->count; i++)
            pack_map(packer, NULL, key->entry, (const uint8_t *)entries->items + i * key->most);
        break;
    }
}

static void pack_map(msgpack_packer *packer, const char *type, const ls_message_field *keys,
                     const uint8_t *base) {
    size_t count = type != NULL;
    for (const ls_message_field *key = keys; key->name; key++)
        count += is_written(key, base);
    msgpack_pack_map(packer, count);
    if (type) {
        pack_word(packer, "type");
        pack_word(packer, type);
    }
    for (const ls_message_field *key = keys; key->name; key++) {
        if (is_written(key, base)) {
            pack_word(packer, key->name);
            pack_value(packer, key, base + key->offset);
        }
    }
}

void ls_message_encode(const ls_message *message, ls_buffer *out) {
    const ls_message_spec *spec = ls_message_spec_of(message->kind);
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, append);
    pack_map(&packer, spec->type, spec->fields, (const uint8_t *)message);
}

void ls_copy_fitting(char *to, size_t capacity, const char *text) {
    size_t size = ls_utf8_prefix(text, strnlen(text, capacity - 1));
    memcpy(to, text, size);
    to[size] = 0;
}

void ls_bye_encode(ls_bye_code code, const char *reason, ls_buffer *out) {
    ls_message message = {.kind = LS_MESSAGE_BYE, .bye.code = code};
    ls_copy_fitting(message.bye.reason, sizeof message.bye.reason, reason);
    ls_message_encode(&message, out);
}
