// A bundled game in the network simulator, with scripted players who act on what they are shown.
#ifndef LS_BENCH_PREDICTION_MATCH_H
#define LS_BENCH_PREDICTION_MATCH_H

#include "netsim/netsim.h"

enum { MAX_PLAYERS = 8, TICK_RING = 64, FRAME_MS = 4 };

typedef struct point {
    double x, y;
} point;

// Where the player's own entity and the ball were in a tick.
typedef struct places {
    uint64_t tick;
    point own, ball, unpredicted_ball;
    uint64_t respawn_tick; // Of the player's ship while it is a wreck, and otherwise 0.
} places;

// Why a ship was not where it was first predicted.
typedef enum cause {
    RESPAWN, // The client knew that it was due, but the place comes from the secret seed.
    MISSED_DEATH,
    MISTIMED_DEATH,
    FALSE_DEATH,
    OTHER_CAUSE,
    CAUSES
} cause;

// A bullet or a notice that the player was shown.
typedef struct sighting {
    uint64_t name, key, tick;
} sighting;

typedef struct sightings {
    sighting *items;
    uint32_t count, capacity;
} sightings;

typedef struct player {
    client *who;
    ls_entity own, ball;
    uint64_t draws, decide_ns, judged_tick;
    places shown[TICK_RING], real[TICK_RING];
    sightings bullets, shots;
    ls_interpolator *interpolator;

    uint64_t ticks, exact_ticks;
    uint64_t wrong_ticks[CAUSES];
    double own_error, ball_error, unpredicted_ball_error; // Sums over the ticks.
    uint32_t revived_bullets; // A predicted hit removed them, and did not happen.
} player;

typedef struct match {
    netsim *sim;
    player players[MAX_PLAYERS];
    uint32_t player_count;
    void (*script)(struct match *self, player *who); // Called for each frame, unless it is NULL.
} match;

match *match_create(const char *game, const char *settings, uint64_t seed);
void match_destroy(match *self);
player *match_add(match *self, client_kind kind, link_model link);
// Plays, and then clears what has been measured.
void match_warm(match *self, uint32_t seconds);
void match_play(match *self, uint32_t milliseconds);

void fly_at_random(match *self, player *who);
void chase_the_ball(match *self, player *who);

// `fields` is a JSON object.
void player_give(player *who, const char *type, const char *fields);
ls_predictor *player_predictor(const player *who);
point player_draws_self(const player *who);
// Interpolates the position of every entity, so many at a time. Returns how many there are.
uint32_t player_draws_all(const player *who, uint32_t group_size);
// Sightings that have the key of an earlier one, at a tick that is at most `ticks` from its tick.
uint32_t count_doubles(const sightings *seen, uint64_t ticks);

#endif
