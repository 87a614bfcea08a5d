// Reads the ELF file that a module was loaded from.
#include "os/binary.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/file.h"
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MODULE_BYTES = 1 << 30 };

static bool is_in_module(const void *inside) {
    static const char own_address = 0;
    Dl_info own, module;
    return dladdr(&own_address, &own) && dladdr(inside, &module) &&
           own.dli_fbase != module.dli_fbase;
}

static bool read_file(const void *inside, ls_buffer *file, ls_error *error) {
    Dl_info module;
    if (!dladdr(inside, &module))
        return LS_FAIL(error, LS_ERROR_SYSTEM, "cannot find the file of the game's module");
    return ls_read_file(module.dli_fname, MOST_MODULE_BYTES, file, error);
}

static ls_bytes slice(ls_bytes file, uint64_t offset, uint64_t size) {
    if (offset > file.size || size > file.size - offset)
        return (ls_bytes){NULL, 0};
    return (ls_bytes){file.data + offset, (size_t)size};
}

static bool copy_out(ls_bytes file, uint64_t offset, void *to, size_t size) {
    ls_bytes from = slice(file, offset, size);
    if (from.data)
        memcpy(to, from.data, size);
    return from.data != NULL;
}

static bool section_at(ls_bytes file, size_t place, ElfW(Shdr) * section) {
    ElfW(Ehdr) head;
    return copy_out(file, 0, &head, sizeof head) && place < head.e_shnum &&
           copy_out(file, head.e_shoff + (uint64_t)place * head.e_shentsize, section,
                    sizeof *section);
}

static ls_bytes named_section(ls_bytes file, const char *name) {
    ElfW(Ehdr) head;
    ElfW(Shdr) names, section;
    bool has_names =
        copy_out(file, 0, &head, sizeof head) && section_at(file, head.e_shstrndx, &names);
    for (size_t place = 0; has_names && section_at(file, place, &section); place++) {
        ls_bytes own = slice(file, (uint64_t)names.sh_offset + section.sh_name, strlen(name) + 1);
        if (own.data && memcmp(own.data, name, own.size) == 0)
            return slice(file, section.sh_offset, section.sh_size);
    }
    return (ls_bytes){NULL, 0};
}

// Empty if the symbol is no import.
static ls_bytes import_at(ls_bytes file, const ElfW(Shdr) * symbols, uint64_t place) {
    ElfW(Shdr) names;
    ElfW(Sym) symbol;
    if (!section_at(file, symbols->sh_link, &names) ||
        !copy_out(file, symbols->sh_offset + place * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_shndx != SHN_UNDEF || (uint64_t)names.sh_offset + symbol.st_name >= file.size)
        return (ls_bytes){NULL, 0};
    size_t at = (size_t)names.sh_offset + symbol.st_name;
    return (ls_bytes){file.data + at, strnlen((const char *)file.data + at, file.size - at)};
}

bool ls_binary_imports(const void *inside, ls_buffer *names, ls_error *error) {
    ls_buffer file = {0};
    bool read = read_file(inside, &file, error);
    ls_bytes bytes = ls_buffer_bytes(&file);
    ElfW(Shdr) section;
    for (size_t place = 0; read && section_at(bytes, place, &section); place++) {
        if (section.sh_type != SHT_DYNSYM)
            continue;
        for (uint64_t i = 0; i < ls_min_u64(section.sh_size, bytes.size) / sizeof(ElfW(Sym)); i++) {
            ls_bytes name = import_at(bytes, &section, i);
            if (name.size) {
                ls_write_bytes(names, name.data, name.size);
                ls_write_u8(names, 0);
            }
        }
    }
    ls_buffer_free(&file);
    return read;
}

// ---- Redirecting. The new address replaces the one that the loader wrote where the relocations
// say.

static void overwrite(uint8_t *slot, void (*function)(void)) {
    size_t before = (uintptr_t)slot % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(slot - before, before + sizeof function, PROT_READ | PROT_WRITE) == 0)
        memcpy(slot, (const void *)&function, sizeof function);
}

static void redirect_section(ls_bytes file, const ElfW(Shdr) * relocations, uint8_t *base,
                             const char *name, void (*function)(void)) {
    size_t size = relocations->sh_type == SHT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    ElfW(Shdr) symbols;
    if (!section_at(file, relocations->sh_link, &symbols) || symbols.sh_type != SHT_DYNSYM)
        return;
    ElfW(Rel) entry; // A Rela starts the same way.
    for (uint64_t at = 0; at < relocations->sh_size &&
                          copy_out(file, relocations->sh_offset + at, &entry, sizeof entry);
         at += size) {
        uint64_t info = entry.r_info;
        uint64_t place = sizeof entry.r_info == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        ls_bytes import = import_at(file, &symbols, place);
        if (import.size && import.size == strlen(name) && !memcmp(import.data, name, import.size))
            overwrite(base + entry.r_offset, function);
    }
}

void ls_binary_redirect(const void *inside, const char *name, void (*function)(void)) {
    ls_buffer file = {0};
    Dl_info module;
    bool read = dladdr(inside, &module) && read_file(inside, &file, NULL);
    ElfW(Shdr) section;
    for (size_t place = 0; read && section_at(ls_buffer_bytes(&file), place, &section); place++)
        if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA)
            redirect_section(ls_buffer_bytes(&file), &section, module.dli_fbase, name, function);
    ls_buffer_free(&file);
}

