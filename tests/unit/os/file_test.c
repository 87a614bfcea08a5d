#include "os/file.h"
#include "os/folder.h"
#include "support/scratch.h"
#include <errno.h>
#include <sys/stat.h>

static void put(const char *path, const char *text) {
    ls_error error;
    assert_ok(ls_write_file(path, text, strlen(text), 0, &error), error);
}

static void assert_holds(const char *path, const char *text) {
    ls_error error;
    ls_buffer content = {0};
    assert_ok(ls_read_file(path, 1000, &content, &error), error);
    assert_int_equal(content.size, strlen(text));
    assert_string_equal(content.data, text);
    ls_buffer_free(&content);
}

static void assert_lists(const char *suffix, bool recursive, const char *expected) {
    ls_error error;
    ls_paths paths = {0};
    ls_buffer joined = {0};
    assert_ok(ls_list_files(".", suffix, recursive, &paths, &error), error);
    ls_write_text(&joined, "");
    for (uint32_t i = 0; i < paths.count; i++)
        ls_write_format(&joined, "%s ", paths.items[i]);
    assert_string_equal(joined.data, expected);
    ls_buffer_free(&joined);
    ls_paths_free(&paths);
}

TEST(reading_stops_at_the_bound) {
    ls_error error;
    ls_buffer content = {0};
    put("five", "12345");
    assert_true(ls_read_file("five", 5, &content, NULL));
    assert_false(ls_read_file("five", 4, &content, &error));
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    assert_false(ls_read_file("/dev/zero", 100000, &content, NULL));
    assert_int_equal(content.size, 5);
    ls_buffer_free(&content);
    put("empty", "");
    assert_holds("empty", "");
}

TEST(errors_name_the_path_and_the_cause) {
    ls_error error;
    assert_null(ls_file_open("absent", &error));
    assert_int_equal(errno, ENOENT);
    assert_string_equal(error.message, "absent: cannot open: No such file or directory");
    assert_null(ls_file_open(".", &error));
    assert_contains(error.message, "Is a directory");
    assert_false(ls_write_file("absent/key", "x", 1, 0, &error));
    assert_contains(error.message, "absent/key: cannot create: No such");
    assert_int_equal(symlink("/dev/full", "full"), 0);
    assert_false(ls_write_file("full", "x", 1, LS_CREATE_FORCE, &error));
    assert_contains(error.message, "full: cannot write: No space left");
    char long_path[2000] = {0};
    assert_null(ls_file_open(memset(long_path, 'a', sizeof long_path - 1), &error));
    assert_contains(error.message, "too long");
}

TEST(nothing_is_overwritten_unless_forced) {
    ls_error error;
    put("kept", "old");
    assert_false(ls_write_file("kept", "new", 3, 0, &error));
    assert_int_equal(errno, EEXIST);
    assert_contains(error.message, "--force");
    assert_null(ls_file_create("kept", 0, NULL));
    assert_holds("kept", "old");
    assert_true(ls_write_file("kept", "new", 3, LS_CREATE_FORCE, NULL));
    assert_holds("kept", "new");
    ls_file_close(ls_file_create("kept", LS_CREATE_FORCE, NULL));
    assert_holds("kept", "");
    assert_lists("", false, "./kept "); // No draft is left.
}

TEST(a_private_file_is_its_owners_alone) {
    struct stat status;
    put("key", "public");
    assert_true(ls_write_file("key", "secret", 6, LS_CREATE_PRIVATE | LS_CREATE_FORCE, NULL));
    assert_int_equal(stat("key", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_second_writer_is_refused_and_destroys_nothing) {
    ls_error error;
    ls_file *first = ls_file_create("log", 0, NULL);
    assert_true(ls_file_append(first, "abc", 3, NULL));
    assert_null(ls_file_create("log", LS_CREATE_FORCE, &error));
    assert_contains(error.message, "another writer");
    assert_null(ls_file_reopen("log", NULL));
    assert_holds("log", "abc");
    ls_file_close(first);
    ls_file *second = ls_file_reopen("log", NULL);
    assert_non_null(second);
    ls_file_close(second);
}

TEST(appending_goes_on_from_a_cut) {
    put("log", "whole+torn");
    ls_file *file = ls_file_reopen("log", NULL);
    assert_true(ls_file_truncate(file, 5, NULL));
    assert_true(ls_file_append(file, "+more", 5, NULL));
    assert_true(ls_file_sync(file, NULL));
    uint64_t size = 0;
    assert_true(ls_file_size(file, &size, NULL));
    assert_int_equal(size, 10);
    char tail[8] = {0};
    size_t got = 0;
    assert_true(ls_file_read_at(file, 6, tail, sizeof tail, &got, NULL));
    assert_int_equal(got, 4);
    assert_string_equal(tail, "more");
    ls_file_close(file);
}

TEST(a_walk_is_sorted_and_stays_out_of_linked_folders) {
    assert_true(ls_make_folder("m/deep/", NULL));
    assert_true(ls_make_folder("m/deep", NULL));
    put("z.rec", "");
    put("m/deep/b.rec", "");
    put("a.rec", "");
    put("a.txt", "");
    assert_int_equal(symlink("..", "m/loop.rec"), 0);
    assert_int_equal(symlink("z.rec", "link.rec"), 0);
    assert_lists(".rec", true, "./a.rec ./link.rec ./m/deep/b.rec ./z.rec ");
    assert_lists(".rec", false, "./a.rec ./link.rec ./z.rec ");
    ls_error error;
    assert_false(ls_make_folder("a.txt/sub", &error));
    assert_contains(error.message, "a.txt/sub: cannot make the folder: Not a directory");
    assert_false(ls_list_files("absent", "", true, &(ls_paths){0}, NULL));
}

TEST(parents_of_paths) {
    const char *cases[][2] = {{"a", "."},  {"a/b", "a"}, {"a//b/", "a"},
                              {"/a", "/"}, {"/", "/"},   {"", "."}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        char *parent = ls_path_parent(cases[i][0]);
        assert_string_equal(parent, cases[i][1]);
        free(parent);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(reading_stops_at_the_bound),
        scratch_test(errors_name_the_path_and_the_cause),
        scratch_test(nothing_is_overwritten_unless_forced),
        scratch_test(a_private_file_is_its_owners_alone),
        scratch_test(a_second_writer_is_refused_and_destroys_nothing),
        scratch_test(appending_goes_on_from_a_cut),
        scratch_test(a_walk_is_sorted_and_stays_out_of_linked_folders),
        cmocka_unit_test(parents_of_paths),
    };
    return RUN_TESTS(tests);
}
