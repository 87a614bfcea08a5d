// dlopen crashes on a file that is cut short, and calls one for another CPU missing.
#include "os/native.h"
#include <dlfcn.h>
#include <fenv.h>
#include <link.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;

static bool read_whole(ls_file *file, uint64_t offset, void *to, size_t size) {
    size_t got;
    return ls_file_read_at(file, offset, to, size, &got, NULL) && got == size;
}

static bool is_for_this_cpu(const elf_header *header) {
    static const char own_address = 0;
    Dl_info own;
    if (!dladdr(&own_address, &own))
        return true;
    const elf_header *ours = own.dli_fbase;
    return header->e_ident[EI_CLASS] == ours->e_ident[EI_CLASS] &&
           header->e_machine == ours->e_machine;
}

static bool holds_its_segments(ls_file *file, const elf_header *header, uint64_t size) {
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        elf_segment segment;
        if (!read_whole(file, header->e_phoff + i * sizeof segment, &segment, sizeof segment) ||
            segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return false;
    }
    return true;
}

const char *ls_native_module_fault(ls_file *file) {
    elf_header header;
    uint64_t size;
    if (!read_whole(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return "is not a game module: it is no shared object";
    if (!is_for_this_cpu(&header))
        return "was built for another kind of CPU";
    if (!ls_file_size(file, &size, NULL) || !holds_its_segments(file, &header, size))
        return "is cut short or damaged";
    return NULL;
}

bool ls_native_floats_trap(void) { return fegetexcept() > 0; }
