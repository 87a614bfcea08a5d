// The fields of each control message, as one table that drives both the encoder and the decoder.
#ifndef LS_MESSAGE_FIELDS_H
#define LS_MESSAGE_FIELDS_H

#include "message/message.h"

typedef enum ls_wire_kind {
    LS_WIRE_BOOL,
    LS_WIRE_U32,
    LS_WIRE_U64,
    LS_WIRE_I32,
    LS_WIRE_I64,
    LS_WIRE_WORD,      // One of `words` on the wire, and its place as a uint32_t here.
    LS_WIRE_TEXT,      // A char array of `most` + 1.
    LS_WIRE_LONG_TEXT, // An ls_bytes.
    LS_WIRE_BINARY,    // An ls_bytes.
    // An array of maps with the fields `entry`. Each is a struct of `most` bytes.
    LS_WIRE_ENTRIES
} ls_wire_kind;

typedef struct ls_message_field {
    const char *name;
    ls_wire_kind kind;
    bool required; // Otherwise it is left out when zero, empty or false.
    size_t offset;
    uint64_t most;
    const char *const *words; // Ends with NULL.
    bool open;                // An unknown word reads as the first, instead of voiding the message.
    const struct ls_message_field *entry;
} ls_message_field;

typedef struct ls_message_spec {
    const char *type;
    bool from_client;
    const ls_message_field *fields; // Ends with one that has no name.
} ls_message_spec;

// `kind` is not LS_MESSAGE_UNKNOWN.
const ls_message_spec *ls_message_spec_of(ls_message_kind kind);

#endif
