// Plays a match with no server. Seat 0 tries each move in a saved world before it chooses one.
// Every tick's inputs go into a log, and a second world replays the log to the same hashes.
//
//     cards_embedder cards.so [SEED]
#include "cards.h"

#include <inttypes.h>
#include <lockstep/world.h>
#include <stdio.h>
#include <stdlib.h>

// Each turn takes a card from the deck or adds one to the discards, and here a turn takes a tick.
enum { MOST_TICKS = 2 * CARDS + 1, PLANNER = 0 };

typedef struct match_log {
    ls_buffer bytes;
    size_t ends[MOST_TICKS]; // The encoding does not say where one tick's bytes end.
    uint64_t hashes[MOST_TICKS];
    uint32_t ticks;
} match_log;

static ls_error error;

static void require(bool done) {
    if (!done) {
        fprintf(stderr, "cards_embedder: %s\n", error.message);
        exit(1);
    }
}

static Hand hand_of(ls_world *world, ls_player seat) {
    ls_view *view = ls_world_view(world, &all_hands, &error);
    require(view);
    uint32_t count;
    const ls_batch *batches = ls_view_batches(view, &count);
    Hand hand;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t row = 0; row < batches[i].count; row++)
            if (LS_WORLD_GET(world, batches[i].entities[row], Hand, &hand) && hand.seat == seat)
                return hand;
    return (Hand){.seat = seat};
}

// Plays the card for the seat whose turn it is, or draws for NO_CARD.
static void step_move(ls_world *world, ls_inputs *inputs, uint8_t card) {
    ls_player seat = LS_WORLD_SINGLETON(world, Table)->seat_to_move;
    ls_value order = card == NO_CARD ? LS_DEFAULTS(Draw) : LS_VALUE(Play, .card = card);
    ls_inputs_clear(inputs);
    require(ls_inputs_order(inputs, seat, order, &error));
    require(ls_world_step(world, inputs, &error));
}

static uint8_t simple_move(ls_world *world) {
    const Table *table = LS_WORLD_SINGLETON(world, Table);
    Hand hand = hand_of(world, table->seat_to_move);
    return first_fit(table, &hand);
}

// Plays each card that fits through to the end of the match, and keeps the one that leads by most.
// This cheats: a world holds the deck and every hand.
static uint8_t planned_move(ls_world *world, ls_inputs *inputs, uint32_t *futures) {
    const Table table = *LS_WORLD_SINGLETON(world, Table); // A copy, since the world will change.
    const Hand hand = hand_of(world, PLANNER);
    ls_buffer present = {0};
    ls_world_save_unchecked(world, &present);
    uint8_t best = NO_CARD;
    int best_lead = -CARDS;
    for (uint32_t i = 0; i < hand.cards.count; i++) {
        if (!fits(&table, hand.cards.items[i]))
            continue;
        step_move(world, inputs, hand.cards.items[i]);
        while (!ls_world_ended(world))
            step_move(world, inputs, simple_move(world));
        int lead = hand_of(world, 1).size - hand_of(world, PLANNER).size;
        if (lead > best_lead) {
            best_lead = lead;
            best = hand.cards.items[i];
        }
        require(ls_world_restore(world, present.data, present.size, &error));
        ++*futures;
    }
    ls_buffer_free(&present);
    return best;
}

static void log_tick(match_log *log, ls_world *world, const ls_inputs *inputs) {
    ls_inputs_encode(inputs, &log->bytes);
    log->ends[log->ticks] = log->bytes.size;
    log->hashes[log->ticks++] = ls_world_hash(world);
}

static void play(ls_world *world, ls_inputs *inputs, match_log *log) {
    require(ls_inputs_join(inputs, PLANNER, "planner", &error));
    require(ls_inputs_join(inputs, 1, "simple", &error));
    require(ls_world_step(world, inputs, &error));
    log_tick(log, world, inputs);
    uint32_t futures = 0;
    while (!ls_world_ended(world)) {
        bool plans = LS_WORLD_SINGLETON(world, Table)->seat_to_move == PLANNER;
        uint8_t card = plans ? planned_move(world, inputs, &futures) : simple_move(world);
        step_move(world, inputs, card);
        log_tick(log, world, inputs);
    }
    Outcome outcome;
    require(LS_WORLD_RESULT(world, Outcome, &outcome, &error));
    printf("%s won after %d turns\n", outcome.winner < 0 ? "nobody" : outcome.name, outcome.turns);
    printf("played %" PRIu32 " ticks to hash %016" PRIx64 ", and tried %" PRIu32 " futures\n",
           log->ticks, ls_world_hash(world), futures);
}

// Returns how many ticks had the logged hash before the first that did not.
static uint32_t replay(ls_world *world, ls_inputs *inputs, const match_log *log) {
    size_t begin = 0;
    for (uint32_t i = 0; i < log->ticks; begin = log->ends[i++]) {
        require(ls_inputs_decode(inputs, log->bytes.data + begin, log->ends[i] - begin, &error));
        require(ls_world_step(world, inputs, &error));
        if (ls_world_hash(world) != log->hashes[i])
            return i;
    }
    return log->ticks;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODULE [SEED]\n", argv[0]);
        return 2;
    }
    ls_module *module = ls_module_open(argv[1], &error);
    require(module);
    // The log holds neither the seed nor the settings, so both worlds start from the same options.
    ls_world_options options = ls_world_defaults();
    options.seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    ls_world *world = ls_world_create(ls_module_game(module), &options, &error);
    ls_world *second = ls_world_create(ls_module_game(module), &options, &error);
    require(world && second && ls_world_check_type(world, LS_TYPE(Table), &error));
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));

    match_log log = {0};
    play(world, inputs, &log);
    uint32_t agreed = replay(second, inputs, &log);
    printf("replayed %" PRIu32 " ticks to hash %016" PRIx64 "\n", agreed, ls_world_hash(second));

    ls_buffer_free(&log.bytes);
    ls_inputs_destroy(inputs);
    ls_world_destroy(second);
    ls_world_destroy(world);
    ls_module_close(module);
    return agreed == log.ticks ? 0 : 1;
}
