// Tells the Agones sidecar how the server is, from a thread of its own.
#ifndef LS_HOST_AGONES_H
#define LS_HOST_AGONES_H

#include "log/log.h"

typedef struct ls_agones ls_agones;

// Reports ready as soon as the sidecar answers on this loopback port.
ls_agones *ls_agones_start(uint16_t port, uint32_t room_capacity, ls_logger *logger,
                           ls_error *error);
// Call it several times a second. Health is sent only after a call that says so, so a server whose
// loop or rooms are stuck falls silent.
void ls_agones_report(ls_agones *agones, uint32_t rooms, bool healthy);
// Reports the shutdown. Takes NULL.
void ls_agones_stop(ls_agones *agones);

#endif
