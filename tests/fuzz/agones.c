// What the Agones sidecar answers. Each piece answers one call, and its kind gives the number of
// rooms for the next round. The linker sends the calls and the rounds here, so that a run needs no
// connection and no pause.
#include "fuzz.h"

#include "host/agones.h"
#include "host/periodic_task.h"
#include "host/sidecar.h"
#include <fcntl.h>
#include <unistd.h>

enum { MOST_ROOMS = 4 };

static struct {
    void (*round)(void *data);
    fuzz_pieces answers;
    bool has_answer, is_understood;
} sidecar;

ls_periodic_task *__real_ls_periodic_task_start(const char *name, void (*work)(void *data),
                                                void *data, uint64_t pause_ns, ls_error *error);
ls_periodic_task *__wrap_ls_periodic_task_start(const char *name, void (*work)(void *data),
                                                void *data, uint64_t pause_ns, ls_error *error);
int __wrap_ls_sidecar_call(uint16_t port, const char *method_and_path, const char *body,
                           json_t **answer);

static void rest(void *data LS_UNUSED) {}

ls_periodic_task *__wrap_ls_periodic_task_start(const char *name, void (*work)(void *data),
                                                void *data, uint64_t pause_ns, ls_error *error) {
    bool is_agones = strcmp(name, "ls-agones") == 0;
    if (is_agones)
        sidecar.round = work;
    return __real_ls_periodic_task_start(name, is_agones ? rest : work, data, pause_ns, error);
}

// Whatever the sidecar has said, the server asks for no more rooms than it can hold.
static void check_request(const char *body) {
    json_t *request = json_loads(*body ? body : "{}", 0, NULL);
    const char *change = json_string_value(json_object_get(request, "countDiff"));
    LS_ASSERT(request && (!change || strtoll(change, NULL, 10) <= MOST_ROOMS));
    json_decref(request);
}

int __wrap_ls_sidecar_call(uint16_t port LS_UNUSED, const char *method_and_path LS_UNUSED,
                           const char *body, json_t **answer) {
    check_request(body);
    ls_buffer text = {0};
    bool has_answer = sidecar.has_answer;
    if (has_answer) {
        ls_write_bytes(&text, sidecar.answers.data, sidecar.answers.size);
        sidecar.has_answer = fuzz_next_piece(&sidecar.answers);
    }
    ls_write_text(&text, "");
    int status = ls_sidecar_read_answer((const char *)text.data, answer);
    sidecar.is_understood &= !has_answer || (status == 200 && (!answer || *answer));
    ls_buffer_free(&text);
    return status;
}

static bool run(ls_bytes input) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    ls_host_options options = ls_host_defaults();
    options.logger = ls_logger_create(&(ls_logger_options){nowhere, nowhere, true, true}, NULL);
    options.limits.rooms = MOST_ROOMS;
    sidecar.answers = (fuzz_pieces){input};
    sidecar.has_answer = fuzz_next_piece(&sidecar.answers);
    sidecar.is_understood = true;
    if (sidecar.answers.kind & 0x80)
        options.agones_wait_ms = 0;
    ls_agones *agones = ls_agones_start(&options, NULL);
    for (ls_agones_status status = {0}; sidecar.has_answer;) {
        uint32_t rooms = sidecar.answers.kind % (MOST_ROOMS + 1);
        status.rooms_opened += rooms - ls_min_u32(rooms, status.rooms);
        status.rooms = rooms;
        ls_agones_report(agones, status);
        sidecar.round(agones);
    }
    ls_agones_stop(agones);
    ls_logger_destroy(options.logger);
    close(nowhere);
    return sidecar.is_understood;
}

// An allocation that no room has taken up, and then the room.
static void sow(const fuzz_seeds *seeds) {
    static const char counter[] = "{\"name\":\"rooms\",\"count\":\"1\",\"capacity\":\"4\"}";
    static const char server[] = "{\"object_meta\":{\"annotations\":{\"agones.dev/last-allocated\":"
                                 "\"1\"}},\"status\":{\"state\":\"Allocated\"}}";
    static const char *const answers[] = {"{}", "{}", counter, "{}", server, counter, server};
    ls_buffer seed = {0};
    for (size_t i = 0; i < LS_COUNT_OF(answers); i++) {
        ls_buffer answer = {0};
        ls_write_format(&answer, "HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n%s",
                        answers[i]);
        fuzz_write_piece(&seed, i > 4, ls_buffer_bytes(&answer));
        ls_buffer_free(&answer);
    }
    fuzz_sow(seeds, &seed);
}

const fuzz_target fuzz_agones = {"agones", sow, run};
