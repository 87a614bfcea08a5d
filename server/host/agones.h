// Keeps Agones up to date with the server's health, state and rooms, from a thread of its own.
#ifndef LS_HOST_AGONES_H
#define LS_HOST_AGONES_H

#include "host/host.h"

typedef struct ls_agones ls_agones;

typedef struct ls_agones_status {
    uint32_t rooms;
    uint64_t rooms_opened; // Since the server started.
    bool busy;             // It has work to finish, such as an unsent result, so it is not idle.
} ls_agones_status;

// Reports ready as soon as the sidecar answers. The options must outlive it.
ls_agones *ls_agones_start(const ls_host_options *options, ls_error *error);
// Call it several times a second. Health is sent only after a call, so a server whose
// loop is stuck falls silent.
void ls_agones_report(ls_agones *agones, ls_agones_status status);
// Reports the shutdown. Takes NULL.
void ls_agones_stop(ls_agones *agones);

#endif
