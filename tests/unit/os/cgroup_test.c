// The CPU quota, from made-up copies of the kernel's files.
#include "os/file.h"
#include "os/folder.h"
#include "os/linux/cgroup.h"
#include "support/scratch.h"
#include <string.h>

static void put(const char *path, const char *text) {
    char *folder = ls_path_parent(path);
    assert_true(ls_make_folder(folder, NULL));
    assert_true(ls_write_file(path, text, strlen(text), LS_CREATE_FORCE, NULL));
    free(folder);
}

TEST(the_lowest_quota_above_the_process_counts) {
    put("self/cgroup", "0::/pods/one/server\n");
    put("self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                          "30 20 0:26 / odd\\040place rw shared:4 - cgroup2 cgroup2 rw\n");
    put("odd place/pods/one/server/cpu.max", "max 100000\n");
    put("odd place/pods/two/cpu.max", "100000 100000\n");
    assert_int_equal(ls_cgroup_cores("self"), UINT32_MAX);
    put("odd place/pods/cpu.max", "250000 100000\n");
    assert_int_equal(ls_cgroup_cores("self"), 3);
    put("odd place/pods/one/server/cpu.max", "5000 100000\n");
    assert_int_equal(ls_cgroup_cores("self"), 1);
}

TEST(a_container_sees_its_own_group_at_the_mount_point) {
    put("self/cgroup", "0::/\n");
    put("self/mountinfo", "30 20 0:26 / groups ro - cgroup2 cgroup rw,nsdelegate\n");
    put("groups/cpu.max", "400000 100000\n");
    assert_int_equal(ls_cgroup_cores("self"), 4);
}

TEST(version_1_is_read_beside_version_2) {
    put("self/cgroup", "4:cpuset:/other\n3:cpuacct,cpu:/docker/abc/inner\n0::/\n");
    put("self/mountinfo", "31 20 0:27 / sets rw - cgroup cgroup rw,cpuset\n"
                          "32 20 0:28 /docker/abc cpu rw - cgroup cgroup rw,cpuacct,cpu\n"
                          "33 20 0:29 / unified rw - cgroup2 cgroup2 rw\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(ls_cgroup_cores("self"), UINT32_MAX);
    put("cpu/inner/cpu.cfs_quota_us", "100000\n");
    put("cpu/inner/cpu.cfs_period_us", "50000\n");
    assert_int_equal(ls_cgroup_cores("self"), 2);
}

TEST(missing_or_odd_files_set_no_limit) {
    assert_int_equal(ls_cgroup_cores("self"), UINT32_MAX);
    put("self/cgroup", "\nnonsense\n0::/\n");
    put("self/mountinfo", " - cgroup\n - cgroup2 \n1 2 3 / groups rw - cgroup2 none rw");
    put("groups/cpu.max", "100000 0");
    assert_int_equal(ls_cgroup_cores("self"), UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_lowest_quota_above_the_process_counts),
        scratch_test(a_container_sees_its_own_group_at_the_mount_point),
        scratch_test(version_1_is_read_beside_version_2),
        scratch_test(missing_or_odd_files_set_no_limit)};
    return RUN_TESTS(tests);
}
