#include "cli/commands.h"
#include "flags/flags.h"
#include "os/system.h"

int main(int argc, char **argv) {
    static const ls_subcommand commands[] = {
        {"play", "Play or spectate in the terminal", ls_command_play},
        {"bots", "Join as many players who send random inputs", ls_command_bots},
        {"watch", "Join, and print what this client sees after each update", ls_command_watch},
        {0}};
    static const ls_program program = {
        .name = "lockstep-client",
        .summary = "Joins a match on a Lockstep server. ADDRESS is host:port, or host:port/room.",
        .example = "lockstep-client bots 127.0.0.1:7777 --count 8 --seconds 30",
        .commands = commands};
    ls_prepare_program();
    return ls_program_main(&program, argc, argv);
}
