// A card game for two to four. On your turn, play a card of the top card's suit or of the next
// rank up, or draw one. The match ends when a hand or the deck is empty, and the smallest
// hand wins. The game, the embedder and the client all include this file.
#ifndef CARDS_H
#define CARDS_H

#include <lockstep/game.h>

enum { RULES_VERSION = 1 };

// Cards count from 1, since a field that a client may not see reads as zero.
enum { SEATS = 4, SUITS = 4, RANKS = 8, CARDS = SUITS * RANKS, NO_CARD = 0 };

LS_SETTINGS(Rules, (u8, players, LS_RANGE(2, SEATS), LS_DEFAULT(2)),
            (u8, hand_size, LS_RANGE(1, 7), LS_DEFAULT(5)),
            (u16, turn_ticks, LS_RANGE(1, 9000), LS_DEFAULT(300)));

// What everyone sees. `turn` counts from 1, and is 0 until enough players have sat down.
LS_SINGLETON(Table, (u16, turn), (u8, seat_to_move, LS_DEFAULT(LS_NO_PLAYER)), (u64, deadline_tick),
             (u8, deck_size), (list(u8, CARDS), discards), (text(63), last_move));

// A hidden list hides its count too, so Table and Hand have public copies of the sizes.
LS_SINGLETON(Deck, (list(u8, CARDS), cards, LS_SERVER_ONLY));
LS_COMPONENT(Hand, (u8, seat, LS_OWNER), (u8, size), (list(u8, CARDS), cards, LS_OWNER_ONLY));

LS_ORDER(Play, (u8, card, LS_RANGE(1, CARDS)));
LS_ORDER(Draw);

LS_PRIVATE_NOTICE(Refusal, (u8, seat, LS_OWNER), (text(31), reason));

// `winner` is a seat, or -1 if nobody has the smallest hand alone.
LS_RESULT(Outcome, (i8, winner), (text(LS_MAX_PLAYER_NAME_BYTES), name), (u16, turns));

static inline int suit_of(uint8_t card) { return (card - 1) / RANKS; }
static inline int rank_of(uint8_t card) { return (card - 1) % RANKS; }

static inline bool fits(const Table *table, uint8_t card) {
    uint8_t top = table->discards.items[table->discards.count - 1];
    return suit_of(card) == suit_of(top) || rank_of(card) == (rank_of(top) + 1) % RANKS;
}

// The simplest strategy. NO_CARD means that the player must draw.
static inline uint8_t first_fit(const Table *table, const Hand *hand) {
    for (uint32_t i = 0; i < hand->cards.count; i++)
        if (fits(table, hand->cards.items[i]))
            return hand->cards.items[i];
    return NO_CARD;
}

LS_QUERY(all_hands, (read, Hand, hand));

#endif
