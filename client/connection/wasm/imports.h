// What client/web/lib/wasm_client.js gives the client library. `user` is the option of that name,
// by which JavaScript knows a client.
#ifndef LS_CONNECTION_WASM_IMPORTS_H
#define LS_CONNECTION_WASM_IMPORTS_H

#include <lockstep/common.h>

#define LS_JS_IMPORT(name) __attribute__((import_module("lockstep"), import_name(#name)))

LS_JS_IMPORT(dial) void ls_js_dial(void *user);
LS_JS_IMPORT(hangUp) void ls_js_hang_up(void *user);
// False if the message was dropped.
LS_JS_IMPORT(send) bool ls_js_send(void *user, int channel, const uint8_t *bytes, size_t size);
// Runs the option named `callback`. Its arguments are the items of a JSON array.
LS_JS_IMPORT(emit) void ls_js_emit(void *user, const char *callback, const char *arguments);

#endif
