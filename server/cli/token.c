#include "base/text.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/secret_files.h"
#include "os/clock.h"
#include "secure/join_token.h"
#include <inttypes.h>
#include <stdio.h>

static bool copy_name(char *to, size_t room, const char *flag, const char *name, ls_error *error) {
    size_t size = strlen(name);
    if (size >= room || ls_utf8_prefix(name, size) != size)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s takes up to %zu bytes of UTF-8", flag,
                       room - 1);
    memcpy(to, name, size + 1);
    return true;
}

static bool print_token(const char *key_file, const ls_join_claims *claims, bool json,
                        ls_error *error) {
    ls_buffer key = {0}, token = {0};
    bool has_key =
        ls_secret_read(key_file, LS_JOIN_KEY_VARIABLE, LS_MIN_JOIN_KEY_BYTES, &key, error) &&
        (key.size || LS_FAIL(error, LS_ERROR_INVALID,
                             "give the key with --join-key-file or " LS_JOIN_KEY_VARIABLE));
    if (has_key) {
        ls_join_token_write(ls_buffer_bytes(&key), claims, &token);
        if (json)
            printf("{\"token\":\"%s\",\"expires\":%" PRIu64 "}\n", token.data, claims->expires_s);
        else
            printf("%s\n", token.data);
    }
    ls_secret_free(&key);
    ls_buffer_free(&token);
    return has_key;
}

int ls_command_token(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    const char *key_file = NULL, *room = "main", *player = "";
    uint32_t role = 0;
    uint64_t lifetime_s = 3600;
    const ls_flag flags[] = {
        {"join-key-file", "FILE", "The server's join key. " LS_JOIN_KEY_VARIABLE " may hold it.",
         .text = &key_file, .environment = LS_JOIN_KEY_FILE_VARIABLE},
        {"room", "NAME", "The room that it opens. The default is main.", .text = &room},
        {"player", "NAME", "The name that its holder gets.", .text = &player},
        {"role", NULL, "What its holder may do. The default is player.", .choice = &role,
         .choices = (const char *const[]){"player", "spectator", NULL}},
        {"expires-in", "S", "Seconds until it expires. The default is 3600.", .number = &lifetime_s,
         .most = UINT32_MAX},
        LS_JSON_FLAG(&shared),
        {0}};
    ls_command_line line = {.command = "lockstep token",
                            .summary = "Prints a join token: a JSON Web Token, signed with HS256.",
                            .example =
                                "lockstep token --join-key-file join.key --room final --player red",
                            .flags = flags};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;
    ls_join_claims claims = {.spectator = role == 1,
                             .expires_s = ls_unix_time_ms() / 1000 + lifetime_s};
    ls_error error;
    bool done = copy_name(claims.room, sizeof claims.room, "--room", room, &error) &&
                copy_name(claims.player, sizeof claims.player, "--player", player, &error) &&
                print_token(key_file, &claims, shared.json, &error);
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
