// The commands of `lockstep`. Each is in the file of its name, and main.c lists them.
// argv[0] is the command's name, and the result is an ls_exit.
#ifndef LS_CLI_COMMANDS_H
#define LS_CLI_COMMANDS_H

int ls_command_serve(int argc, char **argv);
int ls_command_run(int argc, char **argv);
int ls_command_verify(int argc, char **argv);
int ls_command_explain(int argc, char **argv);
int ls_command_diff(int argc, char **argv);
int ls_command_check_game(int argc, char **argv);
int ls_command_predict(int argc, char **argv);
int ls_command_info(int argc, char **argv);
int ls_command_dump(int argc, char **argv);
int ls_command_data(int argc, char **argv);
int ls_command_inputs(int argc, char **argv);
int ls_command_schedule(int argc, char **argv);
int ls_command_replay(int argc, char **argv);
int ls_command_new(int argc, char **argv);
int ls_command_bindings(int argc, char **argv);
int ls_command_token(int argc, char **argv);
int ls_command_keygen(int argc, char **argv);

// The hidden command of the child process that tries a game for `serve`.
#define LS_PROBE_COMMAND "internal-probe"
int ls_command_probe(int argc, char **argv);

#endif
