// One call to the REST interface of Agones' sidecar.
#ifndef LS_HOST_SIDECAR_H
#define LS_HOST_SIDECAR_H

#include <jansson.h>
#include <lockstep/common.h>

// Blocks for a few seconds at most. Returns the HTTP status, or 0 if nothing answered on this
// loopback port. `answer` may be NULL; otherwise it gets the JSON of a 200, or NULL.
int ls_sidecar_call(uint16_t port, const char *method_and_path, const char *body, json_t **answer);
// The same results, from all the text that a call has received.
int ls_sidecar_read_answer(const char *text, json_t **answer);

#endif
