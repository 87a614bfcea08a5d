#include "os/file.h"
#include "os/folder.h"
#include "support/scratch.h"
#include <errno.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <windows.h>

#include <aclapi.h>

// Whether any entry of the file's access list is for everyone.
static bool others_may_read(const char *path) {
    ACL *list;
    PSECURITY_DESCRIPTOR rights;
    assert_int_equal(GetNamedSecurityInfoA(path, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                           NULL, &list, NULL, &rights),
                     0);
    bool open = false;
    ACCESS_ALLOWED_ACE *entry;
    for (DWORD i = 0; GetAce(list, i, (void **)&entry); i++)
        open |= IsWellKnownSid(&entry->SidStart, WinWorldSid);
    LocalFree(rights);
    return open;
}
#else
static bool others_may_read(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (status.st_mode & 0777) != 0600;
}
#endif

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
#ifndef _WIN32
    assert_false(ls_read_file("/dev/zero", 100000, &content, NULL));
#endif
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
#ifndef _WIN32
    assert_int_equal(symlink("/dev/full", "full"), 0);
    assert_false(ls_write_file("full", "x", 1, LS_CREATE_FORCE, &error));
    assert_contains(error.message, "full: cannot write: No space left");
    char long_path[2000] = {0};
    assert_null(ls_file_open(memset(long_path, 'a', sizeof long_path - 1), &error));
    assert_contains(error.message, "too long");
#endif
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
#ifndef _WIN32
    umask(022);
#endif
    put("key", "public");
    assert_true(others_may_read("key"));
    assert_true(ls_write_file("key", "secret", 6, LS_CREATE_PRIVATE | LS_CREATE_FORCE, NULL));
    assert_false(others_may_read("key"));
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
    assert_lists(".rec", true, "./a.rec ./m/deep/b.rec ./z.rec ");
#ifndef _WIN32 // Making a link there takes a privilege.
    assert_int_equal(symlink("..", "m/loop.rec"), 0);
    assert_int_equal(symlink("z.rec", "link.rec"), 0);
    assert_lists(".rec", true, "./a.rec ./link.rec ./m/deep/b.rec ./z.rec ");
    assert_lists(".rec", false, "./a.rec ./link.rec ./z.rec ");
#endif
    ls_error error;
    assert_false(ls_make_folder("a.txt/sub", &error));
    assert_contains(error.message, "a.txt/sub: cannot make the folder: Not a directory");
    assert_false(ls_list_files("absent", "", true, &(ls_paths){0}, NULL));
}

TEST(names_may_be_in_any_script_and_bytes_are_kept_as_they_are) {
    put("запись 記録 🎲.rec", "a\r\nb\n\x1a!");
    assert_holds("запись 記録 🎲.rec", "a\r\nb\n\x1a!");
    assert_lists(".rec", false, "./запись 記録 🎲.rec ");
    assert_true(ls_remove_file("запись 記録 🎲.rec"));
}

TEST(a_status_tells_one_file_from_another) {
    put("a", "123");
    put("b", "123");
    ls_file_status a = ls_status_of_path("a", true);
    assert_int_equal(a.kind, LS_PATH_FILE);
    assert_int_equal(a.size, 3);
    assert_int_equal(ls_status_of_path("./a", false).number, a.number);
    assert_int_not_equal(ls_status_of_path("b", true).number, a.number);
    assert_int_equal(ls_status_of_path(".", true).kind, LS_PATH_FOLDER);
    assert_int_equal(ls_status_of_path("c", true).kind, LS_PATH_ABSENT);
    assert_true(ls_may_write_in("."));
    assert_false(ls_may_write_in("c"));
}

TEST(parents_of_paths) {
    // A path, its parent and its name.
    const char *cases[][3] = {
        {"a", ".", "a"},
        {"a/b", "a", "b"},
        {"a//b/", "a", ""},
        {"/a", "/", "a"},
        {"/", "/", ""},
        {"", ".", ""},
#ifdef _WIN32
        {"a\\b", "a", "b"},
        {"C:\\a", "C:\\", "a"},
        {"C:a", "C:", "a"},
        {"C:/", "C:/", ""},
        {"\\\\host\\share\\a", "\\\\host\\share\\", "a"},
#else
        {"a\\b", ".", "a\\b"},
#endif
    };
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++) {
        char *parent = ls_path_parent(cases[i][0]);
        assert_string_equal(parent, cases[i][1]);
        assert_string_equal(ls_path_name(cases[i][0]), cases[i][2]);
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
        scratch_test(names_may_be_in_any_script_and_bytes_are_kept_as_they_are),
        scratch_test(a_status_tells_one_file_from_another),
        cmocka_unit_test(parents_of_paths),
    };
    return RUN_TESTS(tests);
}
