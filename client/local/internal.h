// Local play joins a room to clients through queues in memory. Neither side ever calls the other:
// each only adds to a queue, so a client's callback never runs while the room is on the stack.
// Its files are in layers, each calling only those before it: files.c, recording.c, replay.c,
// queues.c, run.c, link.c and local.c.
#ifndef LS_LOCAL_INTERNAL_H
#define LS_LOCAL_INTERNAL_H

#include "base/memory.h"
#include "connection/bot.h"
#include "connection/internal.h"
#include "message/fifo.h"
#include "recording/writer.h"
#include "replay/replayer.h"
#include "room/room.h"
#include <lockstep/local.h>

// One client's two queues. In each, `when` is the time of arrival and `kind` the channel.
typedef struct ls_local_link {
    ls_local *local; // NULL once the match has been destroyed.
    struct ls_local_link *next;
    ls_client *client;
    ls_join_grant grant;
    ls_client_impairment impairment; // Its seed moves on with each draw.
    bool is_bot;

    uint64_t peer;   // The room's name for the present connection, or 0 between connections.
    bool up, joined; // The session has heard that the link is up, and the room has had the hello.
    ls_fifo to_room, to_client;
    uint64_t last_to_room_ns, last_to_client_ns; // No message overtakes another.
    ls_buffer arrived;
    uint64_t final_ns; // The time at which the match was destroyed.
} ls_local_link;

#define LS_FOR_EACH_LINK(local, link)                                                              \
    for (ls_local_link *link = (local)->links; link; link = link->next)

typedef struct ls_local_replay {
    struct ls_recording_file *file; // NULL where the recording is in `bytes`.
    ls_buffer bytes;
    ls_recording_reader *reader;
    ls_replayer *replayer;
    bool diverged;
} ls_local_replay;

typedef struct ls_local_recording {
    ls_memory_recording *memory;
    struct ls_disk_worker *disk_worker;
    struct ls_recorder *recorder;
    bool finished;
    ls_error error; // Why the file lacks the last ticks.
} ls_local_recording;

struct ls_local {
    ls_room *room;
    bool stepped;
    uint64_t last_tick;
    // The match's clock, and the real time at which it was last moved on.
    uint64_t now_ns, real_ns;
    uint64_t room_due_ns;
    ls_error fault;
    bool fault_is_new; // ls_local_step has yet to report it.

    ls_local_link *links; // In the order in which they were made.
    uint64_t peers;
    uint32_t delivering; // How many clients may be inside a callback.
    ls_bot *bots;
    ls_engine_check engine_check;

    ls_local_recording recording;
    ls_local_replay replay;
};

// ---- files.c. WebAssembly has no files, and takes wasm/files.c.

const ls_recording_sink *ls_local_file_create(ls_local_recording *recording, const char *path,
                                              const ls_recording_header *header, bool live,
                                              ls_error *error);
// NULL for `result` leaves the recording without its end, as a crash would.
void ls_local_file_finish(ls_local_recording *recording, const char *result);
bool ls_local_file_open(ls_local_replay *replay, const char *path, ls_error *error);
void ls_local_file_close(ls_local_replay *replay);

// ---- recording.c

bool ls_local_recording_begin(ls_local *local, const ls_local_options *options, ls_error *error);
// Call it after the room has changed. It finishes the recording once the match has ended.
void ls_local_recording_watch(ls_local *local);

// ---- replay.c

// Makes the room. Close the replay even after a failure, and after its room is destroyed.
bool ls_local_replay_open(ls_local *local, const ls_local_options *options, const ls_tuning *tuning,
                          ls_room_options room, ls_error *error);
void ls_local_replay_close(ls_local_replay *replay);

// ---- queues.c

ls_room_host ls_local_room_host(ls_local *local);
uint32_t ls_local_datagram_bytes(const ls_local_link *link);
void ls_local_send_to_room(ls_local_link *link, ls_channel channel, ls_bytes bytes,
                           uint64_t now_ns);
// Both deliver what has arrived by `until_ns`.
void ls_local_deliver_to_room(ls_local_link *link, uint64_t until_ns);
void ls_local_deliver_to_client(ls_local_link *link, uint64_t until_ns);
// When the next message arrives, at either end.
uint64_t ls_local_next_arrival(const ls_local_link *link);

// ---- run.c

uint64_t ls_local_now(const ls_local *local);
// Call it after an operator's call has changed the room.
void ls_local_room_changed(ls_local *local);
// For a match in real time: moves the clock on, and runs the ticks that are due.
void ls_local_run(ls_local *local);

// ---- link.c

ls_client *ls_local_connect_bot(ls_local *local, ls_bot *bot, uint32_t seat, ls_error *error);

#endif
