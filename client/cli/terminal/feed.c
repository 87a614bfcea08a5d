// The line that shows notices and warnings.
#include "base/buffer.h"
#include "os/clock.h"
#include "terminal/player.h"

#include <stdio.h>

#define FEED_NS (5 * LS_NS_PER_S)

void ls_terminal_say(ls_terminal *self, const char *text) {
    (void)snprintf(self->feed, sizeof self->feed, "%s", text);
    self->feed_until_ns = self->now_ns + FEED_NS;
}

static void write_field(const ls_terminal *self, ls_value notice, const char *path,
                        ls_buffer *line) {
    ls_client_field field;
    if (!ls_client_find_field(self->client, notice.type, path, &field) ||
        field.kind == LS_KIND_STRUCT || !ls_field_length(&field, notice.data))
        return;
    if (field.shape == LS_SHAPE_TEXT) {
        ls_write_format(line, "%.*s", (int)field.capacity,
                        (const char *)notice.data + field.offset);
        return;
    }
    double number = ls_field_number(&field, notice.data, 0);
    bool is_seat = strcmp(ls_hint_role(field.hint).text, "player") == 0 && number >= 0 &&
                   number < LS_MAX_PLAYERS;
    const char *name = is_seat ? ls_client_player_name(self->client, (ls_player)number) : NULL;
    ls_hint_text team = {{0}};
    if (strcmp(ls_hint_role(field.hint).text, "team") == 0 && number >= 0 &&
        number < LS_MAX_PLAYERS)
        team = ls_hint_item(ls_client_get_status(self->client).hints, "teams", (uint32_t)number);
    if (team.text[0])
        ls_write_text(line, team.text);
    else if (name && *name)
        ls_write_text(line, name);
    else
        ls_write_format(line, is_seat ? "player %.10g" : "%.10g", number);
}

static void say_formatted(ls_terminal *self, ls_value notice, ls_hint_text format) {
    ls_buffer line = {0};
    char *rest = format.text;
    while (rest) {
        ls_write_text(&line, strsep(&rest, "{"));
        if (rest)
            write_field(self, notice, strsep(&rest, "}"), &line);
    }
    ls_terminal_say(self, (const char *)line.data);
    ls_buffer_free(&line);
}

void ls_terminal_take_notice(ls_terminal *self, ls_value notice) {
    ls_client_field field;
    for (uint32_t i = 0; ls_client_field_at(self->client, notice.type, i, &field); i++)
        if (ls_hint_has(field.hint, "text")) {
            say_formatted(self, notice, ls_hint_value(field.hint, "text"));
            return;
        }
}
