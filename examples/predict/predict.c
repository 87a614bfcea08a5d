// Flies an `arena` ship round a square as a predicting thin client, and counts how often the ship
// was where the server later said.
//
//     predict 127.0.0.1:7777 [LAG_MS]
#include <arena/arena.h>
#include <lockstep/client.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICKS_A_SIDE = 12, CHECKS = 90, REMEMBERED = 256 };

extern const ls_game ls_game_arena;

typedef struct guess {
    uint64_t tick;
    ls_vec2 at;
} guess;

typedef struct pilot {
    ls_entity ship;
    guess guesses[REMEMBERED];
    unsigned checked, exact, ticks_ahead;
} pilot;

static void on_entered(void *user, ls_client *client, ls_entity entity) {
    Ship ship;
    if (LS_CLIENT_GET(client, entity, Ship, &ship) &&
        ship.player == ls_client_get_status(client).player)
        ((pilot *)user)->ship = entity;
}

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    pilot *self = user;
    const guess *earlier = &self->guesses[tick % REMEMBERED];
    Position confirmed;
    if (earlier->tick == tick &&
        LS_CLIENT_GET_CONFIRMED(client, self->ship, Position, &confirmed)) {
        self->checked++;
        self->exact += earlier->at.x == confirmed.at.x && earlier->at.y == confirmed.at.y;
    }
}

// This is how a client hears that it cannot predict, as on a server of release 1.0.0.
static void on_warning(void *user LS_UNUSED, ls_client *client, const char *text) {
    fprintf(stderr, "predict: %s\n", text);
    if (!ls_client_get_prediction(client).active)
        ls_client_close(client);
}

// A game would draw the ship here, with ls_client_interpolate_vec2.
static void note_prediction(pilot *self, ls_client *client) {
    uint64_t tick = ls_client_get_prediction(client).tick;
    uint64_t confirmed_tick = ls_client_get_status(client).tick;
    guess *now = &self->guesses[tick % REMEMBERED];
    Position position;
    if (tick <= confirmed_tick || now->tick == tick ||
        !LS_CLIENT_GET(client, self->ship, Position, &position))
        return;
    *now = (guess){tick, position.at};
    self->ticks_ahead = (unsigned)(tick - confirmed_tick);
}

static void steer(ls_client *client) {
    static const Pad sides[] = {{.move_x = 1}, {.move_y = 1}, {.move_x = -1}, {.move_y = -1}};
    uint64_t side = ls_client_get_status(client).tick / TICKS_A_SIDE % 4;
    ls_client_hold(client, (ls_value){LS_TYPE(Pad), &sides[side]}, NULL);
}

int main(int argc, char **argv) {
    pilot self = {0};
    ls_client_options options = ls_client_defaults();
    options.address = argc > 1 ? argv[1] : "127.0.0.1";
    options.name = "predictor";
    options.game = &ls_game_arena;
    options.predictor = LS_PREDICT;
    options.impairment.lag_ms = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    options.callbacks.entered = on_entered;
    options.callbacks.updated = on_updated;
    options.callbacks.warning = on_warning;
    options.user = &self;

    ls_error error;
    ls_client *client = ls_client_connect(&options, &error);
    while (client && ls_client_poll(client, &error)) {
        steer(client);
        note_prediction(&self, client);
        if (self.checked >= CHECKS)
            ls_client_close(client);
        ls_client_wait(client, 16); // In place of drawing a frame.
    }
    ls_client_destroy(client);
    if (error.status != LS_OK) {
        fprintf(stderr, "predict: %s\n", error.message);
        return 1;
    }
    printf("%u of %u predictions were exact, %u ticks ahead\n", self.exact, self.checked,
           self.ticks_ahead);
    return 0;
}
