// `cgroup` in /proc names the process's group in each hierarchy, and `mountinfo` says which part
// of a hierarchy is mounted where. A machine may have versions 1 and 2 side by side.
#include "os/linux/cgroup.h"

#include "base/numbers.h"
#include "os/file.h"
#include <stdlib.h>
#include <string.h>

#define MAX_TABLE_BYTES (16 << 20)

// An empty text if there is no such file.
static char *read_text(const char *folder, const char *name, ls_buffer *text) {
    ls_buffer path = {0};
    ls_write_format(&path, "%s/%s", folder, name);
    text->size = 0;
    (void)ls_read_file((const char *)path.data, MAX_TABLE_BYTES, text, NULL);
    ls_write_text(text, "");
    ls_buffer_free(&path);
    return (char *)text->data;
}

// Without a limit, version 2 gives the quota as "max" and version 1 as -1.
static uint32_t cores_of_group(const char *folder, bool version_2) {
    ls_buffer text = {0};
    char *rest;
    int64_t quota =
        strtoll(read_text(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", &text), &rest, 10);
    int64_t period =
        strtoll(version_2 ? rest : read_text(folder, "cpu.cfs_period_us", &text), NULL, 10);
    ls_buffer_free(&text);
    return quota > 0 && period > 0
               ? (uint32_t)ls_min_u64((uint64_t)((quota - 1) / period + 1), UINT32_MAX)
               : UINT32_MAX;
}

static bool lists_cpu(char *items) {
    for (const char *item; (item = strsep(&items, ","));)
        if (strcmp(item, "cpu") == 0)
            return true;
    return false;
}

// Each line is "<number>:<controllers>:<group>", with no controllers for version 2.
static const char *find_group(char *table, bool version_2) {
    for (char *line; (line = strsep(&table, "\n"));) {
        (void)strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && (version_2 ? !*controllers : lists_cpu(controllers)))
            return line;
    }
    return NULL;
}

// mountinfo writes a space in a path as \040.
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += escaped ? 4 : 1;
    }
    *to = 0;
    return path;
}

// `root` is the group that `mount_point` shows. A group outside it has only that one to go by.
static uint32_t cores_under(const char *mount_point, const char *root, const char *group,
                            bool version_2) {
    size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    bool inside =
        strncmp(group, root, shared) == 0 && group[shared] == '/' && strncmp(group, "/../", 4) != 0;
    ls_buffer path = {0};
    ls_write_format(&path, "%s%s", mount_point, inside ? group + shared : "");
    char *folder = (char *)path.data;
    uint32_t cores = cores_of_group(folder, version_2);
    for (char *slash; (slash = strrchr(folder + strlen(mount_point), '/'));) {
        *slash = 0;
        cores = ls_min_u32(cores, cores_of_group(folder, version_2));
    }
    ls_buffer_free(&path);
    return cores;
}

// A line is "<id> <parent> <device> <root> <mount point> ... - <type> <source> <options>".
static uint32_t cores_of_mount(char *line, const char *process) {
    char *tail = strstr(line, " - cgroup");
    if (!tail)
        return UINT32_MAX;
    bool version_2 = strncmp(tail, " - cgroup2 ", strlen(" - cgroup2 ")) == 0;
    if (!version_2 && !lists_cpu(strrchr(tail, ' ') + 1))
        return UINT32_MAX;
    char *fields[5];
    for (size_t i = 0; i < LS_COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    ls_buffer table = {0};
    const char *group = find_group(read_text(process, "cgroup", &table), version_2);
    uint32_t cores = group && fields[4]
                         ? cores_under(unescape(fields[4]), unescape(fields[3]), group, version_2)
                         : UINT32_MAX;
    ls_buffer_free(&table);
    return cores;
}

uint32_t ls_cgroup_cores(const char *process) {
    ls_buffer table = {0};
    uint32_t cores = UINT32_MAX;
    for (char *rest = read_text(process, "mountinfo", &table), *line; (line = strsep(&rest, "\n"));)
        cores = ls_min_u32(cores, cores_of_mount(line, process));
    ls_buffer_free(&table);
    return cores;
}