// Compilers sign a section. The flags are in another with -frecord-gcc-switches, which
// lockstep_add_game gives.
bool ls_binary_build_notes(const void *inside, ls_buffer *tools, ls_buffer *flags) {
    ls_buffer file = {0};
    bool read = is_in_module(inside) && read_file(inside, &file, NULL);
    if (read) {
        ls_bytes part = named_section(ls_buffer_bytes(&file), ".comment");
        ls_write_bytes(tools, part.data, part.size);
        part = named_section(ls_buffer_bytes(&file), ".GCC.command.line");
        ls_write_bytes(flags, part.data, part.size);
    }
    ls_buffer_free(&file);
    return read;
}

// ---- Variables.

typedef struct area_search {
    uintptr_t base;
    ls_binary_area *areas;
    uint32_t count;
} area_search;

static int take_areas(struct dl_phdr_info *loaded, size_t size LS_UNUSED, void *data) {
    area_search *search = data;
    if (loaded->dlpi_addr != search->base)
        return 0;
    for (size_t i = 0; i < loaded->dlpi_phnum && search->count < LS_MAX_BINARY_AREAS; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const uint8_t *bytes = (const uint8_t *)(search->base + segment->p_vaddr);
        if (segment->p_type == PT_TLS)
            search->areas[search->count++] = (ls_binary_area){
                loaded->dlpi_tls_data, segment->p_memsz, {bytes, segment->p_filesz}, 0, true};
        else if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            search->areas[search->count++] =
                (ls_binary_area){bytes, segment->p_memsz, {NULL, 0}, segment->p_vaddr, false};
    }
    return 1;
}

uint32_t ls_binary_areas(const void *inside, ls_binary_area areas[LS_MAX_BINARY_AREAS]) {
    Dl_info module;
    if (!is_in_module(inside) || !dladdr(inside, &module))
        return 0;
    area_search search = {(uintptr_t)module.dli_fbase, areas, 0};
    dl_iterate_phdr(take_areas, &search);
    return search.count;
}

// Empty if the table has no such string.
static ls_bytes string_at(ls_bytes table, uint64_t at) {
    if (at >= table.size)
        return (ls_bytes){NULL, 0};
    return (ls_bytes){table.data + at,
                      strnlen((const char *)table.data + at, table.size - (size_t)at)};
}

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

// A C++ variable gets the last part of its name, where a module has loaded C++'s own library.
// The symbols that start with _ZG and _ZT are the compiler's, and stay as they are.
static void name_variable(ls_binary_variable *variable, ls_bytes symbol, demangler *demangle) {
    char *text = memcpy(ls_allocate(symbol.size + 1, 1), symbol.data, symbol.size);
    bool is_mangled = !strncmp(text, "_Z", 2) && text[2] != 'G' && text[2] != 'T';
    char *plain = demangle && is_mangled ? demangle(text, NULL, NULL, NULL) : NULL;
    const char *name = plain ? plain : text, *colon = strrchr(name, ':');
    name = colon ? colon + 1 : name;
    memcpy(variable->name, name, strnlen(name, sizeof variable->name - 1));
    free(plain);
    ls_free(text);
}

void ls_binary_variables(const void *inside, ls_buffer *variables) {
    void *cpp = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *found = cpp ? dlsym(cpp, "__cxa_demangle") : NULL;
    demangler *demangle;
    memcpy((void *)&demangle, (const void *)&found, sizeof demangle);
    ls_buffer file = {0};
    if (is_in_module(inside) && read_file(inside, &file, NULL)) {
        ls_bytes symbols = named_section(ls_buffer_bytes(&file), ".symtab");
        ls_bytes names = named_section(ls_buffer_bytes(&file), ".strtab");
        ElfW(Sym) symbol;
        for (size_t at = 0; copy_out(symbols, at, &symbol, sizeof symbol); at += sizeof symbol) {
            unsigned type = ELF64_ST_TYPE(symbol.st_info);
            ls_bytes name = string_at(names, symbol.st_name);
            if ((type != STT_OBJECT && type != STT_TLS) || !symbol.st_size || !name.size)
                continue;
            ls_binary_variable variable = {"", symbol.st_value, symbol.st_size, type == STT_TLS};
            name_variable(&variable, name, demangle);
            ls_write_bytes(variables, &variable, sizeof variable);
        }
    }
    ls_buffer_free(&file);
    if (cpp)
        dlclose(cpp);
}

bool ls_binary_libraries(const char *path, ls_buffer *names, ls_buffer *folders, ls_error *error) {
    ls_buffer file = {0};
    bool read = ls_read_file(path, MOST_MODULE_BYTES, &file, error);
    ls_bytes entries = named_section(ls_buffer_bytes(&file), ".dynamic");
    ls_bytes strings = named_section(ls_buffer_bytes(&file), ".dynstr");
    ElfW(Dyn) entry;
    for (size_t at = 0; read && copy_out(entries, at, &entry, sizeof entry); at += sizeof entry) {
        ls_bytes text = string_at(strings, entry.d_un.d_val);
        if (text.size && entry.d_tag == DT_NEEDED) {
            ls_write_bytes(names, text.data, text.size);
            ls_write_u8(names, 0);
        } else if (text.size && (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)) {
            ls_write_format(folders, "%s%.*s", folders->size ? ":" : "", (int)text.size,
                            (const char *)text.data);
        }
    }
    ls_buffer_free(&file);
    return read;
}
