// Joins a room, plays the first card that fits on each turn, and prints all that it is shown.
// With --cheat it first tries to play a card from the discards, to see the refusal.
//
//     cards_client 127.0.0.1:7777 NAME [--cheat]
#include "cards.h"

#include <inttypes.h>
#include <lockstep/client.h>
#include <stdio.h>

typedef struct player {
    bool cheats;
    uint16_t turn_shown;
    uint64_t last_order;
} player;

static void print_cards(const uint8_t *cards, uint32_t count) {
    printf(" [");
    for (uint32_t i = 0; i < count; i++)
        printf("%s%d%c", i ? " " : "", rank_of(cards[i]) + 1, "CDHS"[suit_of(cards[i])]);
    printf("]\n");
}

static bool find_hand(ls_client *client, int seat, Hand *hand) {
    uint32_t count;
    const ls_entity *entities = ls_client_entities(client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (LS_CLIENT_GET(client, entities[i], Hand, hand) && hand->seat == seat)
            return true;
    return false;
}

// Nothing is left out here. The deck and the other hands print as [] because they never arrived.
static void show(ls_client *client, const Table *table, uint64_t tick) {
    printf("tick %" PRIu64 ", turn %d: %s\n", tick, table->turn, table->last_move);
    printf("  discards:");
    print_cards(table->discards.items, table->discards.count);
    Deck deck;
    if (LS_CLIENT_SINGLETON(client, Deck, &deck)) {
        printf("  deck of %d:", table->deck_size);
        print_cards(deck.cards.items, deck.cards.count);
    }
    Hand hand;
    for (int seat = 0; seat < SEATS; seat++)
        if (find_hand(client, seat, &hand)) {
            printf("  seat %d holds %d:", seat, hand.size);
            print_cards(hand.cards.items, hand.cards.count);
        }
}

static void move(player *self, ls_client *client, const Table *table, const Hand *hand) {
    uint8_t card = self->cheats ? table->discards.items[0] : first_fit(table, hand);
    self->cheats = false;
    ls_value order = card == NO_CARD ? LS_DEFAULTS(Draw) : LS_VALUE(Play, .card = card);
    ls_error error;
    self->last_order = ls_client_order(client, order, &error);
    if (self->last_order == 0)
        fprintf(stderr, "cards_client: %s\n", error.message);
}

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    player *self = user;
    ls_client_status status = ls_client_get_status(client);
    Table table;
    // After a lost packet, the table may be newer than the hand until the mirror is exact again.
    if (!status.exact || !LS_CLIENT_SINGLETON(client, Table, &table) || table.turn == 0)
        return;
    if (table.turn != self->turn_shown)
        show(client, &table, tick);
    self->turn_shown = table.turn;
    // For a round trip after an order, the mirror still says that it is our turn.
    bool answered = ls_client_orders_applied(client) >= self->last_order;
    Hand hand;
    if (answered && table.seat_to_move == status.player && find_hand(client, status.player, &hand))
        move(self, client, &table, &hand);
}

static void on_notice(void *user, ls_client *client, uint64_t tick, ls_value notice) {
    (void)user;
    const Refusal *refusal = LS_CLIENT_VALUE_AS(client, notice, Refusal);
    if (refusal)
        printf("tick %" PRIu64 ", refused seat %d: %s\n", tick, refusal->seat, refusal->reason);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s ADDRESS NAME [--cheat]\n", argv[0]);
        return 2;
    }
    player self = {.cheats = argc > 3 && strcmp(argv[3], "--cheat") == 0};
    ls_client_options options = ls_client_defaults();
    options.address = argv[1];
    options.name = argv[2];
    options.game_name = "cards";
    options.rules_version = RULES_VERSION;
    options.callbacks.updated = on_updated;
    options.callbacks.notice = on_notice;
    options.user = &self;

    ls_error error;
    ls_client *client = ls_client_connect(&options, &error);
    while (client && ls_client_poll(client, &error))
        ls_client_wait(client, 100);
    if (error.status == LS_OK) {
        ls_client_status status = ls_client_get_status(client);
        Table table;
        if (LS_CLIENT_SINGLETON(client, Table, &table))
            show(client, &table, status.tick);
        Outcome outcome;
        if (LS_CLIENT_RESULT(client, Outcome, &outcome))
            printf("%s after %d turns\n", outcome.winner == status.player ? "won" : "did not win",
                   outcome.turns);
    } else {
        fprintf(stderr, "cards_client: %s\n", error.message);
    }
    ls_client_destroy(client);
    return error.status == LS_OK ? 0 : 1;
}
