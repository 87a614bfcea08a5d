#include "base/buffer.h"
#include "os/native.h"
#include "os/windows/win32.h"

#define CUT_SHORT "is cut short or damaged"

extern const IMAGE_DOS_HEADER __ImageBase; // The linker puts it at the start of our own file.

static bool read_whole(ls_file *file, uint64_t offset, void *to, size_t size) {
    size_t got;
    return ls_file_read_at(file, offset, to, size, &got, NULL) && got == size;
}

// Windows has one message for all of these: that the file is not a valid application.
const char *ls_native_module_fault(ls_file *file) {
    IMAGE_DOS_HEADER start;
    IMAGE_NT_HEADERS header;
    uint64_t size;
    if (!read_whole(file, 0, &start, sizeof start) || start.e_magic != IMAGE_DOS_SIGNATURE)
        return "is not a game module for Windows: it is no DLL";
    uint64_t at = (uint32_t)start.e_lfanew;
    if (!read_whole(file, at, &header, sizeof header) || header.Signature != IMAGE_NT_SIGNATURE ||
        !ls_file_size(file, &size, NULL))
        return CUT_SHORT;
    const IMAGE_NT_HEADERS *ours =
        (const void *)((uintptr_t)&__ImageBase + (uint32_t)__ImageBase.e_lfanew);
    if (header.FileHeader.Machine != ours->FileHeader.Machine)
        return "was built for another kind of CPU";
    at += offsetof(IMAGE_NT_HEADERS, OptionalHeader) + header.FileHeader.SizeOfOptionalHeader;
    for (uint64_t i = 0; i < header.FileHeader.NumberOfSections; i++) {
        IMAGE_SECTION_HEADER section;
        if (!read_whole(file, at + i * sizeof section, &section, sizeof section) ||
            (uint64_t)section.PointerToRawData + section.SizeOfRawData > size)
            return CUT_SHORT;
    }
    return NULL;
}

void *ls_native_load(const char *path, ls_error *error) {
    wchar_t *full = ls_full_path(path);
    if (full && !strchr(ls_path_name(path), '.') && wcslen(full) < MAX_PATH)
        wcscat(full, L"."); // Or the loader would add ".dll".
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); // No dialog box.
    // The DLLs that a module needs may lie beside it, and are not taken from the working folder.
    HMODULE library =
        full ? LoadLibraryExW(full, NULL,
                              LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
             : NULL;
    if (!library)
        ls_report_last_error(error, LS_ERROR_INVALID,
                             GetLastError() == ERROR_MOD_NOT_FOUND
                                 ? "a DLL that it needs is not beside it or the program: "
                                 : "");
    SetThreadErrorMode(mode, NULL);
    ls_free_wide(full);
    return library;
}

void *ls_native_symbol(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

void ls_native_unload(void *library) { FreeLibrary(library); }
