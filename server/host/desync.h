// Explains the desyncs that simulating clients report. For the event loop's thread.
#ifndef LS_HOST_DESYNC_H
#define LS_HOST_DESYNC_H

#include "host/connections.h"
#include <uv.h>

typedef struct ls_desync_queries ls_desync_queries;

ls_desync_queries *ls_desync_queries_create(const ls_host_options *options, uv_loop_t *loop,
                                            ls_connections *connections);
// Takes LS_ROOM_MESSAGE_DESYNC and LS_ROOM_MESSAGE_ANSWER for a connection still in its room.
void ls_desync_handle(ls_desync_queries *queries, ls_host_connection *connection,
                      const ls_room_message *message);
// Kills the child processes and starts to close their handles. Free `queries` once the loop has
// finished.
void ls_desync_stop(ls_desync_queries *queries);

#endif
