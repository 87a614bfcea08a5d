// The table of rooms, and the decision which room a client joins. For the event loop's thread.
#ifndef LS_HOST_ROOM_REGISTRY_H
#define LS_HOST_ROOM_REGISTRY_H

#include "host/results.h"
#include "host/totals.h"

// The owner sets the first five members and zeroes the rest.
typedef struct ls_room_registry {
    const ls_host_options *options;
    ls_totals *totals;
    ls_supervisor *supervisor;
    ls_served_game *game; // For new rooms. The registry releases it.
    ls_results *results;

    enum { LS_ACCEPT_ALL, LS_ACCEPT_RETURNING, LS_ACCEPT_NONE } accepting;
    ls_room_task **tasks; // Oldest first.
    uint32_t count, capacity;
    uint64_t next_serial;
} ls_room_registry;

// The newest room of that name, or NULL.
ls_room_task *ls_room_registry_find(const ls_room_registry *registry, const char *name);
ls_room_task *ls_room_registry_find_match(const ls_room_registry *registry, const char *match);
// The plan for a new room, from the server's options.
ls_room_plan ls_room_registry_plan(const ls_room_registry *registry, const char *name);
// Takes over the plan's memory, even when the server is full.
ls_room_task *ls_room_registry_open(ls_room_registry *registry, ls_room_plan *plan,
                                    ls_error *error);
// See ls_host_resume.
bool ls_room_registry_resume(ls_room_registry *registry, ls_error *error);
// Checks a client's hello and posts it to its room, which is opened if need be. Returns that room,
// or NULL with the reason for the refusal. With a `max_datagram` of 0 the peer has already gone:
// a valid hello then gives NULL and leaves `error` alone.
ls_room_task *ls_room_registry_join(ls_room_registry *registry, uint64_t peer,
                                    const uint8_t address[16], uint32_t max_datagram,
                                    ls_bytes hello, ls_bye_code *code, ls_error *error);
// Takes a finished task out of the table. The caller destroys it.
void ls_room_registry_remove(ls_room_registry *registry, const ls_room_task *task);
void ls_room_registry_free(ls_room_registry *registry);

// Sums over all open rooms.
typedef struct ls_room_summary {
    uint32_t rooms[LS_PHASE_ENDED + 1]; // By phase.
    uint32_t players, spectators, stalled_rooms, resuming_rooms, failing_recordings;
    uint64_t entities;
} ls_room_summary;

ls_room_summary ls_room_registry_summary(const ls_room_registry *registry);

#endif
