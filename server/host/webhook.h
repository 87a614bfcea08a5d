// Posts results to the operator's backend, from a thread of its own, and tries each one again until
// the backend takes it. Any thread may make these calls. The code is in http/webhook.c.
#ifndef LS_HOST_WEBHOOK_H
#define LS_HOST_WEBHOOK_H

#include "host/host.h"
#include "recorder/result_file.h"

#define LS_WEBHOOK_QUEUE 4096

typedef struct ls_webhook ls_webhook;

// `delivered` is called on the webhook's thread. The options must outlive the webhook.
ls_webhook *ls_webhook_start(const ls_webhook_options *options, ls_logger *logger,
                             void (*delivered)(void *self, ls_result_id id), void *self,
                             ls_error *error);
// Copies the body. False if the queue is full. An id that is already queued is not added again.
bool ls_webhook_send(ls_webhook *webhook, ls_result_id id, ls_bytes body);
// Tries what is queued once more, for two seconds at most.
void ls_webhook_stop(ls_webhook *webhook);

typedef struct ls_webhook_status {
    uint32_t queued;
    uint64_t deliveries, failed_tries;
} ls_webhook_status;

ls_webhook_status ls_webhook_get_status(ls_webhook *webhook);

#endif
