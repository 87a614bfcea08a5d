#include "base/reader.h"
#include "base/text.h"
#include "base/versions.h"
#include "message/fields.h"

#include <inttypes.h>
#include <msgpack.h>

// Each unpacked value costs msgpack-c some 24 bytes, however small it was on the wire.
enum { MAX_CLIENT_VALUES = 256, MAX_SERVER_VALUES = 1 << 16 };

static uint64_t read_big_endian(ls_reader *reader, unsigned size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | ls_read_u8(reader);
    return value;
}

// Steps over one value's own bytes, and returns how many values it declares inside it.
static uint64_t skip_value(ls_reader *reader) {
    unsigned tag = ls_read_u8(reader);
    uint64_t body = 0;
    if (tag >= 0x80 && tag <= 0x8f)
        return 2 * (tag & 15);
    if (tag >= 0x90 && tag <= 0x9f)
        return tag & 15;
    if (tag >= 0xdc && tag <= 0xdf) // The long arrays, then the long maps.
        return read_big_endian(reader, tag & 1 ? 4 : 2) * (tag >= 0xde ? 2 : 1);
    if (tag >= 0xa0 && tag <= 0xbf)
        body = tag & 31;
    else if (tag >= 0xc4 && tag <= 0xc6) // Binary.
        body = read_big_endian(reader, 1u << (tag - 0xc4));
    else if (tag >= 0xc7 && tag <= 0xc9) // Extensions.
        body = read_big_endian(reader, 1u << (tag - 0xc7)) + 1;
    else if (tag >= 0xca && tag <= 0xd3) // Floats and integers.
        body = 1u << (tag & 3);
    else if (tag >= 0xd4 && tag <= 0xd8) // Extensions of a fixed size.
        body = (1u << (tag - 0xd4)) + 1;
    else if (tag >= 0xd9 && tag <= 0xdb) // Strings.
        body = read_big_endian(reader, 1u << (tag - 0xd9));
    ls_read_bytes(reader, body);
    return 0;
}

// The message's extent is checked before it is unpacked, because msgpack-c reserves memory for
// whatever length is declared, and accepts trailing bytes.
static bool check_lengths(ls_bytes bytes, uint64_t most_values, ls_error *error) {
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    uint64_t declared = 1;
    for (uint64_t seen = 0; seen < declared; seen++) {
        declared += skip_value(&reader);
        if (reader.failed)
            return LS_FAIL(error, LS_ERROR_INVALID, "the message is cut short");
        if (declared > most_values)
            return LS_FAIL(error, LS_ERROR_LIMIT, "the message declares over %" PRIu64 " values",
                           most_values);
    }
    return ls_reader_finished(&reader) ||
           LS_FAIL(error, LS_ERROR_INVALID, "the message has bytes after its end");
}

static bool is_word(const msgpack_object *object, const char *word) {
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(word) &&
           !memcmp(object->via.str.ptr, word, object->via.str.size);
}

// `*value` is NULL where the key is absent or nil.
static bool find_key(const msgpack_object *map, const char *name, const msgpack_object **value,
                     ls_error *error) {
    *value = NULL;
    if (map->type != MSGPACK_OBJECT_MAP)
        return LS_FAIL(error, LS_ERROR_INVALID, "a MessagePack map was expected");
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        if (!is_word(&map->via.map.ptr[i].key, name))
            continue;
        if (*value)
            return LS_FAIL(error, LS_ERROR_INVALID, "`%s` is given twice", name);
        *value = &map->via.map.ptr[i].val;
    }
    if (*value && (*value)->type == MSGPACK_OBJECT_NIL)
        *value = NULL;
    return true;
}

static bool read_integer(const ls_message_field *key, const msgpack_object *object, void *value,
                         ls_error *error) {
    bool is_signed = key->kind == LS_WIRE_I32 || key->kind == LS_WIRE_I64;
    bool negative = is_signed && object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
    if ((!negative && object->type != MSGPACK_OBJECT_POSITIVE_INTEGER) ||
        (negative ? -object->via.u64 : object->via.u64) > key->most)
        return LS_FAIL(error, LS_ERROR_INVALID, "must be an integer %s %" PRIu64,
                       is_signed ? "no further from 0 than" : "from 0 to", key->most);
    if (key->kind == LS_WIRE_U32 || key->kind == LS_WIRE_I32)
        *(uint32_t *)value = (uint32_t)object->via.u64;
    else
        *(uint64_t *)value = object->via.u64;
    return true;
}

