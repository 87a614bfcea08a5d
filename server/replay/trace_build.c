#include "base/cpu.h"
#include "base/text.h"
#include "os/file.h"
#include "replay/trace.h"
#include <stdio.h>
#include <sys/utsname.h>

#ifdef __clang__
#define COMPILER "clang " __clang_version__
#else
#define COMPILER "gcc " __VERSION__
#endif

#ifndef LS_BUILD_FLAGS
#define LS_BUILD_FLAGS "unknown flags"
#endif

// Appends the first CPU's model, where the kernel gives one.
static void write_cpu_model(ls_buffer *out) {
    ls_buffer info = {0};
    const char *line = ls_read_file("/proc/cpuinfo", 4 << 20, &info, NULL)
                           ? strstr((const char *)info.data, "model name")
                           : NULL;
    if (line) {
        line += strcspn(line, ":\n");
        line += strspn(line, ": ");
        ls_write_format(out, " (%.*s)", (int)strcspn(line, "\n"), line);
    }
    ls_buffer_free(&info);
}

void ls_describe_build(const ls_world *world, char *text, size_t size) {
    struct utsname system = {.machine = "unknown"};
    (void)uname(&system);
    ls_world_stats stats = {.struct_size = sizeof stats, .simd = ls_simd_available()};
    if (world)
        ls_world_read_stats(world, &stats);
    ls_buffer out = {0};
    ls_write_format(&out, "lockstep %s, %s, %s, %s", LS_VERSION, COMPILER,
                    &LS_BUILD_FLAGS[strspn(LS_BUILD_FLAGS, " ")], system.machine);
    write_cpu_model(&out);
    ls_write_format(&out, ", %s", ls_simd_name(stats.simd));
    (void)snprintf(text, size, "%s", (const char *)out.data);
    ls_make_printable(text);
    ls_buffer_free(&out);
}
