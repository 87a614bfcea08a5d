#include "os/system.h"

#include "os/file.h"
#include <malloc.h>
#include <sys/utsname.h>

void ls_describe_machine(ls_buffer *out) {
    struct utsname system = {.machine = "unknown"};
    (void)uname(&system);
    ls_write_text(out, system.machine);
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

#ifdef M_PERTURB
bool ls_system_has(ls_system_feature feature LS_UNUSED) { return true; }

// New blocks get the complement of the byte that it is given.
void ls_poison_heap(uint8_t byte) { mallopt(M_PERTURB, (uint8_t)~byte); }
#else
bool ls_system_has(ls_system_feature feature) { return feature != LS_POISONS_HEAP; }

void ls_poison_heap(uint8_t byte LS_UNUSED) {}
#endif
