// The ELF file that a game was loaded from.
#ifndef LS_REPLAY_ELF_FILE_H
#define LS_REPLAY_ELF_FILE_H

#include "base/buffer.h"
#include <link.h>
#include <lockstep/world.h>

// Whether the game lies in a file of its own, and is not linked into this program.
bool ls_elf_is_module(const ls_game *game);
bool ls_elf_read(const ls_game *game, ls_buffer *file, ls_error *error);

// Both are false past the end.
bool ls_elf_copy(ls_bytes file, uint64_t offset, void *to, size_t size);
bool ls_elf_section(ls_bytes file, size_t place, ElfW(Shdr) * section);
// The content of the section with that name, or nothing.
ls_bytes ls_elf_named_section(ls_bytes file, const char *name);

#endif
