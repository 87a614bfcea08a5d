#include "terminal/terminal.h"

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "terminal/player.h"
#include "terminal/screen.h"

#include <poll.h>
#include <unistd.h>

#define FRAME_MS 40
#define MAX_KEYS_A_TURN 256

static void on_joined(void *user, ls_client *client) {
    ls_terminal *self = user;
    if (!self->roles.value)
        ls_field_roles_read(&self->roles, client);
}

static void on_notice(void *user, ls_client *client LS_UNUSED, uint64_t tick LS_UNUSED,
                      ls_value notice) {
    ls_terminal_take_notice(user, notice);
}

static void on_warning(void *user, ls_client *client LS_UNUSED, const char *text) {
    ls_terminal_say(user, text);
}

static void wait_for_work(ls_terminal *self, const ls_screen *screen) {
    struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = screen->stop_fd, .events = POLLIN},
                               {.fd = ls_client_descriptor(self->client), .events = POLLIN}};
    uint32_t timeout_ms = ls_client_timeout_ms(self->client);
    (void)poll(sources, LS_COUNT_OF(sources), timeout_ms < FRAME_MS ? (int)timeout_ms : FRAME_MS);
    bool terminal_gone = sources[0].revents & (POLLHUP | POLLERR | POLLNVAL);
    self->quit |= terminal_gone || (sources[1].revents && ls_screen_was_stopped(screen));
}

// False if the connection was refused or lost.
static bool run(ls_terminal *self, const ls_screen *screen, ls_error *error) {
    for (uint64_t drawn_ns = 0; !self->quit; wait_for_work(self, screen)) {
        self->now_ns = ls_now_ns();
        if (self->now_ns - drawn_ns >= FRAME_MS * LS_NS_PER_MS) {
            ls_terminal_draw(self);
            drawn_ns = self->now_ns;
            // A mirror is drawn as it is, with no interpolation.
            if (!ls_client_world(self->client))
                ls_client_set_drawn_tick(self->client,
                                         (double)ls_client_get_status(self->client).tick);
        }
        // ncurses takes in a new window size here too.
        for (int i = 0, key = 0; i < MAX_KEYS_A_TURN && (key = getch()) != ERR; i++)
            ls_terminal_take_key(self, key);
        ls_terminal_hold(self);
        if (!ls_client_poll(self->client, error))
            return error->status == LS_OK;
    }
    return true;
}

static void say_goodbye(ls_client *client) {
    ls_client_status status = ls_client_get_status(client);
    if (status.result[0]) {
        char *result = ls_copy_text(status.result);
        ls_make_printable(result);
        printf("The match ended at tick %llu. Result: %s\n", (unsigned long long)status.tick,
               result);
        free(result);
    }
    ls_client_close(client);
    while (ls_client_poll(client, NULL))
        ls_client_wait(client, FRAME_MS);
}

bool ls_terminal_play(ls_client_options options, ls_error *error) {
    ls_terminal self = {.scene = {.zoom = 1, .units_a_row = 1}};
    ls_screen screen = {0};
    ls_error outcome = {0};
    options.user = &self;
    options.callbacks =
        (ls_client_callbacks){.joined = on_joined, .notice = on_notice, .warning = on_warning};
    if (!ls_screen_open(&screen, error))
        return false;
    self.client = ls_client_connect(&options, &outcome);
    bool played = self.client && run(&self, &screen, &outcome);
    ls_screen_close(&screen);
    if (played)
        say_goodbye(self.client);
    else if (error)
        *error = outcome;
    if (self.client)
        ls_client_destroy(self.client);
    ls_terminal_scene_free(&self.scene);
    ls_field_roles_free(&self.roles);
    return played;
}
