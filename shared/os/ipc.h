// Messages between a process and its child, over the channel of os/process.h. A message is a u8
// kind, a little-endian u64 size, and a body of that size. Each user defines its own kinds.
#ifndef LS_OS_IPC_H
#define LS_OS_IPC_H

#include "base/buffer.h"
#include "os/process.h"

#define LS_IPC_HEAD_BYTES 9
// The kind that a read gives once the other end has gone. No message has it.
#define LS_IPC_CLOSED 0

// Both calls block. A send to an end that has gone does nothing, and the next read says so.
void ls_ipc_send(ls_ipc_channel channel, uint8_t kind, const void *body, size_t size);
// Returns the kind, and replaces the content of `body`.
uint8_t ls_ipc_read(ls_ipc_channel channel, ls_buffer *body);

#endif
