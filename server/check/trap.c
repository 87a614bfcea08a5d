// Ends a trial's process at the first use of an import or an instruction, to find its tick and
// stage.
#include "check/internal.h"
#include "os/binary.h"
#include <stdlib.h>

static ls_ipc_channel trap_channel;

static _Noreturn void report_call(void) {
    ls_ipc_send(trap_channel, LS_IPC_FAILED, LS_TRAPPED, sizeof LS_TRAPPED);
    _Exit(0);
}

static void report_instruction(int signal LS_UNUSED) { report_call(); }

void ls_trap_write(ls_buffer *trap, const ls_finding *finding) {
    ls_write_bytes(trap, finding->detail, strlen(finding->detail) + 1);
    ls_write_bytes(trap, finding->places.data, finding->places.size);
}

void ls_trap_set(ls_bytes trap, const ls_game *game, ls_ipc_channel channel) {
    const char *name = (const char *)trap.data;
    size_t at = strlen(name) + 1;
    trap_channel = channel;
    if (at == trap.size)
        ls_binary_redirect(game, name, report_call);
    for (uint64_t place; at < trap.size; at += sizeof place) {
        memcpy(&place, trap.data + at, sizeof place);
        ls_binary_trap(game, place, report_instruction);
    }
}
