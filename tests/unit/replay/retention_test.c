// Deleting old recordings.
#include "match.h"
#include "os/folder.h"
#include "recorder/retention.h"
#include "support/scratch.h"
#include <sys/inotify.h>
#include <utime.h>

#define PATH "match.lsrec"

static void write_aged(const char *path, const ls_buffer *bytes, time_t written) {
    assert_true(ls_write_file(path, bytes->data, bytes->size, 0, NULL));
    assert_int_equal(utime(path, &(struct utimbuf){written, written}), 0);
}

TEST(retention_removes_the_oldest_and_spares_what_is_in_use) {
    test_match *match = match_create(1, 0);
    ls_buffer bytes = match_record(match, 5, 0, true);
    ls_buffer cut = {bytes.data, bytes.size - 1, 0}, foreign = {bytes.data + 1, 10, 0};
    write_aged("foreign.lsrec", &foreign, 100);
    write_aged("held.lsrec", &bytes, 100);
    write_aged("unfinished.lsrec", &cut, 200);
    write_aged("z-old.lsrec", &bytes, 300);
    write_aged("a-new.lsrec", &bytes, 900);
    ls_file *held = ls_file_reopen("held.lsrec", NULL);

    assert_true(ls_retention_apply(&(ls_retention){0}, ".", 1000, NULL));
    assert_true(ls_path_exists("z-old.lsrec"));
    assert_true(
        ls_retention_apply(&(ls_retention){.max_bytes = bytes.size * 7 / 2}, ".", 1000, NULL));
    assert_false(ls_path_exists("z-old.lsrec"));
    assert_true(ls_path_exists("unfinished.lsrec") && ls_path_exists("a-new.lsrec"));
    assert_true(ls_retention_apply(&(ls_retention){.max_age_s = 500}, ".", 1000, NULL));
    assert_false(ls_path_exists("unfinished.lsrec"));
    assert_true(ls_path_exists("a-new.lsrec") && ls_path_exists("held.lsrec") &&
                ls_path_exists("foreign.lsrec"));
    ls_file_close(held);
    ls_buffer_free(&bytes);
    match_destroy(match);
}

// A server starts retention as it resumes its rooms, and a room cannot resume from a locked file.
TEST(retention_takes_no_lock_on_an_unfinished_recording_that_it_keeps) {
    test_match *match = match_create(1, 0);
    ls_buffer bytes = match_record(match, 5, 0, false);
    write_aged(PATH, &bytes, 900);
    int watch = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watch, PATH, IN_CLOSE_WRITE) >= 0);
    uint8_t event[256];
    assert_true(ls_retention_apply(&(ls_retention){.max_bytes = 1}, ".", 1000, NULL));
    assert_true(read(watch, event, sizeof event) < 0);
    ls_file_close(ls_file_reopen(PATH, NULL)); // The control: taking the lock does show.
    assert_true(read(watch, event, sizeof event) > 0);
    close(watch);
    ls_buffer_free(&bytes);
    match_destroy(match);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(retention_removes_the_oldest_and_spares_what_is_in_use),
        scratch_test(retention_takes_no_lock_on_an_unfinished_recording_that_it_keeps),
    };
    return RUN_TESTS(tests);
}
