// The commands of `lockstep-client`. argv[0] is the command's name, and the result is an ls_exit.
#ifndef LS_CLI_CLIENT_COMMANDS_H
#define LS_CLI_CLIENT_COMMANDS_H

int ls_command_play(int argc, char **argv);
int ls_command_bots(int argc, char **argv);
int ls_command_watch(int argc, char **argv);

#endif
