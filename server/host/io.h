// Moves bytes between the UDP sockets and the rooms' channels, on the event loop.
#ifndef LS_HOST_IO_H
#define LS_HOST_IO_H

#include "host/desync.h"
#include "host/http.h"

// The owner sets the first five members, zeroes the rest, and calls ls_io_open.
typedef struct ls_io {
    ls_transport *udp;
    ls_connections *connections;
    ls_room_registry *rooms;
    ls_desync_queries *desync_queries;
    ls_http *http; // NULL without HTTP.

    uv_poll_t watches[3]; // The supervisor's descriptor, and one or two sockets.
    uint32_t watch_count;
    uv_timer_t timer;
    uv_async_t wakeup;
    uint32_t delivered; // Messages, wrapping.
    bool awake;         // It is running, or its timer will run it again soon.
} ls_io;

// False when out of file descriptors. Close it even then.
bool ls_io_open(ls_io *io, uv_loop_t *loop);
// Starts to close its handles.
void ls_io_close(ls_io *io);
// The loop soon reads from the rooms and the sockets, and writes to them.
void ls_io_wake(ls_io *io);
// The interface through which room tasks reach this host.
ls_room_task_host ls_io_task_host(ls_io *io, ls_logger *logger);

#endif
