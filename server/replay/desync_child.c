#include "replay/desync_child.h"

#include "desync/query.h"
#include "replay/recording_file.h"
#include "replay/replayer.h"
#include "schema/json.h"
#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LIFETIME_S = 120, CPU_S = 60, ANSWER_TIMEOUT_S = 20, NICENESS = 10 };
#define MOST_MEMORY_BYTES (UINT64_C(4) << 30)

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
// A sanitizer reserves terabytes of address space, and could not run under a limit on it.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer)
#define LIMITS_MEMORY false
#else
#define LIMITS_MEMORY true
#endif

static bool lower_limit(int resource, uint64_t most) {
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = ls_min_u64(limit.rlim_cur, most);
    return setrlimit((unsigned)resource, &limit) == 0;
}

static bool limit_this_process(ls_error *error) {
    struct timeval timeout = {.tv_sec = ANSWER_TIMEOUT_S};
    if (!ls_process_attach(NULL) ||
        setsockopt(LS_PARENT_CHANNEL, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0)
        return LS_FAIL(error, LS_ERROR_INVALID, "--client-tick is for `lockstep serve` alone");
    alarm(LIFETIME_S);
    (void)setpriority(PRIO_PROCESS, 0, NICENESS); // It fails only if we are nicer already.
    return (lower_limit(RLIMIT_CPU, CPU_S) && lower_limit(RLIMIT_CORE, 0) &&
            lower_limit(RLIMIT_FSIZE, 0) &&
            (!LIMITS_MEMORY || lower_limit(RLIMIT_AS, MOST_MEMORY_BYTES))) ||
           LS_FAIL(error, LS_ERROR_SYSTEM, "cannot limit the process: %s", strerror(errno));
}

static bool ask_client(void *self LS_UNUSED, ls_bytes question, ls_buffer *answer) {
    ls_ipc_send(LS_PARENT_CHANNEL, LS_IPC_QUESTION, question.data, question.size);
    return ls_ipc_read(LS_PARENT_CHANNEL, answer) == LS_IPC_CLAIM;
}

static void send_explanation(uint64_t tick, const ls_desync_query_result *result) {
    const ls_difference *difference = &result->difference;
    ls_buffer text = {0}, json = {0};
    ls_label_write(&text, tick, &result->stage);
    if (difference->part) {
        ls_write_text(&text, ", ");
        ls_difference_write_place(&text, difference);
        ls_write_format(&text, ": %s here, and the client claims %s", difference->here,
                        difference->there);
    }
    if (*result->remark)
        ls_write_format(&text, "; %s", result->remark);
    ls_write_text(&json, "{\"text\":");
    ls_json_write_string(&json, (const char *)text.data);
    ls_label_write_json(&json, &result->stage);
    ls_difference_write_json(&json, difference, "here", "claimed");
    ls_json_write_text_key(&json, "remark", result->remark);
    ls_write_text(&json, "}");
    ls_ipc_send(LS_PARENT_CHANNEL, LS_IPC_EXPLANATION, json.data, json.size);
    ls_buffer_free(&text);
    ls_buffer_free(&json);
}

static bool query_client(ls_replayer *replayer, const ls_found_game *found, uint64_t tick,
                         ls_error *error) {
    ls_buffer before = {0}, inputs = {0}, after = {0}, report = {0};
    const ls_inputs *next = NULL;
    // Tick 0, and the first after a gap, have no tick before them.
    if (tick && ls_replayer_seek(replayer, tick - 1, NULL) == LS_REPLAYER_AGREES &&
        ls_replayer_peek(replayer, &next, NULL) && next) {
        ls_world_save_unchecked(ls_replayer_world(replayer), &before);
        ls_inputs_encode(next, &inputs);
    }
    bool done =
        (ls_replayer_seek(replayer, tick, error) == LS_REPLAYER_AGREES ||
         LS_FAIL_WITHIN(error, "the server's own recording does not replay to that tick")) &&
        (ls_ipc_read(LS_PARENT_CHANNEL, &report) == LS_IPC_CLAIM ||
         LS_FAIL(error, LS_ERROR_INVALID, "the server sent no report"));
    if (done) {
        ls_world_save_unchecked(ls_replayer_world(replayer), &after);
        ls_disputed_tick disputed = {found->game, ls_buffer_bytes(&before),
                                     ls_buffer_bytes(&inputs), ls_buffer_bytes(&after),
                                     ls_world_data(ls_replayer_world(replayer))};
        ls_desync_query_result result = ls_desync_query_run(
            &disputed, found->schema, ls_buffer_bytes(&report), ask_client, NULL);
        send_explanation(tick, &result);
    }
    ls_buffer_free(&before);
    ls_buffer_free(&inputs);
    ls_buffer_free(&after);
    ls_buffer_free(&report);
    return done;
}

static bool explain(const char *recording, uint64_t tick, const ls_game_flags *flags,
                    ls_error *error) {
    ls_found_game found = {0};
    ls_replayer *replayer = NULL;
    ls_recording_file *file = ls_recording_file_open(recording, error);
    if (file && ls_find_recorded_game(flags, file->header->schema, &found, error))
        replayer = ls_replayer_create(file->reader, found.game, NULL, error);
    bool done = replayer && query_client(replayer, &found, tick, error);
    ls_replayer_destroy(replayer);
    ls_found_game_close(&found);
    ls_recording_file_close(file);
    return done;
}

bool ls_desync_child_run(const char *recording, uint64_t tick, const ls_game_flags *flags,
                         ls_error *error) {
    if (!limit_this_process(error))
        return false;
    ls_error cause;
    if (!explain(recording, tick, flags, &cause))
        send_explanation(tick, &(ls_desync_query_result){.remark = cause.message});
    return true;
}
