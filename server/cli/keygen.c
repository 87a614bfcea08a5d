#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/secret_files.h"
#include "os/file.h"
#include <stdio.h>

static bool make_server_keys(const char *path, uint32_t flags, bool json, ls_error *error) {
    if (!path)
        return LS_FAIL(error, LS_ERROR_INVALID, "--server needs the FILE to write");
    ls_server_keys keys;
    ls_server_keys_generate(&keys);
    char public_key[LS_KEY_TEXT_BYTES];
    ls_key_format(&keys.public_key, public_key);
    bool written = ls_key_file_write(path, &keys, flags, error);
    ls_secure_wipe(&keys, sizeof keys);
    if (written)
        (void)fprintf(ls_results_stream(), json ? "{\"server_key\":\"%s\"}\n" : "%s\n", public_key);
    return written;
}

static bool make_secret(const char *path, uint32_t flags, bool json, ls_error *error) {
    ls_key key;
    char text[LS_KEY_TEXT_BYTES];
    ls_secure_random(&key, sizeof key);
    ls_key_format(&key, text);
    if (!path) {
        (void)fprintf(ls_results_stream(), json ? "{\"key\":\"%s\"}\n" : "%s\n", text);
        return true;
    }
    text[sizeof text - 1] = '\n';
    return ls_write_file(path, text, sizeof text, flags | LS_CREATE_PRIVATE, error);
}

int ls_command_keygen(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    bool server = false, force = false;
    const ls_flag flags[] = {
        {"server", NULL, "Write a file for `serve --key-file`, and print the key that clients pin.",
         .on = &server},
        {"force", NULL, "Replace a FILE that exists.", .on = &force},
        LS_JSON_FLAG(&shared),
        {0}};
    ls_command_line line = {
        .command = "lockstep keygen",
        .synopsis = "[FILE]",
        .summary = "Makes a secret to sign join tokens with, or to use as the admin token.\n"
                   "It goes to FILE, which only its owner may read, or else to stdout.",
        .example = "lockstep keygen join.key",
        .flags = flags,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    const char *path = line.operands.count ? line.operands.items[0] : NULL;
    ls_error error;
    bool made = (server ? make_server_keys : make_secret)(path, force ? LS_CREATE_FORCE : 0,
                                                          shared.json, &error);
    int status = made ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
