// Accepts or refuses a client's hello, and sends an accepted client its first messages.
#include "room/match.h"

#include "schema/json.h"
#include "sim/inspect.h"
#include <inttypes.h>

#define REPLACED_REASON "the seat was resumed from another connection"

typedef struct join_refusal {
    ls_bye_code code;
    ls_error error;
} join_refusal;

#define REFUSE(why, with, ...)                                                                     \
    ((why)->code = (with), LS_FAIL(&(why)->error, LS_ERROR_REFUSED, __VA_ARGS__))

static bool check_game(const ls_room *room, const ls_hello *hello, join_refusal *why) {
    const ls_schema *schema = room->schema;
    if ((hello->game[0] || hello->simulate || hello->predict) &&
        (strcmp(hello->game, schema->game) != 0 || hello->rules_version != schema->rules_version))
        return REFUSE(why, LS_BYE_GAME,
                      "this room plays %s, rules version %u; the client has %s, rules version %u",
                      schema->game, schema->rules_version, hello->game[0] ? hello->game : "no game",
                      hello->rules_version);
    if (!hello->simulate && !hello->predict)
        return true;
    if (hello->simulation_version != schema->simulation_version)
        return REFUSE(why, LS_BYE_GAME,
                      "the server's game has simulation version %u, and the client's has %u",
                      schema->simulation_version, hello->simulation_version);
    if (hello->fingerprint != schema->fingerprint)
        return REFUSE(why, LS_BYE_GAME,
                      "the client's %s declares other types than the server's: fingerprint "
                      "%016" PRIx64 ", not %016" PRIx64,
                      schema->game, hello->fingerprint, schema->fingerprint);
    if (!hello->simulate)
        return true;
    if (room->replay)
        return REFUSE(why, LS_BYE_FORBIDDEN, "a replay is shown to thin clients only");
    if (room->hides_state && !room->options.allow_simulating)
        return REFUSE(why, LS_BYE_FORBIDDEN,
                      "%s has hidden state, and this room does not allow simulating clients, "
                      "which would see it",
                      schema->game);
    return true;
}

static bool check_bar(const ls_room *room, const char *account, join_refusal *why) {
    return !room->match || !ls_accounts_barred(&room->match->accounts, account) ||
           REFUSE(why, LS_BYE_KICKED, "this account is barred from the match");
}

static bool resume_seat(ls_match *match, ls_bytes token, const char *account, int32_t *player,
                        join_refusal *why) {
    int32_t held = ls_match_seat_of(match, account);
    *player = ls_player_slot_claim(match, token);
    // A device that was offline when another took its seat over has missed the bye.
    if (held != LS_NO_SEAT && held != *player)
        return REFUSE(why, LS_BYE_REPLACED, "the account has since joined from elsewhere");
    if (*player == LS_NO_SEAT)
        return REFUSE(why, LS_BYE_SEAT_GONE,
                      "the seat has been given up, or the resume token is of another match");
    const char *holder = ls_match_account(match, (ls_player)*player);
    if (*holder && *account && held == LS_NO_SEAT)
        return REFUSE(why, LS_BYE_SEAT_GONE, "the resume token is of another account's seat");
    // A match that release 1.0.0 began has no accounts, so it learns them here.
    if (*account)
        ls_match_set_account(match, (ls_player)*player, account);
    return check_bar(match->room, ls_match_account(match, (ls_player)*player), why);
}

// `value` is where the join's packed value goes.
static bool read_join(const ls_schema *schema, const ls_join_grant *grant, ls_join *join,
                      uint8_t *value, join_refusal *why) {
    join->team = grant->has_team ? grant->team : LS_DEFAULT_TEAM;
    json_t *json = *grant->value ? json_loads(grant->value, 0, NULL) : NULL;
    ls_error cause;
    bool valid = ls_join_check(schema, join, &cause) &&
                 (!*grant->value || ls_json_read_join_value(schema, json, value, join, &cause)) &&
                 (!grant->has_seat || grant->seat < schema->max_players ||
                  LS_FAIL(&cause, LS_ERROR_INVALID, "there is no seat %u: `%s` has seats 0 to %u",
                          grant->seat, schema->game, schema->max_players - 1));
    json_decref(json);
    return valid ||
           REFUSE(why, LS_BYE_TOKEN, "the join token does not fit the game: %s", cause.message);
}

