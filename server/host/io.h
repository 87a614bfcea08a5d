// Moves bytes between the UDP socket and the rooms, on the event loop. Room tasks append their
// messages to one outbox from their own threads, and wake the loop to deliver them.
#ifndef LS_HOST_IO_H
#define LS_HOST_IO_H

#include "host/desync.h"
#include "host/http.h"
#include <pthread.h>

// The owner sets the first five members, zeroes the rest, and calls ls_io_open.
typedef struct ls_io {
    ls_transport *udp;
    ls_connections *connections;
    ls_room_registry *rooms;
    ls_desync_queries *desync_queries;
    ls_http *http; // NULL without HTTP.

    uv_poll_t socket_watches[2];
    uint32_t socket_count;
    uv_timer_t timer;
    uv_async_t wakeup;
    ls_buffer delivering;

    pthread_mutex_t outbox_lock; // Guards the members below.
    ls_buffer outbox;
    bool resting; // The timer will run the loop again soon, so a post need not wake it.
} ls_io;

// False when out of file descriptors. Close it and free it even then.
bool ls_io_open(ls_io *io, uv_loop_t *loop);
// Starts to close its handles. Free it once the loop has finished.
void ls_io_close(ls_io *io);
void ls_io_free(ls_io *io);
// From any thread: the loop soon delivers the outbox and reads the socket.
void ls_io_wake(ls_io *io);
// The interface through which room tasks reach this host.
ls_room_task_host ls_io_task_host(ls_io *io, ls_logger *logger);

#endif
