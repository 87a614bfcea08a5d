#include "base/text.h"
#include "cli/commands.h"
#include "cli/game_flags.h"
#include "cli/secret_files.h"
#include "message/message.h"
#include "os/clock.h"
#include "secure/join_token.h"
#include <inttypes.h>
#include <stdio.h>

static bool copy_name(char *to, size_t capacity, const char *flag, const char *name,
                      ls_error *error) {
    size_t size = strlen(name);
    if (size >= capacity || ls_utf8_prefix(name, size) != size)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s takes up to %zu bytes of UTF-8", flag,
                       capacity - 1);
    memcpy(to, name, size + 1);
    return true;
}

static bool print_token(const char *key_file, const char *audience, const ls_join_claims *claims,
                        bool json, ls_error *error) {
    ls_buffer key = {0}, token = {0};
    bool has_key =
        ls_secret_read(key_file, LS_JOIN_KEY_VARIABLE, LS_MIN_JOIN_KEY_BYTES, &key, error) &&
        (key.size || LS_FAIL(error, LS_ERROR_INVALID,
                             "give the key with --join-key-file or " LS_JOIN_KEY_VARIABLE));
    if (has_key)
        ls_join_token_write(ls_buffer_bytes(&key), audience, claims, &token);
    bool made = has_key && (token.size <= LS_MAX_JOIN_TOKEN_BYTES ||
                            LS_FAIL(error, LS_ERROR_INVALID,
                                    "the token would have %zu bytes, and a client can send %d",
                                    token.size, LS_MAX_JOIN_TOKEN_BYTES));
    if (made) {
        if (json)
            (void)fprintf(ls_results_stream(), "{\"token\":\"%s\",\"expires\":%" PRIu64 "}\n",
                          token.data, claims->expires_s);
        else
            printf("%s\n", token.data);
    }
    ls_secret_free(&key);
    ls_buffer_free(&token);
    return made;
}

int ls_command_token(int argc, char **argv) {
    ls_game_flags shared = LS_GAME_FLAG_DEFAULTS;
    const char *key_file = NULL, *room = "main", *player = "";
    const char *account = "", *audience = NULL, *value = NULL;
    uint32_t role = 0;
    uint64_t lifetime_s = 3600, seat = 0, team = 0;
    ls_join_claims claims = {0};
    ls_join_grant *grant = &claims.grant;
    const ls_flag flags[] = {
        {"join-key-file", "FILE", "The server's join key. " LS_JOIN_KEY_VARIABLE " may hold it.",
         .text = &key_file, .environment = LS_JOIN_KEY_FILE_VARIABLE},
        {"room", "NAME", "The room that it opens. The default is main.", .text = &room},
        {"player", "NAME", "The name that its holder gets.", .text = &player},
        {"account", "ID", "Its holder's account, which has one seat in a room.", .text = &account},
        {"seat", "N", "The seat that its holder gets.", .number = &seat, .most = LS_MAX_PLAYERS - 1,
         .given = &grant->has_seat},
        {"team", "N", "Its holder's team, in a game that has teams.", .number = &team,
         .most = LS_MAX_PLAYERS - 1, .given = &grant->has_team},
        {"value", "JSON", "The game's join value, such as a loadout.", .text = &value},
        {"audience", "NAME", "For a server that has --token-audience.", .text = &audience},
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
    claims.spectator = role == 1;
    claims.expires_s = ls_unix_time_ms() / 1000 + lifetime_s;
    grant->seat = (uint8_t)seat;
    grant->team = (uint8_t)team;
    char checked[LS_MAX_ACCOUNT_BYTES + 1];
    ls_error error;
    bool done = copy_name(claims.room, sizeof claims.room, "--room", room, &error) &&
                copy_name(claims.player, sizeof claims.player, "--player", player, &error) &&
                copy_name(grant->account, sizeof grant->account, "--account", account, &error) &&
                (!audience || copy_name(checked, sizeof checked, "--audience", audience, &error)) &&
                (!value || ls_join_grant_set_value(grant, value, &error)) &&
                print_token(key_file, audience, &claims, shared.json, &error);
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