// `held` is the seat that the account is already joining, or LS_NO_SEAT.
static bool choose_seat(const ls_match *match, const ls_join_grant *grant, int32_t held,
                        int32_t *player, join_refusal *why) {
    if (!grant->has_seat) {
        *player = held == LS_NO_SEAT ? ls_player_slot_find_free(match) : held;
        return *player != LS_NO_SEAT ||
               REFUSE(why, LS_BYE_FULL, "the room is full: it seats %u players",
                      match->room->schema->max_players);
    }
    *player = grant->seat;
    ls_player_slot_state state = ls_player_slot_state_of(match, grant->seat);
    if (state == LS_PLAYER_SLOT_LEAVING) // The client tries again.
        return REFUSE(why, LS_BYE_UNAVAILABLE, "the last player of seat %u is still leaving it",
                      grant->seat);
    return state == LS_PLAYER_SLOT_FREE || held == *player ||
           REFUSE(why, LS_BYE_FULL, "seat %u, which the join token names, is taken", grant->seat);
}

static bool inherit_seat(ls_match *match, const ls_join_grant *grant, int32_t *player) {
    for (uint32_t seat = 0; seat < match->slot_count; seat++)
        if (match->slots[seat].unclaimed && (!grant->has_seat || grant->seat == seat)) {
            ls_match_set_account(match, (ls_player)seat, grant->account);
            *player = (int32_t)seat;
            return true;
        }
    return false;
}

static bool take_seat(ls_match *match, const ls_hello *hello, const ls_join_grant *grant,
                      int32_t *player, join_refusal *why) {
    int32_t held = ls_match_seat_of(match, grant->account);
    if (held != LS_NO_SEAT && match->slots[held].state == LS_PLAYER_SLOT_SEATED) {
        ls_match_count_takeover(match, (ls_player)held);
        *player = held;
        return true;
    }
    if (held == LS_NO_SEAT && grant->only_returning)
        return REFUSE(why, LS_BYE_UNAVAILABLE, "the server is shutting down");
    if (held == LS_NO_SEAT && inherit_seat(match, grant, player))
        return true;
    uint8_t value[LS_MAX_JOIN_BYTES];
    ls_join join = {.name = {(const uint8_t *)hello->name, strlen(hello->name)}};
    if (!read_join(match->room->schema, grant, &join, value, why) ||
        !choose_seat(match, grant, held, player, why))
        return false;
    // The game has not heard of the older join, so the newer one replaces it whole.
    if (held != LS_NO_SEAT)
        ls_room_client_close(match->slots[held].client, LS_BYE_REPLACED, REPLACED_REASON);
    ls_player_slot_take(match, (ls_player)*player, &join);
    return true;
}

static bool find_seat(ls_room *room, const ls_hello *hello, const ls_join_grant *grant,
                      int32_t *player, join_refusal *why) {
    if (room->totals.finished && room->live.phase != LS_PHASE_ENDED)
        return REFUSE(why, LS_BYE_UNAVAILABLE, "the room is shutting down");
    if (room->totals.finished || (room->live.phase == LS_PHASE_ENDED && !hello->resume.size))
        return REFUSE(why, LS_BYE_ENDED, "the match has ended");
    if (!check_bar(room, grant->account, why))
        return false;
    if (hello->spectate || room->replay)
        return ls_room_get_status(room).spectators < room->options.max_spectators ||
               REFUSE(why, LS_BYE_FULL, "the room is full: it takes %u spectators",
                      room->options.max_spectators);
    return hello->resume.size ? resume_seat(room->match, hello->resume, grant->account, player, why)
                              : take_seat(room->match, hello, grant, player, why);
}

// `group` is NULL for the usual one.
static ls_room_client *add_client(ls_room *room, ls_broadcast_group *group, uint64_t peer,
                                  int32_t player, bool thin, bool predicts) {
    ls_room_client *client = LS_NEW(ls_room_client);
    client->peer = peer;
    client->player = player;
    client->viewpoint = ls_room_reveals(room) ? LS_VIEWPOINT_ALL : LS_VIEWPOINT_PUBLIC;
    client->group = group                                 ? group
                    : player == LS_NO_SEAT && room->delay ? ls_delay_group(room->delay)
                                                          : &room->live;
    client->predicts = predicts && thin && player != LS_NO_SEAT &&
                       ls_world_has_predicted_systems(room->match->world);
    if (thin)
        ls_broadcast_make_sender(client);
    client->next = room->clients;
    room->clients = client;
    return client;
}

