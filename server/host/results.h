// The results of matches that have ended: the latest in memory, more of them in the results folder,
// and each one passed to the webhook. For the event loop's thread, which never waits for a write.
#ifndef LS_HOST_RESULTS_H
#define LS_HOST_RESULTS_H

#include "host/host.h"

// How many results are kept in memory, where they can also be found by their room's name.
#define LS_REMEMBERED_RESULTS 1024

typedef struct ls_results ls_results;

// It allocates only. The options must outlive it.
ls_results *ls_results_create(const ls_host_options *options);
// Starts the threads, which first deliver what an earlier server left unsent.
bool ls_results_start(ls_results *results, ls_error *error);
// Writes what is waiting, and gives the webhook a moment to deliver it.
void ls_results_destroy(ls_results *results);

// `json` holds the members of `room_ended`, of which `room` and `match` are required. `serial` is
// the room task's. Unless the task has `filed` the result, it is written to the folder too.
void ls_results_add(ls_results *results, uint64_t serial, ls_bytes json, bool filed);
// Both append the result's JSON. The first gives the serial of the newest room of that name that is
// remembered, or 0.
uint64_t ls_results_find_room(const ls_results *results, const char *name, ls_buffer *json);
bool ls_results_find_match(const ls_results *results, const char *match, ls_buffer *json);

typedef struct ls_results_status {
    uint32_t unsent;                   // Waiting in memory for the webhook.
    uint64_t deliveries, failed_tries; // Of the webhook.
} ls_results_status;

ls_results_status ls_results_get_status(ls_results *results);

#endif
