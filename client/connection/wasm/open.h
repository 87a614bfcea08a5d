// Making a client for JavaScript, whether it plays on a server or in a local match.
#ifndef LS_CONNECTION_WASM_OPEN_H
#define LS_CONNECTION_WASM_OPEN_H

#include <lockstep/client.h>

typedef ls_client *ls_js_opener(const void *where, ls_client_options *options, ls_error *error);

// Reads the options from JSON, adds the callbacks that reach JavaScript, and calls `open`.
ls_client *ls_js_open_client(void *user, const char *json, ls_js_opener *open, const void *where,
                             ls_error *error);

#endif
