// Lists a module's instructions with objdump, and sets breakpoints on them.
#include "os/binary.h"

#include "os/system.h"
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A line is "0000000000001100 <function>:" or "    1104:\tmnemonic operands".
static bool read_listing(FILE *listing, ls_instruction_visitor *visit, void *self) {
    char *line = NULL, function[128] = "", mnemonic[32];
    size_t capacity = 0;
    bool any = false;
    while (getline(&line, &capacity, listing) > 0) {
        char *rest = NULL;
        uint64_t place = strtoull(line, &rest, 16);
        if (rest == line || sscanf(rest, " <%127[^>]", function) == 1)
            continue;
        if (*line == ' ' && sscanf(rest, ": %31s", mnemonic) == 1) {
            visit(self, mnemonic, function, place);
            any = true;
        }
    }
    free(line);
    return any;
}

bool ls_binary_disassemble(const void *inside, ls_instruction_visitor *visit, void *self) {
    Dl_info module;
    if (!dladdr(inside, &module))
        return false;
    ls_buffer command = {0};
    ls_write_text(&command, "LC_ALL=C objdump 2>/dev/null -d --no-show-raw-insn -- ");
    ls_write_shell_word(&command, module.dli_fname);
    ls_write_text(&command, "");
    FILE *listing = popen((const char *)command.data, "r"); // NOLINT(cert-env33-c): it is quoted.
    ls_buffer_free(&command);
    if (!listing)
        return false;
    bool any = read_listing(listing, visit, self);
    return pclose(listing) == 0 && any;
}

void ls_binary_trap(const void *inside, uint64_t place, void (*function)(int)) {
#if defined(__x86_64__) || defined(__i386__)
    static const uint8_t illegal[] = {0x0f, 0x0b};
#else
    static const uint8_t illegal[4] = {0};
#endif
    Dl_info module;
    if (!dladdr(inside, &module))
        return;
    char *code = (char *)module.dli_fbase + place;
    size_t before = (uintptr_t)code % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(code - before, before + sizeof illegal, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    memcpy(code, illegal, sizeof illegal);
    __builtin___clear_cache(code, code + sizeof illegal);
    (void)signal(SIGILL, function);
}