ls_room_client *ls_room_add_client(ls_room *room, uint64_t peer, int32_t player, bool thin,
                                   bool predicts) {
    return add_client(room, NULL, peer, player, thin, predicts);
}

static void welcome(ls_room *room, ls_room_client *client, uint32_t protocol) {
    ls_message message = {
        .kind = LS_MESSAGE_WELCOME,
        .welcome = {.protocol = protocol,
                    .schema = ls_buffer_bytes(&room->encoded_schema),
                    .player = client->player,
                    .epoch = room->options.epoch,
                    .tick_rate_hz = room->options.tick_rate_hz,
                    .orders_per_tick = room->options.orders_per_tick,
                    .delay_ms = client->group == &room->live ? 0 : room->options.spectator_delay_ms,
                    .last_order = client->header.last_order,
                    .waits = room->options.wait_for_inputs,
                    .reveals = ls_room_reveals(room),
                    .replay = room->replay != NULL}};
    memcpy(message.welcome.room, room->name, sizeof room->name);
    if (client->predicts) {
        message.welcome.predicts = true;
        message.welcome.public_seed = ls_world_public_seed(room->match->world);
        message.welcome.unrounded = ls_buffer_bytes(&client->group->unrounded_types);
    }
    ls_download_offer_data(client, &message.welcome);
    ls_room_client_send(client, &message);
}

static void repeat_notices(const ls_player_slot *slot, uint64_t from_tick) {
    for (const ls_queued *sent = ls_fifo_first(&slot->notices); sent;
         sent = ls_fifo_next(&slot->notices, sent))
        if (sent->when >= from_tick)
            ls_room_client_send_bytes(slot->client, ls_queued_bytes(sent));
}

bool ls_room_connect(ls_room *room, uint64_t peer, const ls_hello *hello,
                     const ls_join_grant *grant, uint32_t max_datagram, uint64_t now_ns) {
    LS_ASSERT(!ls_room_client_find(room, peer));
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    ls_room_sweep(room);
    static const ls_join_grant no_grant;
    grant = grant ? grant : &no_grant;
    join_refusal why;
    int32_t player = LS_NO_SEAT;
    bool fits =
        max_datagram >= LS_MIN_DATAGRAM_BYTES ||
        REFUSE(&why, LS_BYE_LIMIT, "the link carries datagrams of %u bytes, and %d are needed",
               max_datagram, LS_MIN_DATAGRAM_BYTES);
    if (!fits || !check_game(room, hello, &why) || !find_seat(room, hello, grant, &player, &why)) {
        ls_room_event event = {
            LS_ROOM_REFUSED,          peer, LS_NO_SEAT, why.code, .text = why.error.message,
            .account = grant->account};
        ls_room_tell_host(room, NULL, event);
        ls_room_say_bye(room, peer, why.code, why.error.message);
        return false;
    }
    ls_broadcast_group *own =
        room->replay && hello->own_timeline ? ls_room_replay_open_timeline(room->replay) : NULL;
    ls_room_client *client = add_client(room, own, peer, player, !hello->simulate, hello->predict);
    client->max_datagram = max_datagram;
    client->joined_ns = room->now_ns;
    const ls_player_slot *slot = player == LS_NO_SEAT ? NULL : &room->match->slots[player];
    bool resumed = slot && slot->state == LS_PLAYER_SLOT_SEATED;
    bool returns = resumed && !slot->unclaimed;
    ls_copy_fitting(client->account, sizeof client->account,
                    resumed ? ls_match_account(room->match, (ls_player)player) : grant->account);
    if (slot && slot->client)
        ls_room_client_close(slot->client, LS_BYE_REPLACED, REPLACED_REASON);
    if (slot)
        ls_player_slot_attach(room->match, client);
    welcome(room, client, hello->protocol);
    if (resumed)
        ls_player_slot_send_token(room->match, client);
    if (resumed && hello->resume.size && hello->notices_from && slot->thin)
        repeat_notices(slot, hello->notices_from);
    ls_broadcast_add_client(client);
    ls_areas_ask(client, &hello->area);
    if (room->replay)
        ls_room_replay_add_client(room->replay, client);
    ls_room_tell_host(room, client,
                      (ls_room_event){.kind = returns ? LS_ROOM_RESUMED : LS_ROOM_JOINED,
                                      .text = slot ? slot->name : hello->name});
    return true;
}
