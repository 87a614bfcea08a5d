// Gathers the match's data from the server's chunks. What has arrived outlasts a reconnection.
#ifndef LS_SESSION_DATA_RECEIVER_H
#define LS_SESSION_DATA_RECEIVER_H

#include "message/message.h"
#include "schema/data.h"

// Start from all zeros.
typedef struct ls_data_receiver {
    const ls_schema *schema; // That of the native values.
    ls_data_part part;
    uint64_t size, hash; // As the welcome gave them.
    ls_buffer bytes;     // Until they are whole.
    const ls_data *data; // From then on.
} ls_data_receiver;

// Takes a welcome, once `schema` and `part` are set. True if `fetch` must be sent.
bool ls_data_receiver_start(ls_data_receiver *receiver, const ls_welcome *welcome,
                            ls_message *fetch);
bool ls_data_receiver_take(ls_data_receiver *receiver, ls_bytes chunk, ls_error *error);
void ls_data_receiver_clear(ls_data_receiver *receiver);

static inline bool ls_data_receiver_waits(const ls_data_receiver *receiver) {
    return receiver->size && !receiver->data;
}

#endif
