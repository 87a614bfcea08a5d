// A build with LOCKSTEP_HTTP off has this in place of the rest of the folder.
#include "host/http.h"
#include "host/webhook.h"

bool ls_host_has_http(void) { return false; }

bool ls_http_open(const ls_http_host *host LS_UNUSED, ls_http **opened LS_UNUSED, ls_error *error) {
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "this build has no HTTP; rebuild with LOCKSTEP_HTTP=ON");
}

uint16_t ls_http_port(const ls_http *http LS_UNUSED) { return 0; }
ls_transport_status ls_http_status(ls_http *http LS_UNUSED) { return (ls_transport_status){0}; }
void ls_http_reply(ls_http *http LS_UNUSED, uint64_t request LS_UNUSED,
                   ls_reply_kind kind LS_UNUSED, const char *text LS_UNUSED) {}
void ls_http_close(ls_http *http LS_UNUSED) {}
void ls_http_destroy(ls_http *http LS_UNUSED) {}

ls_webhook *ls_webhook_start(const ls_webhook_options *options LS_UNUSED,
                             ls_logger *logger LS_UNUSED,
                             void (*delivered)(void *self, ls_result_id id) LS_UNUSED,
                             void *self LS_UNUSED, ls_error *error) {
    ls_error_set(error, LS_ERROR_INVALID,
                 "this build has no webhook; rebuild with LOCKSTEP_HTTP=ON");
    return NULL;
}

bool ls_webhook_send(ls_webhook *webhook LS_UNUSED, ls_result_id id LS_UNUSED,
                     ls_bytes body LS_UNUSED) {
    return false;
}

void ls_webhook_stop(ls_webhook *webhook LS_UNUSED) {}
ls_webhook_status ls_webhook_get_status(ls_webhook *webhook LS_UNUSED) {
    return (ls_webhook_status){0};
}
