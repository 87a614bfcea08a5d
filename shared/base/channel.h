// The channels of a connection, on which transports, the cipher and messages must all agree.
#ifndef LS_BASE_CHANNEL_H
#define LS_BASE_CHANNEL_H

#include <stdbool.h>

typedef enum ls_channel {
    LS_CHANNEL_CONTROL,  // Reliable and ordered. The handshake travels here.
    LS_CHANNEL_DATAGRAM, // May be lost or reordered, and is never split.
    LS_CHANNEL_COUNT
} ls_channel;

static inline bool ls_channel_is_reliable(ls_channel channel) {
    return channel != LS_CHANNEL_DATAGRAM;
}

#endif
