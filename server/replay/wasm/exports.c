// Verifying a recording from JavaScript.
#include "replay/trace.h"
#include "replay/verify.h"
#include "schema/json.h"
#include "sim/wasm/game.h"
#include <inttypes.h>
#include <stdio.h>

// In place of trace_build.c, which asks the operating system.
void ls_describe_build(const ls_game *game LS_UNUSED, const ls_world *world LS_UNUSED, char *text,
                       size_t size) {
    (void)snprintf(text, size, "lockstep %s, clang %s, wasm32", LS_VERSION, __clang_version__);
}

// Appends the verdict as JSON to `out`, and the trace of a divergence to `trace`.
LS_API void ls_js_verify(const uint8_t *bytes, size_t size, ls_buffer *out, ls_buffer *trace) {
    ls_verdict verdict = {.outcome = LS_UNUSABLE};
    ls_recording_source source = ls_recording_source_of((ls_bytes){bytes, size});
    ls_recording_reader *reader = ls_recording_open(&source, &verdict.error);
    if (reader) {
        ls_verify(reader, &ls_game_module, &(ls_verify_options){.trace = trace}, &verdict);
        ls_recording_close(reader);
    }
    bool ok = verdict.outcome == LS_VERIFIED;
    ls_write_format(out, "{\"ok\":%s,\"complete\":%s,\"ticks\":%" PRIu64, ls_json_bool(ok),
                    ls_json_bool(ls_verdict_complete(&verdict)), verdict.tick);
    if (verdict.started)
        ls_write_format(out, ",\"hash\":\"%016" PRIx64 "\"", verdict.hash);
    if (verdict.outcome == LS_DIVERGED)
        ls_write_format(out, ",\"tick\":%" PRIu64, verdict.divergence.tick);
    if (!ok)
        ls_json_write_text_key(out, "error", verdict.error.message);
    ls_write_text(out, "}");
}
