// The launcher, with this test program as its own child.
#include "os/clock.h"
#include "os/ipc.h"
#include "support/test.h"
#include <stdlib.h>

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

int main(int argc, char **argv) {
    if (argc == 2)
        return be_child(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exit_is_told_from_a_crash),
        cmocka_unit_test(a_wait_ends_at_its_deadline_and_the_child_can_be_killed),
    };
    return RUN_TESTS(tests);
}
