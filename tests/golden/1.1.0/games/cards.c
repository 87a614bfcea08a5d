// The rules. Turns come one at a time, so tasks run them and nothing is parallel.
#include "cards.h"

#include <stdio.h>

// LS_NO_ENTITY for a seat that is empty, or whose player came after the first turn.
static ls_entity find_hand(ls_context *cx, ls_player seat, Hand *hand) {
    LS_FOR_EACH(cx, all_hands, entity) {
        if (LS_GET(cx, entity, Hand, hand) && hand->seat == seat)
            return entity;
    }
    return LS_NO_ENTITY;
}

static void deal(ls_context *cx, Hand *hand, uint32_t count) {
    Deck *deck = LS_WRITE_SINGLETON(cx, Deck);
    for (; count > 0 && deck->cards.count > 0; count--)
        LS_APPEND(hand->cards, deck->cards.items[--deck->cards.count]);
    hand->size = (uint8_t)hand->cards.count;
    LS_WRITE_SINGLETON(cx, Table)->deck_size = (uint8_t)deck->cards.count;
}

static void shuffle(ls_context *cx, Deck *deck) {
    LS_SHUFFLE(cx, LS_NO_ENTITY, 0, deck->cards);
    LS_WRITE_SINGLETON(cx, Table)->deck_size = (uint8_t)deck->cards.count;
}

// ---- Hooks.

static void start(ls_context *cx) {
    Deck *deck = LS_WRITE_SINGLETON(cx, Deck);
    Table *table = LS_WRITE_SINGLETON(cx, Table);
    for (int card = 1; card <= CARDS; card++)
        LS_APPEND(deck->cards, (uint8_t)card);
    shuffle(cx, deck);
    LS_APPEND(table->discards, deck->cards.items[--deck->cards.count]);
    table->deck_size--;
}

static void join(ls_context *cx, ls_player seat) {
    if (LS_READ_SINGLETON(cx, Table)->turn > 0)
        return;
    Hand hand = {.seat = seat};
    deal(cx, &hand, LS_READ_SINGLETON(cx, Rules)->hand_size);
    LS_SPAWN(cx, LS_VALUE_AT(Hand, &hand));
}

// A hand belongs to a seat, so it must go before another player takes that seat and sees it.
static void leave(ls_context *cx, ls_player seat) {
    Hand hand;
    ls_entity entity = find_hand(cx, seat, &hand);
    if (entity == LS_NO_ENTITY)
        return;
    Deck *deck = LS_WRITE_SINGLETON(cx, Deck);
    for (uint32_t i = 0; i < hand.cards.count; i++)
        LS_APPEND(deck->cards, hand.cards.items[i]);
    shuffle(cx, deck);
    ls_destroy(cx, entity);
}

static void finish(ls_context *cx, void *result) {
    Outcome *outcome = result;
    *outcome = (Outcome){.winner = -1, .turns = LS_READ_SINGLETON(cx, Table)->turn};
    uint8_t fewest = UINT8_MAX;
    for (int seat = 0; seat < SEATS; seat++) {
        Hand hand;
        if (find_hand(cx, (ls_player)seat, &hand) == LS_NO_ENTITY || hand.size > fewest)
            continue;
        outcome->winner = (int8_t)(hand.size < fewest ? seat : -1);
        fewest = hand.size;
    }
    if (outcome->winner >= 0)
        LS_SET_TEXT(outcome->name, ls_seat_of(cx, (ls_player)outcome->winner)->name);
}

// ---- Turns.

static void begin_turn(ls_context *cx, Table *table, int first_candidate) {
    Hand hand;
    table->seat_to_move = (ls_player)(first_candidate % SEATS);
    while (find_hand(cx, table->seat_to_move, &hand) == LS_NO_ENTITY)
        table->seat_to_move = (ls_player)((table->seat_to_move + 1) % SEATS);
    table->turn++;
    table->deadline_tick = cx->tick + LS_READ_SINGLETON(cx, Rules)->turn_ticks;
}

static void end_match(ls_context *cx, Table *table) {
    table->seat_to_move = LS_NO_PLAYER;
    ls_end_match(cx);
}

static void refuse(ls_context *cx, ls_player seat, const char *reason) {
    Refusal refusal = {.seat = seat};
    LS_SET_TEXT(refusal.reason, reason);
    ls_notify(cx, LS_VALUE_AT(Refusal, &refusal));
}

// Returns why the card may not be played, or NULL once it has been.
static const char *play_card(Table *table, Hand *hand, uint8_t card) {
    uint8_t *held = memchr(hand->cards.items, card, hand->cards.count);
    if (!held)
        return "you do not hold that card";
    if (!fits(table, card))
        return "that card does not fit";
    LS_REMOVE_AT(hand->cards, (size_t)(held - hand->cards.items));
    hand->size--;
    LS_APPEND(table->discards, card);
    return NULL;
}

// Takes the first legal order and refuses the rest. Returns what the player did, or NULL.
static const char *take_orders(ls_context *cx, Table *table, Hand *hand) {
    const char *move = NULL;
    LS_FOR_EACH_ANY_ORDER(cx, order) {
        const Play *play = LS_VALUE_AS(order.value, Play);
        const char *fault = NULL;
        if (move || order.player != table->seat_to_move)
            fault = "it is not your turn";
        else if (play)
            fault = play_card(table, hand, play->card);
        else
            deal(cx, hand, 1);
        if (fault)
            refuse(cx, order.player, fault);
        else
            move = play ? "played" : "drew";
    }
    return move;
}

// Starts once enough players have joined, and from then on makes up for those who leave.
LS_TASK(watch_seats, (read_singleton, Rules, rules), (write_singleton, Table, table),
        (lookup, Hand)) {
    Hand hand;
    uint32_t players = ls_count(cx, LS_TYPE(Hand));
    if (table->turn == 0) {
        if (players >= rules->players)
            begin_turn(cx, table, 0);
    } else if (players < 2) {
        end_match(cx, table);
    } else if (find_hand(cx, table->seat_to_move, &hand) == LS_NO_ENTITY) {
        begin_turn(cx, table, table->seat_to_move + 1);
    }
}

// The terms cover what the helpers touch too.
LS_TASK(take_turn, (read_singleton, Rules, rules), (write_singleton, Table, table),
        (write_singleton, Deck, deck), (modify, Hand), (send, Refusal)) {
    Hand hand = {0};
    ls_entity mover = find_hand(cx, table->seat_to_move, &hand);
    const char *move = take_orders(cx, table, &hand);
    if (mover == LS_NO_ENTITY || (!move && cx->tick < table->deadline_tick))
        return;
    if (!move)
        deal(cx, &hand, 1);
    LS_PUT(cx, mover, Hand, &hand);
    snprintf(table->last_move, sizeof table->last_move, "%s %s", ls_seat_of(cx, hand.seat)->name,
             move ? move : "ran out of time");
    if (hand.size == 0 || deck->cards.count == 0)
        end_match(cx, table);
    else
        begin_turn(cx, table, hand.seat + 1);
}

// clang-format off
LS_GAME(.name = "cards",
        .rules_version = RULES_VERSION,
        .max_players = SEATS,
        .start = start,
        .join = join,
        .leave = leave,
        .finish = finish,
        LS_TYPES(Play, Draw, Outcome),
        LS_SYSTEMS(watch_seats, take_turn));
// clang-format on
