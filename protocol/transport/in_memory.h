// The transport within one thread: no socket, no clock, and nothing is lost.
#ifndef LS_TRANSPORT_IN_MEMORY_H
#define LS_TRANSPORT_IN_MEMORY_H

#include "transport/transport.h"

// Of the limits, `peers`, `message_bytes` and `queued_bytes` apply, to both ends.
ls_transport *ls_in_memory_listen(ls_transport_limits limits);
// A transport whose one peer is `listener`. Either may be destroyed first.
ls_transport *ls_in_memory_connect(ls_transport *listener);

#endif
