// Deciding on a hello.
#include "room/match.h"

#include <inttypes.h>

typedef struct refusal {
    ls_bye_code code;
    ls_error error;
} refusal;

#define REFUSE(why, with, ...)                                                                     \
    ((why)->code = (with), LS_FAIL(&(why)->error, LS_ERROR_REFUSED, __VA_ARGS__))

bool ls_room_reveals(const ls_room *room) {
    return !room->hides_state || room->options.allow_all_seeing || room->replay;
}

static bool check_game(const ls_room *room, const ls_hello *hello, refusal *why) {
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

static bool find_place(ls_room *room, const ls_hello *hello, int32_t *player, refusal *why) {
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
        *player = ls_occupant_claim(room->match, hello->resume);
        return *player != LS_NO_SEAT ||
               REFUSE(why, LS_BYE_SEAT_GONE,
                      "the seat has been given up, or the resume token is of another match");
    }
    *player = ls_occupant_take(room->match, hello->name);
    return *player != LS_NO_SEAT ||
           REFUSE(why, LS_BYE_FULL, "the room is full: it seats %u players",
                  room->schema->max_players);
}

static ls_guest *add_guest(ls_room *room, uint64_t peer, const ls_hello *hello, int32_t player) {
    ls_guest *guest = LS_NEW(ls_guest);
    guest->peer = peer;
    guest->player = player;
    guest->sight = ls_room_reveals(room) ? LS_SIGHT_ALL : LS_SIGHT_PUBLIC;
    guest->audience =
        player == LS_NO_SEAT && room->delay ? ls_delay_audience(room->delay) : &room->live;
    guest->sender = hello->simulate ? NULL : ls_sender_create(guest->audience->stream);
    guest->next = room->guests;
    room->guests = guest;
    return guest;
}

static void welcome(ls_room *room, ls_guest *guest) {
    ls_message message = {.kind = LS_MESSAGE_WELCOME,
                          .welcome = {.protocol = LS_PROTOCOL_VERSION,
                                      .schema = ls_buffer_bytes(&room->encoded_schema),
                                      .player = guest->player,
                                      .epoch = room->options.epoch,
                                      .tick_rate_hz = room->options.tick_rate_hz,
                                      .orders_per_tick = room->options.orders_per_tick,
                                      .delay_ms = guest->audience == &room->live
                                                      ? 0
                                                      : room->options.spectator_delay_ms,
                                      .last_order = guest->header.last_order,
                                      .waits = room->options.wait_for_inputs,
                                      .reveals = ls_room_reveals(room),
                                      .replay = room->replay != NULL}};
    memcpy(message.welcome.room, room->name, sizeof room->name);
    ls_guest_send(guest, &message);
}

static void repeat_notices(const ls_occupant *seat, uint64_t from_tick) {
    for (const ls_queued *sent = ls_fifo_first(&seat->notices); sent;
         sent = ls_fifo_next(&seat->notices, sent))
        if (sent->when >= from_tick)
            ls_guest_send_bytes(seat->guest, ls_queued_bytes(sent));
}

bool ls_room_connect(ls_room *room, uint64_t peer, const ls_hello *hello, uint32_t max_datagram,
                     uint64_t now_ns) {
    LS_ASSERT(!ls_guest_find(room, peer));
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    ls_room_sweep(room);
    refusal why;
    int32_t player = LS_NO_SEAT;
    bool fits =
        max_datagram >= LS_MIN_DATAGRAM_BYTES ||
        REFUSE(&why, LS_BYE_LIMIT, "the link carries datagrams of %u bytes, and %d are needed",
               max_datagram, LS_MIN_DATAGRAM_BYTES);
    if (!fits || !check_game(room, hello, &why) || !find_place(room, hello, &player, &why)) {
        ls_room_event event = {LS_ROOM_REFUSED, peer, LS_NO_SEAT, why.code,
                               .text = why.error.message};
        ls_room_tell_host(room, NULL, event);
        ls_room_say_bye(room, peer, why.code, why.error.message);
        return false;
    }
    ls_guest *guest = add_guest(room, peer, hello, player);
    guest->max_datagram = max_datagram;
    const ls_occupant *seat = player == LS_NO_SEAT ? NULL : &room->match->seats[player];
    bool resumed = seat && seat->tenure == LS_TENURE_SEATED;
    if (seat)
        ls_occupant_attach(room->match, guest);
    welcome(room, guest);
    if (resumed)
        ls_occupant_send_token(room->match, guest);
    if (resumed && hello->notices_from && seat->thin)
        repeat_notices(seat, hello->notices_from);
    ls_audience_greet(guest);
    if (room->replay)
        ls_room_replay_greet(room->replay, guest);
    ls_room_tell_host(room, guest,
                      (ls_room_event){.kind = resumed ? LS_ROOM_RESUMED : LS_ROOM_JOINED,
                                      .text = seat ? seat->name : hello->name});
    return true;
}