// Finds a word's index among the field's words. False, with an index of 0, for an unknown word.
static bool find_word(const ls_message_field *key, const msgpack_object *object, uint32_t *place) {
    for (*place = 0; key->words[*place]; ++*place)
        if (is_word(object, key->words[*place]))
            return true;
    *place = 0;
    return false;
}

static bool read_string(const ls_message_field *key, const msgpack_object *object, void *value,
                        ls_error *error) {
    bool binary = key->kind == LS_WIRE_BINARY;
    if (object->type != (binary ? MSGPACK_OBJECT_BIN : MSGPACK_OBJECT_STR))
        return LS_FAIL(error, LS_ERROR_INVALID, "must be %s", binary ? "binary" : "a string");
    ls_bytes bytes = binary
                         ? (ls_bytes){(const uint8_t *)object->via.bin.ptr, object->via.bin.size}
                         : (ls_bytes){(const uint8_t *)object->via.str.ptr, object->via.str.size};
    if (bytes.size > key->most)
        return LS_FAIL(error, LS_ERROR_LIMIT, "must be at most %" PRIu64 " bytes", key->most);
    if (!binary && ls_utf8_prefix(bytes.data, bytes.size) != bytes.size)
        return LS_FAIL(error, LS_ERROR_INVALID, "must be UTF-8 with no zero");
    if (key->kind != LS_WIRE_TEXT)
        *(ls_bytes *)value = bytes;
    else if (bytes.size)
        memcpy(value, bytes.data, bytes.size);
    return true;
}

static bool read_map(const ls_message_field *keys, const msgpack_object *map, ls_arena *arena,
                     uint8_t *base, ls_error *error);

static bool read_entries(const ls_message_field *key, const msgpack_object *object, ls_arena *arena,
                         ls_entries *entries, ls_error *error) {
    if (object->type != MSGPACK_OBJECT_ARRAY)
        return LS_FAIL(error, LS_ERROR_INVALID, "must be an array");
    uint8_t *items = ls_arena_take_zeroed(arena, object->via.array.size * (size_t)key->most);
    *entries = (ls_entries){items, object->via.array.size};
    for (uint32_t i = 0; i < entries->count; i++)
        if (!read_map(key->entry, &object->via.array.ptr[i], arena, items + i * key->most, error))
            return false;
    return true;
}

static bool read_value(const ls_message_field *key, const msgpack_object *object, ls_arena *arena,
                       void *value, ls_error *error) {
    switch (key->kind) {
    case LS_WIRE_BOOL:
        if (object->type != MSGPACK_OBJECT_BOOLEAN)
            return LS_FAIL(error, LS_ERROR_INVALID, "must be true or false");
        *(bool *)value = object->via.boolean;
        return true;
    case LS_WIRE_WORD:
        find_word(key, object, value);
        return object->type == MSGPACK_OBJECT_STR ||
               LS_FAIL(error, LS_ERROR_INVALID, "must be a word, such as \"%s\"", key->words[0]);
    case LS_WIRE_TEXT:
    case LS_WIRE_LONG_TEXT:
    case LS_WIRE_BINARY:
        return read_string(key, object, value, error);
    case LS_WIRE_ENTRIES:
        return read_entries(key, object, arena, value, error);
    default:
        return read_integer(key, object, value, error);
    }
}

static bool read_map(const ls_message_field *keys, const msgpack_object *map, ls_arena *arena,
                     uint8_t *base, ls_error *error) {
    for (const ls_message_field *key = keys; key->name; key++) {
        const msgpack_object *object;
        if (!find_key(map, key->name, &object, error))
            return false;
        if (!object && key->required)
            return LS_FAIL(error, LS_ERROR_INVALID, "`%s` is missing", key->name);
        if (object && !read_value(key, object, arena, base + key->offset, error))
            return LS_FAIL_WITHIN(error, "`%s`", key->name);
    }
    return true;
}

