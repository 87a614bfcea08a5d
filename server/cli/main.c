#include "cli/commands.h"
#include "flags/flags.h"
#include "os/system.h"
#include "replay/verifier.h"
#include "room_process/room_process.h"
#include <string.h>

int main(int argc, char **argv) {
    static const ls_subcommand commands[] = {
        {"serve", "Host rooms over UDP and WebSocket, and record each match", ls_command_serve},
        {"run", "Step a match as fast as it goes, with no network", ls_command_run},
        {"verify", "Simulate recordings again, and compare every tick", ls_command_verify},
        {"explain", "Name the system and field at which a traced tick differs", ls_command_explain},
        {"diff", "Name the first difference between two recordings, or two builds",
         ls_command_diff},
        {"check", "Hunt for non-determinism in a game", ls_command_check_game},
        {"predict", "Replay a match as a predicting player would have felt it", ls_command_predict},
        {"info", "Say what a recording holds", ls_command_info},
        {"dump", "Print the world at a tick of a recording", ls_command_dump},
        {"inputs", "Print a recording's inputs as an input script", ls_command_inputs},
        {"data", "Check data files, or print the data of a recording", ls_command_data},
        {"replay", "Serve a recording to clients, with pause, speed and seek", ls_command_replay},
        {"schedule", "Print a game's systems, in order, with their conflicts", ls_command_schedule},
        {"new", "Write a small game project", ls_command_new},
        {"bindings", "Print a game's types as C# structs", ls_command_bindings},
        {"token", "Make a join token", ls_command_token},
        {"keygen", "Make a secret, or a server's keys", ls_command_keygen},
        {0}};
    static const ls_program program = {
        .name = "lockstep",
        .summary = "Hosts, records and verifies matches of a deterministic game.",
        .example = "lockstep run --bots 8 --ticks 900 --record match.lsrec",
        .commands = commands};
    ls_prepare_program();
    // Commands for the program's own child processes, which the help does not list.
    if (argc > 1 && strcmp(argv[1], LS_VERIFIER_COMMAND) == 0)
        return ls_verifier_main(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], LS_ROOM_COMMAND) == 0)
        return ls_room_process_main(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], LS_PROBE_COMMAND) == 0)
        return ls_command_probe(argc - 1, argv + 1);
    return ls_program_main(&program, argc, argv);
}
