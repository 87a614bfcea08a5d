#include "replay/elf_file.h"

#include "base/error.h"
#include "os/file.h"
#include <dlfcn.h>

enum { MOST_MODULE_BYTES = 1 << 30 };

bool ls_elf_is_module(const ls_game *game) {
    static const char own_address = 0;
    Dl_info own, module;
    return dladdr(&own_address, &own) && dladdr(game, &module) && own.dli_fbase != module.dli_fbase;
}

bool ls_elf_read(const ls_game *game, ls_buffer *file, ls_error *error) {
    Dl_info module;
    if (!dladdr(game, &module))
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot find the file of the game's module");
    return ls_read_file(module.dli_fname, MOST_MODULE_BYTES, file, error);
}

static ls_bytes slice(ls_bytes file, uint64_t offset, uint64_t size) {
    if (offset > file.size || size > file.size - offset)
        return (ls_bytes){NULL, 0};
    return (ls_bytes){file.data + offset, (size_t)size};
}

bool ls_elf_copy(ls_bytes file, uint64_t offset, void *to, size_t size) {
    ls_bytes from = slice(file, offset, size);
    if (from.data)
        memcpy(to, from.data, size);
    return from.data != NULL;
}

bool ls_elf_section(ls_bytes file, size_t place, ElfW(Shdr) * section) {
    ElfW(Ehdr) head;
    return ls_elf_copy(file, 0, &head, sizeof head) && place < head.e_shnum &&
           ls_elf_copy(file, head.e_shoff + (uint64_t)place * head.e_shentsize, section,
                       sizeof *section);
}

ls_bytes ls_elf_named_section(ls_bytes file, const char *name) {
    ElfW(Ehdr) head;
    ElfW(Shdr) names, section;
    bool has_names =
        ls_elf_copy(file, 0, &head, sizeof head) && ls_elf_section(file, head.e_shstrndx, &names);
    for (size_t place = 0; has_names && ls_elf_section(file, place, &section); place++) {
        ls_bytes own = slice(file, (uint64_t)names.sh_offset + section.sh_name, strlen(name) + 1);
        if (own.data && memcmp(own.data, name, own.size) == 0)
            return slice(file, section.sh_offset, section.sh_size);
    }
    return (ls_bytes){NULL, 0};
}
