// Accepts or refuses a client's hello, and sends an accepted client its first messages.
#include "room/match.h"

#include <inttypes.h>

typedef struct join_refusal {
    ls_bye_code code;
    ls_error error;
} join_refusal;

#define REFUSE(why, with, ...)                                                                     \
    ((why)->code = (with), LS_FAIL(&(why)->error, LS_ERROR_REFUSED, __VA_ARGS__))

static bool check_game(const ls_room *room, const ls_hello *hello, join_refusal *why) {
    const ls_schema *schema = room->schema;
    if ((hello->game[0] || hello->simulate) &&
        (strcmp(hello->game, schema->game) != 0 || hello->rules_version != schema->rules_version))
        return REFUSE(why, LS_BYE_GAME,
                      "this room plays %s, rules version %u; the client has %s, rules version %u",
                      schema->game, schema->rules_version, hello->game[0] ? hello->game : "no game",
                      hello->rules_version);
    if (!hello->simulate)
        return true;
    if (hello->simulation_version != LS_SIMULATION_VERSION)
        return REFUSE(why, LS_BYE_GAME,
                      "the server's engine has simulation version %d, and the client's has %u",
                      LS_SIMULATION_VERSION, hello->simulation_version);
    if (hello->fingerprint != schema->fingerprint)
        return REFUSE(why, LS_BYE_GAME,
                      "the client's %s declares other types than the server's: fingerprint "
                      "%016" PRIx64 ", not %016" PRIx64,
                      schema->game, hello->fingerprint, schema->fingerprint);
    if (room->replay)
        return REFUSE(why, LS_BYE_FORBIDDEN, "a replay is shown to thin clients only");
    if (room->hides_state && !room->options.allow_simulating)
        return REFUSE(why, LS_BYE_FORBIDDEN,
                      "%s has hidden state, and this room does not allow simulating clients, "
                      "which would see it",
                      schema->game);
    return true;
}

static bool find_seat(ls_room *room, const ls_hello *hello, int32_t *player, join_refusal *why) {
    bool watches = hello->spectate || room->replay;
    if (room->totals.finished && room->live.phase != LS_PHASE_ENDED)
        return REFUSE(why, LS_BYE_UNAVAILABLE, "the room is shutting down");
    if (room->totals.finished || (room->live.phase == LS_PHASE_ENDED && !hello->resume.size))
        return REFUSE(why, LS_BYE_ENDED, "the match has ended");
    if (watches)
        return ls_room_get_status(room).spectators < room->options.max_spectators ||
               REFUSE(why, LS_BYE_FULL, "the room is full: it takes %u spectators",
                      room->options.max_spectators);
    if (hello->resume.size) {
        *player = ls_player_slot_claim(room->match, hello->resume);
        return *player != LS_NO_SEAT ||
               REFUSE(why, LS_BYE_SEAT_GONE,
                      "the seat has been given up, or the resume token is of another match");
    }
    *player = ls_player_slot_take(room->match, hello->name);
    return *player != LS_NO_SEAT ||
           REFUSE(why, LS_BYE_FULL, "the room is full: it seats %u players",
                  room->schema->max_players);
}

static ls_room_client *add_client(ls_room *room, uint64_t peer, const ls_hello *hello,
                                  int32_t player) {
    ls_room_client *client = LS_NEW(ls_room_client);
    client->peer = peer;
    client->player = player;
    client->viewpoint = ls_room_reveals(room) ? LS_VIEWPOINT_ALL : LS_VIEWPOINT_PUBLIC;
    client->group = player == LS_NO_SEAT && room->delay ? ls_delay_group(room->delay) : &room->live;
    client->sender = hello->simulate ? NULL : ls_sender_create(client->group->stream);
    client->next = room->clients;
    room->clients = client;
    return client;
}

static void welcome(ls_room *room, ls_room_client *client) {
    ls_message message = {
        .kind = LS_MESSAGE_WELCOME,
        .welcome = {.protocol = LS_PROTOCOL_VERSION,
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
    ls_room_client_send(client, &message);
}

static void repeat_notices(const ls_player_slot *slot, uint64_t from_tick) {
    for (const ls_queued *sent = ls_fifo_first(&slot->notices); sent;
         sent = ls_fifo_next(&slot->notices, sent))
        if (sent->when >= from_tick)
            ls_room_client_send_bytes(slot->client, ls_queued_bytes(sent));
}

bool ls_room_connect(ls_room *room, uint64_t peer, const ls_hello *hello, uint32_t max_datagram,
                     uint64_t now_ns) {
    LS_ASSERT(!ls_room_client_find(room, peer));
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    ls_room_sweep(room);
    join_refusal why;
    int32_t player = LS_NO_SEAT;
    bool fits =
        max_datagram >= LS_MIN_DATAGRAM_BYTES ||
        REFUSE(&why, LS_BYE_LIMIT, "the link carries datagrams of %u bytes, and %d are needed",
               max_datagram, LS_MIN_DATAGRAM_BYTES);
    if (!fits || !check_game(room, hello, &why) || !find_seat(room, hello, &player, &why)) {
        ls_room_event event = {LS_ROOM_REFUSED, peer, LS_NO_SEAT, why.code,
                               .text = why.error.message};
        ls_room_tell_host(room, NULL, event);
        ls_room_say_bye(room, peer, why.code, why.error.message);
        return false;
    }
    ls_room_client *client = add_client(room, peer, hello, player);
    client->max_datagram = max_datagram;
    const ls_player_slot *slot = player == LS_NO_SEAT ? NULL : &room->match->slots[player];
    bool resumed = slot && slot->state == LS_PLAYER_SLOT_SEATED;
    if (slot && slot->client)
        ls_room_client_close(slot->client, LS_BYE_REPLACED,
                             "the seat was resumed from another connection");
    if (slot)
        ls_player_slot_attach(room->match, client);
    welcome(room, client);
    if (resumed)
        ls_player_slot_send_token(room->match, client);
    if (resumed && hello->notices_from && slot->thin)
        repeat_notices(slot, hello->notices_from);
    ls_broadcast_add_client(client);
    if (room->replay)
        ls_room_replay_add_client(room->replay, client);
    ls_room_tell_host(room, client,
                      (ls_room_event){.kind = resumed ? LS_ROOM_RESUMED : LS_ROOM_JOINED,
                                      .text = slot ? slot->name : hello->name});
    return true;
}
