// Creating, advancing and destroying a room, and the operator's calls.
#include "base/text.h"
#include "base/warm.h"
#include "room/match.h"
#include "room/timeline.h"
#include "sim/warm.h"
#include "state_codec/visibility.h"

#include <zstd.h>

enum { MIN_BYTES_PER_SECOND = 2000 };
enum { WARMED_SENDERS = 32 }; // More would push each other out of the cache.

ls_room_options ls_room_defaults(void) {
    return (ls_room_options){.name = "main",
                             .players_to_start = 1,
                             .wait_timeout_ms = 1000,
                             .seat_hold_ms = 60000,
                             .empty_timeout_ms = 60000,
                             .max_spectators = 128,
                             .bytes_per_second = 2000000 / 8,
                             .orders_per_tick = 128,
                             .max_backlog_bytes = 4 << 20};
}

static bool check_options(const ls_room_options *options, const ls_schema *schema,
                          ls_error *error) {
    size_t name_size = strlen(options->name);
    if (name_size > LS_MAX_ROOM_NAME_BYTES || ls_utf8_prefix(options->name, name_size) != name_size)
        return LS_FAIL(error, LS_ERROR_INVALID, "a room's name is UTF-8 of at most %d bytes",
                       LS_MAX_ROOM_NAME_BYTES);
    if (options->tick_rate_hz > LS_MAX_TICK_RATE_HZ)
        return LS_FAIL(error, LS_ERROR_INVALID, "the tick rate must be 1 to %d, not %u",
                       LS_MAX_TICK_RATE_HZ, options->tick_rate_hz);
    if (options->players_to_start > schema->max_players)
        return LS_FAIL(error, LS_ERROR_INVALID, "a room cannot wait for %u players: %s seats %u",
                       options->players_to_start, schema->game, schema->max_players);
    if (!options->orders_per_tick || options->orders_per_tick > LS_MAX_ORDER_BUDGET)
        return LS_FAIL(error, LS_ERROR_INVALID, "the order budget must be 1 to %d a tick, not %u",
                       LS_MAX_ORDER_BUDGET, options->orders_per_tick);
    if (options->bytes_per_second < MIN_BYTES_PER_SECOND)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "the byte budget must be %d a second or more, not %u", MIN_BYTES_PER_SECOND,
                       options->bytes_per_second);
    return true;
}

static ls_room *create(ls_world *world, const ls_room_options *options, uint64_t now_ns,
                       ls_error *error) {
    const ls_schema *schema = ls_world_schema(world);
    if (!check_options(options, schema, error))
        return NULL;
    ls_room *room = LS_NEW(ls_room);
    room->options = *options;
    ls_copy_fitting(room->name, sizeof room->name, options->name);
    room->options.name = room->name;
    room->options.accounts = (ls_accounts){0};
    if (!options->tick_rate_hz)
        room->options.tick_rate_hz = schema->tick_rate_hz;
    room->period_ns = ls_ms_to_ns(1000) / room->options.tick_rate_hz;
    room->now_ns = room->occupied_ns = now_ns;
    room->schema = schema;
    room->data = ls_data_retain(ls_world_data(world));
    room->hides_state = ls_schema_hides_state(schema);
    ls_schema_encode(schema, &room->encoded_schema);
    ls_broadcast_start(&room->live, room, schema);
    ls_broadcast_moved(&room->live, world, ls_world_hash(world));
    return room;
}

ls_room *ls_room_create(const ls_game *game, const ls_world_options *world_options,
                        const ls_room_options *options, uint64_t now_ns, ls_error *error) {
    ls_world_options defaults = ls_world_defaults();
    world_options = world_options ? world_options : &defaults;
    ls_world *world = ls_world_create(game, world_options, error);
    if (!world)
        return NULL;
    ls_room *room = create(world, options, now_ns, error);
    if (!room) {
        ls_world_destroy(world);
        return NULL;
    }
    room->match = ls_match_create(room, world, &options->accounts);
    if (options->spectator_delay_ms && options->max_spectators) {
        room->delay = ls_delay_create(room, game, world_options, error);
        if (!room->delay) {
            ls_room_destroy(room);
            return NULL;
        }
    }
    if (room->live.tick && !options->inherits_seats) {
        room->live.phase = options->paused ? LS_PHASE_PAUSED : LS_PHASE_RUNNING;
        if (room->delay)
            ls_delay_push_phase(room->delay, room->live.phase);
    }
    return room;
}

ls_room *ls_room_create_replay(const ls_replay_source *replay_source,
                               const ls_room_options *options, uint64_t now_ns, ls_error *error) {
    ls_replay_move move;
    ls_world *world = ls_timeline_rewind(replay_source, &move, error);
    ls_room *room = world ? create(world, options, now_ns, error) : NULL;
    if (!room)
        return NULL;
    room->replay = ls_room_replay_create(room, replay_source, &move);
    return room;
}

void ls_room_record(ls_room *room, const ls_recording_sink *sink) {
    LS_ASSERT(room->match);
    ls_match_record(room->match, sink);
}

void ls_room_destroy(ls_room *room) {
    if (!room)
        return;
    FOR_EACH_CLIENT(room, client) {
        ls_download_cancel(client);
        client->gone = true;
    }
    ls_room_sweep(room);
    if (room->delay)
        ls_delay_destroy(room->delay);
    ls_broadcast_finish(&room->live);
    if (room->match)
        ls_match_destroy(room->match);
    ls_room_replay_destroy(room->replay);
    ls_data_release(room->data);
    ZSTD_freeCCtx(room->compressor);
    ls_buffer *buffers[] = {&room->encoded_schema, &room->result, &room->message,
                            &room->datagram,       &room->packed, &room->filtered};
    for (size_t i = 0; i < LS_COUNT_OF(buffers); i++)
        ls_buffer_free(buffers[i]);
    ls_secure_wipe(&room->options.resume_key, sizeof room->options.resume_key);
    ls_free(room);
}

