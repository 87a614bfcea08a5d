// The launcher, with this test program as its own child.
#include "os/clock.h"
#include "os/ipc.h"
#include "os/native.h"
#include "support/test.h"
#include <stdio.h>
#include <stdlib.h>

// Windows hands a child one line, which these must survive.
static const char *const AWKWARD[] = {"",     "two words", "\"", "a\\\"b", "C:\\folder\\",
                                      "\\\\", "*.c"};

enum { LARGE_BYTES = (3 << 20) + 5 };

// Echoes one message, and then does as its argument says.
static int be_child(const char *action) {
    ls_buffer body = {0};
    if (!ls_process_attach(NULL))
        return 1;
    uint8_t kind = ls_ipc_read(LS_PARENT_CHANNEL, &body);
    ls_ipc_send(LS_PARENT_CHANNEL, kind, body.data, body.size);
    ls_buffer_free(&body);
    if (!strcmp(action, "crash"))
        abort();
    if (!strcmp(action, "overstate")) {
        uint8_t *large = ls_buffer_extend(&body, LARGE_BYTES);
        memset(large, 'x', LARGE_BYTES);
        ls_ipc_send(LS_PARENT_CHANNEL, 6, large, LARGE_BYTES);
        ls_native_send(LS_PARENT_CHANNEL, large, 100); // A head, whose size is "xxxxxxxx".
        ls_buffer_free(&body);
    }
    if (!strcmp(action, "hang"))
        ls_sleep_ns(60 * LS_NS_PER_S);
    return 7;
}

static ls_process start(const char *action) {
    ls_process child;
    ls_error error;
    ls_process_options options = {.arguments = (const char *[]){action, NULL}, .silent = true};
    assert_ok(ls_process_start(&child, &options, &error), error);
    ls_buffer body = {0};
    ls_ipc_send(child.channel, 5, "hello", 6);
    assert_int_equal(ls_ipc_read(child.channel, &body), 5);
    assert_string_equal((char *)body.data, "hello");
    ls_buffer_free(&body);
    return child;
}

TEST(an_exit_is_told_from_a_crash) {
    ls_process exits = start("exit"), crashes = start("crash");
    ls_process_exit ended;
    assert_true(ls_process_wait(&exits, UINT64_MAX, &ended));
    assert_int_equal(ended.kind, LS_PROCESS_EXITED);
    assert_int_equal(ended.code, 7);
    assert_true(ls_process_wait(&crashes, UINT64_MAX, &ended));
    assert_int_equal(ended.kind, LS_PROCESS_CRASHED);
}

TEST(a_wait_ends_at_its_deadline_and_the_child_can_be_killed) {
    ls_process child = start("hang");
    ls_process_exit ended;
    assert_false(ls_process_wait(&child, ls_now_ns() + 5 * LS_NS_PER_MS, &ended));
    assert_int_equal(ls_process_stop(&child).kind, LS_PROCESS_KILLED);
    assert_int_equal(child.id, 0);
}

TEST(a_message_takes_only_the_memory_of_the_bytes_that_arrive) {
    ls_process child = start("overstate");
    ls_buffer body = {0};
    assert_int_equal(ls_ipc_read(child.channel, &body), 6);
    assert_int_equal(body.size, LARGE_BYTES);
    assert_int_equal(body.data[LARGE_BYTES - 1], 'x');
    assert_int_equal(ls_ipc_read(child.channel, &body), LS_IPC_CLOSED);
    ls_buffer_free(&body);
    ls_process_stop(&child);
}

// Its exit status is 0 if its arguments are right, and then it marks the memory that the first
// names.
static int check_arguments(int argc, char **argv) {
    if (!ls_process_attach(NULL) || argc != 2 + (int)LS_COUNT_OF(AWKWARD))
        return 1;
    for (size_t i = 0; i < LS_COUNT_OF(AWKWARD); i++)
        if (strcmp(argv[2 + i], AWKWARD[i]) != 0)
            return 2;
    uint8_t *memory = ls_shared_memory_open((int)strtol(argv[1], NULL, 10), NULL);
    if (!memory)
        return 3;
    memory[99999] = 42;
    ls_shared_memory_close(memory);
    return 0;
}

TEST(a_child_gets_its_arguments_and_shares_memory) {
    int id;
    ls_error error;
    uint8_t *memory = ls_shared_memory_create(100000, &id, &error);
    assert_ok(memory, error);
    char id_text[16];
    (void)snprintf(id_text, sizeof id_text, "%d", id);
    const char *arguments[LS_COUNT_OF(AWKWARD) + 2] = {id_text};
    memcpy((void *)(arguments + 1), (const void *)AWKWARD, sizeof AWKWARD);
    ls_process child;
    ls_process_exit ended;
    assert_ok(ls_process_start(&child, &(ls_process_options){.arguments = arguments}, &error),
              error);
    assert_true(ls_ipc_wait(&child.channel, 1, 120000)); // It closes.
    assert_true(ls_process_wait(&child, UINT64_MAX, &ended));
    assert_int_equal(ended.code, 0);
    assert_int_equal(memory[99999], 42);
    ls_shared_memory_close(memory);
}

int main(int argc, char **argv) {
    if (argc > 2)
        return check_arguments(argc, argv);
    if (argc == 2)
        return be_child(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exit_is_told_from_a_crash),
        cmocka_unit_test(a_wait_ends_at_its_deadline_and_the_child_can_be_killed),
        cmocka_unit_test(a_message_takes_only_the_memory_of_the_bytes_that_arrive),
        cmocka_unit_test(a_child_gets_its_arguments_and_shares_memory),
    };
    return RUN_TESTS(tests);
}
