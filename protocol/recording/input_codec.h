// A tick's inputs as the payload of a record. Held inputs are most of a long recording, so each is
// coded as the fields that differ from the seat's last, in the bits that their ranges need.
#ifndef LS_RECORDING_INPUT_CODEC_H
#define LS_RECORDING_INPUT_CODEC_H

#include "schema/input_list.h"

typedef struct ls_input_codec {
    const ls_schema *schema;
    uint8_t *held; // The last value coded for each seat.
} ls_input_codec;

ls_input_codec ls_input_codec_create(const ls_schema *schema);
void ls_input_codec_free(ls_input_codec *codec);
// Forgets every held value, at each place where reading may start.
void ls_input_codec_reset(ls_input_codec *codec);

void ls_input_codec_write(ls_input_codec *codec, const ls_inputs *inputs, ls_buffer *out);
// Replaces the list.
bool ls_input_codec_read(ls_input_codec *codec, ls_bytes payload, ls_inputs *inputs,
                         ls_error *error);

#endif