void ls_room_warm(const ls_room *room) {
    if (!room->match || room->live.phase != LS_PHASE_RUNNING)
        return;
    LS_WARM(room->match, 1);
    LS_WARM(room->match->slots, room->match->slot_count);
    // The slots name most clients at once, where the list gives one after another.
    for (uint32_t i = 0; i < ls_min_u32(room->match->slot_count, WARMED_SENDERS); i++)
        LS_WARM(room->match->slots[i].client, 1);
    const ls_sender *senders[WARMED_SENDERS];
    uint32_t count = 0;
    FOR_EACH_CLIENT(room, client) {
        if (client->sender && count < WARMED_SENDERS)
            senders[count++] = client->sender;
    }
    ls_senders_warm(senders, count);
    ls_world_warm(room->match->world);
    ls_stream_warm(room->live.rounded.stream);
}

// Each connected player is the client of its own slot and follows the live world, and no slot
// points to any other client.
LS_UNUSED static bool slots_match_clients(const ls_room *room) {
    const ls_match *match = room->match;
    uint32_t players = 0, attached = 0;
    FOR_EACH_CLIENT(room, client) {
        if (client->player == LS_NO_SEAT)
            continue;
        if (!match || (uint32_t)client->player >= match->slot_count ||
            match->slots[client->player].client != client || client->group != &room->live)
            return false;
        players++;
    }
    for (uint32_t i = 0; match && i < match->slot_count; i++)
        attached += match->slots[i].client != NULL;
    return attached == players;
}

uint64_t ls_room_advance(ls_room *room, uint64_t now_ns) {
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    if (room->totals.finished)
        return UINT64_MAX;
    if (ls_room_client_present(room->clients))
        room->occupied_ns = room->now_ns;
    else if (!ls_room_is_over(room) && room->options.empty_timeout_ms &&
             room->now_ns - room->occupied_ns >= ls_ms_to_ns(room->options.empty_timeout_ms))
        ls_room_end(room, "nobody was in the room", now_ns);
    uint64_t next_ns = UINT64_MAX;
    if (room->replay)
        next_ns = ls_room_replay_advance(room->replay);
    else if (!ls_room_is_over(room))
        next_ns = ls_match_advance(room->match);
    if (room->delay)
        next_ns = ls_min_u64(next_ns, ls_delay_advance(room->delay));
    next_ns = ls_min_u64(next_ns, ls_broadcast_refresh(&room->live));
    LS_DEBUG_ASSERT(slots_match_clients(room));
    ls_room_sweep(room);
    room->totals.finished |= room->live.phase == LS_PHASE_ENDED && !room->clients &&
                             !(room->match && ls_player_slots_awaited(room->match));
    return room->totals.finished ? UINT64_MAX : next_ns;
}

static bool check_live(const ls_room *room, ls_error *error) {
    if (!room->match)
        return LS_FAIL(error, LS_ERROR_INVALID, "the room is a replay");
    return !ls_room_is_over(room) || LS_FAIL(error, LS_ERROR_INVALID, "the match has ended");
}

bool ls_room_pause(ls_room *room, bool paused, uint64_t now_ns, ls_error *error) {
    room->now_ns = ls_max_u64(room->now_ns, now_ns);
    if (!check_live(room, error))
        return false;
    if (room->live.phase == LS_PHASE_WAITING)
        return LS_FAIL(error, LS_ERROR_INVALID, "the match has not started");
    if (paused != (room->live.phase == LS_PHASE_PAUSED)) {
        const ls_recording_sink *sink = &room->match->sink;
        if (sink->paused)
            sink->paused(sink->self, paused);
        ls_match_restart_clock(room->match);
        ls_room_set_phase(room, paused ? LS_PHASE_PAUSED : LS_PHASE_RUNNING);
    }
    return true;
}

bool ls_room_kick(ls_room *room, const ls_kick *kick, ls_error *error) {
    return check_live(room, error) && ls_match_kick(room->match, kick, error);
}

bool ls_room_set(ls_room *room, const char *key, const char *text, ls_error *error) {
    return check_live(room, error) && ls_match_set(room->match, key, text, error);
}

const uint8_t *ls_room_settings(const ls_room *room) {
    return room->match ? room->match->settings : NULL;
}

ls_room_status ls_room_get_status(const ls_room *room) {
    ls_room_status status = room->totals;
    status.phase = room->live.phase;
    status.tick = room->live.tick;
    status.hash = room->live.hash;
    status.tick_rate_hz = room->options.tick_rate_hz;
    status.seats = room->match ? ls_player_slots_taken(room->match) : 0;
    status.entities = room->live.world ? ls_world_count(room->live.world, NULL) : 0;
    status.reason = room->reason;
    status.result = room->result.size ? (const char *)room->result.data : "";
    for (const ls_room_client *client = room->clients; client; client = client->next) {
        status.players += !client->gone && client->player != LS_NO_SEAT;
        status.spectators += !client->gone && client->player == LS_NO_SEAT;
        if (client->sender)
            status.view_mismatches += ls_sender_statistics(client->sender).repairs;
    }
    return status;
}

ls_world *ls_room_world(const ls_room *room) { return room->live.world; }