static bool check_protocol(const msgpack_object *map, ls_error *error) {
    const msgpack_object *protocol;
    if (!find_key(map, "protocol", &protocol, error))
        return false;
    if (!protocol || protocol->type != MSGPACK_OBJECT_POSITIVE_INTEGER ||
        ls_version_is_known(protocol->via.u64, LS_PROTOCOL_VERSION))
        return true;
    return LS_FAIL(error, LS_ERROR_VERSION,
                   "protocol version %" PRIu64 " was offered, and the newest here is %d",
                   protocol->via.u64, LS_PROTOCOL_VERSION);
}

static bool has_unknown_word(const ls_message_field *keys, const msgpack_object *map) {
    for (const ls_message_field *key = keys; key->name; key++) {
        const msgpack_object *object;
        uint32_t place;
        if (key->kind == LS_WIRE_WORD && !key->open && find_key(map, key->name, &object, NULL) &&
            object && object->type == MSGPACK_OBJECT_STR && !find_word(key, object, &place))
            return true;
    }
    return false;
}

static bool read_message(const msgpack_object *map, ls_arena *arena, ls_message *message,
                         ls_error *error) {
    const msgpack_object *type;
    if (!find_key(map, "type", &type, error))
        return false;
    if (!type || type->type != MSGPACK_OBJECT_STR)
        return LS_FAIL(error, LS_ERROR_INVALID, "the message has no `type` string");
    for (ls_message_kind kind = LS_MESSAGE_HELLO; kind < LS_MESSAGE_KINDS; kind++) {
        const ls_message_spec *spec = ls_message_spec_of(kind);
        if (!is_word(type, spec->type))
            continue;
        if (!arena && !spec->from_client)
            return LS_FAIL(error, LS_ERROR_INVALID, "only a server sends `%s`", spec->type);
        if ((kind == LS_MESSAGE_HELLO || kind == LS_MESSAGE_WELCOME) && !check_protocol(map, error))
            return false;
        if (has_unknown_word(spec->fields, map))
            return true;
        message->kind = kind;
        return read_map(spec->fields, map, arena, (uint8_t *)message, error) ||
               LS_FAIL_WITHIN(error, "%s", spec->type);
    }
    return true;
}

bool ls_message_decode(ls_bytes bytes, ls_arena *arena, ls_message *message, ls_error *error) {
    memset(message, 0, sizeof *message);
    int most_bytes = arena ? LS_MAX_SERVER_MESSAGE_BYTES : LS_MAX_CLIENT_MESSAGE_BYTES;
    if (bytes.size > (size_t)most_bytes)
        return LS_FAIL(error, LS_ERROR_LIMIT, "the message is over %d bytes", most_bytes);
    if (!check_lengths(bytes, arena ? MAX_SERVER_VALUES : MAX_CLIENT_VALUES, error))
        return false;
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t offset = 0;
    bool ok = msgpack_unpack_next(&unpacked, (const char *)bytes.data, bytes.size, &offset) ==
                      MSGPACK_UNPACK_SUCCESS
                  ? read_message(&unpacked.data, arena, message, error)
                  : LS_FAIL(error, LS_ERROR_INVALID, "the message is malformed or nested too deep");
    msgpack_unpacked_destroy(&unpacked);
    return ok;
}

bool ls_hello_decode(ls_bytes bytes, ls_hello *hello, ls_bye_code *refusal, ls_error *error) {
    ls_error ignored;
    ls_message message;
    error = error ? error : &ignored;
    *refusal = LS_BYE_MALFORMED;
    if (!ls_message_decode(bytes, NULL, &message, error)) {
        if (error->status == LS_ERROR_VERSION)
            *refusal = LS_BYE_PROTOCOL;
        return false;
    }
    if (message.kind != LS_MESSAGE_HELLO)
        return LS_FAIL(error, LS_ERROR_INVALID, "the first message must be a hello");
    *hello = message.hello;
    return true;
}
