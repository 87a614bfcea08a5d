#include "session/data_receiver.h"

#include <zstd.h>

void ls_data_receiver_clear(ls_data_receiver *receiver) {
    ls_buffer_free(&receiver->bytes);
    ls_data_release(receiver->data);
    receiver->data = NULL;
}

bool ls_data_receiver_start(ls_data_receiver *receiver, const ls_welcome *welcome,
                            ls_message *fetch) {
    if (receiver->size != welcome->data_size || receiver->hash != welcome->data_hash)
        ls_data_receiver_clear(receiver);
    receiver->size = welcome->data_size;
    receiver->hash = welcome->data_hash;
    *fetch = (ls_message){.kind = LS_MESSAGE_FETCH,
                          .fetch = {receiver->data ? receiver->size : receiver->bytes.size, true}};
    return receiver->size > 0;
}

bool ls_data_receiver_take(ls_data_receiver *receiver, ls_bytes chunk, ls_error *error) {
    if (!ls_data_receiver_waits(receiver))
        return LS_FAIL(error, LS_ERROR_INVALID, "data came that was not asked for");
    ls_buffer *bytes = &receiver->bytes;
    size_t size = ls_min_size((size_t)receiver->size - bytes->size, LS_MAX_CHUNK_BYTES);
    if (ZSTD_decompress(ls_buffer_extend(bytes, size), size, chunk.data, chunk.size) != size)
        return LS_FAIL(error, LS_ERROR_INVALID, "a chunk of the data is damaged");
    if (bytes->size < receiver->size)
        return true;
    receiver->data = ls_data_take(receiver->schema, receiver->part, bytes, error);
    if (!receiver->data)
        return false;
    if (ls_data_hash(receiver->data, receiver->part) == receiver->hash)
        return true;
    ls_data_receiver_clear(receiver);
    return LS_FAIL(error, LS_ERROR_INVALID, "the data does not have the hash that was announced");
}
