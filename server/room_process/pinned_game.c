#include "room_process/pinned_game.h"

#include "base/hash.h"
#include "os/file.h"
#include "os/os_error.h"
#include "os/process.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_BINARY_BYTES (UINT32_C(2) << 30)

bool ls_found_game_digest(const ls_found_game *found, uint64_t *digest, ls_error *error) {
    ls_buffer binary = {0};
    bool read = ls_read_file(found->path ? found->path : "/proc/self/exe", MAX_BINARY_BYTES,
                             &binary, error);
    if (read)
        *digest = ls_max_u64(ls_hash(binary.data, binary.size), 1);
    ls_buffer_free(&binary);
    return read;
}

int ls_pinned_game_create_file(void) {
    int made = memfd_create("game", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (made < 0)
        return -1;
    int file = fcntl(made, F_DUPFD_CLOEXEC, LS_PARENT_FILE + 1);
    close(made);
    return file;
}

static bool fill(int file, ls_bytes bytes, ls_error *error) {
    while (bytes.size) {
        ssize_t written = write(file, bytes.data, bytes.size);
        if (written < 0)
            return LS_OS_FAIL(error, "the module", "copy it");
        bytes = (ls_bytes){bytes.data + written, bytes.size - (size_t)written};
    }
    (void)fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
    return true;
}

bool ls_pin_game(ls_found_game *found, int file, ls_error *error) {
    ls_buffer binary = {0};
    bool read = ls_read_file(found->path, MAX_BINARY_BYTES, &binary, error);
    // While it is loaded, its libraries would be found for the copy too.
    ls_found_game_close(found);
    bool copied = read && fill(file, ls_buffer_bytes(&binary), error);
    ls_buffer_free(&binary);
    return copied && ls_pinned_game_open(file, found, error);
}

bool ls_pinned_game_open(int file, ls_found_game *found, ls_error *error) {
    // A debugger opens the module by this path too, and would take "self" to mean itself.
    char process[32] = "self", path[64];
    ssize_t size = readlink("/proc/self", process, sizeof process - 1);
    if (size > 0)
        process[size] = 0;
    snprintf(path, sizeof path, "/proc/%s/fd/%d", process, file);
    return ls_find_game(&(ls_game_flags){.game = path}, found, error);
}
