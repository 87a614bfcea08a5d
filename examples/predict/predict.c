// Flies an `arena` ship round a square, and predicts where it is, so that a game could draw it
// with no wait for the server. It then scores each prediction against what the server says.
//
//     predict 127.0.0.1:7777 [LAG_MS]
#include <arena/arena.h>
#include <lockstep/client.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICKS_A_SIDE = 12, CHECKS = 90, REMEMBERED = 256 };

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

// Starts from the ship's state as the server last sent it, and applies each pending input to it.
static guess predict(ls_client *client, uint64_t tick, Position position, Velocity velocity) {
    Pad pad;
    uint32_t pending = 0;
    while (LS_CLIENT_PENDING_INPUT(client, pending, Pad, &pad)) {
        arena_fly(&position.at, &velocity.per_tick, pad.move_x, pad.move_y);
        pending++;
    }
    return (guess){tick + pending, position.at};
}

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    pilot *self = user;
    Position position;
    Velocity velocity;
    if (!ls_client_get_status(client).exact || ls_client_has(client, self->ship, LS_TYPE(Wreck)) ||
        !LS_CLIENT_GET(client, self->ship, Position, &position) ||
        !LS_CLIENT_GET(client, self->ship, Velocity, &velocity))
        return;

    const guess *earlier = &self->guesses[tick % REMEMBERED];
    if (earlier->tick == tick) {
        self->checked++;
        self->exact += earlier->at.x == position.at.x && earlier->at.y == position.at.y;
    }
    guess now = predict(client, tick, position, velocity); // A game would draw the ship here.
    self->ticks_ahead = (unsigned)(now.tick - tick);
    if (self->ticks_ahead)
        self->guesses[now.tick % REMEMBERED] = now;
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
    options.impairment.lag_ms = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    options.callbacks.entered = on_entered;
    options.callbacks.updated = on_updated;
    options.user = &self;

    ls_error error;
    ls_client *client = ls_client_connect(&options, &error);
    while (client && ls_client_poll(client, &error)) {
        steer(client);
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
