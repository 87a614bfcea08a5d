// Runs a live match. Tick n is due n periods after the clock's origin. When it is due, the match
// seals it: it moves each player's due joins, held input, orders and leaves into one input list,
// which never changes afterwards. That list goes to the recording first, and then the world steps.
// Only after that do clients get acknowledgements, notices and updates, so a crash loses nothing
// that a client saw.
//
// A room that waits for inputs holds a due tick until each connected player's input is complete, or
// until a timeout. The origin moves to the present after such a wait, after a pause, and when the
// room is over a second late, so that lost time is not made up in a burst of ticks.
#include "room/match.h"

#include "schema/json.h"
#include "sim/inspect.h"

enum {
    MAX_LEAD_SECONDS = 2,
    MAX_CATCH_UP_MS = 1000,
    BEHIND_FROM_MS = 30,
    FAR_BEHIND_FROM_MS = 250,
    OVERLOADED_AFTER_MS = 10000, // A few times the spacing of a large world's keyframes.
    SILENCE_MS = 2000            // A client reports at least four times a second.
};

ls_match *ls_match_create(ls_room *room, ls_world *world, const ls_accounts *accounts) {
    ls_match *match = LS_NEW(ls_match);
    match->room = room;
    match->world = world;
    match->inputs = ls_inputs_create(room->schema);
    const ls_layout *settings = room->schema->settings;
    if (settings) {
        match->settings = ls_allocate(1, settings->size);
        ls_frame_read_singleton(ls_world_frame(world), settings, match->settings);
    }
    for (uint32_t i = 0; i < accounts->count; i++)
        ls_accounts_put(&match->accounts, &accounts->entries[i]);
    ls_player_slots_restore(match);
    ls_match_restart_clock(match);
    return match;
}

void ls_match_destroy(ls_match *match) {
    for (uint32_t i = 0; i < match->slot_count; i++) {
        ls_player_inputs_release(&match->slots[i].inputs, false);
        ls_fifo_clear(&match->slots[i].notices);
        ls_free(match->slots[i].join_value);
    }
    ls_accounts_free(&match->accounts);
    ls_inputs_destroy(match->inputs);
    ls_world_destroy(match->world);
    ls_free(match->slots);
    ls_free(match->settings);
    ls_free(match);
}

// Returns whether it wrote a keyframe.
static bool record_state(ls_match *match, uint64_t hash) {
    uint64_t tick = ls_world_tick(match->world);
    if (!match->sink.reached || !match->sink.reached(match->sink.self, tick, hash))
        return false;
    ls_buffer snapshot =
        match->sink.spare_buffer ? match->sink.spare_buffer(match->sink.self) : (ls_buffer){0};
    ls_world_save_unchecked(match->world, &snapshot);
    // Before the sink starts to compress, which would take a core from this.
    bool undeclared = ls_world_hash_from_scratch(match->world) != hash;
    match->sink.keyframe(match->sink.self, &snapshot);
    if (undeclared)
        ls_room_tell_host(
            match->room, NULL,
            (ls_room_event){.kind = LS_ROOM_FAULT,
                            .player = LS_NO_SEAT,
                            .tick = tick,
                            .text = "the game has written to state that it did not declare; "
                                    "`lockstep check` finds the system"});
    return true;
}

void ls_match_record(ls_match *match, const ls_recording_sink *sink) {
    match->sink = *sink;
    record_state(match, match->room->live.hash);
    ls_match_record_accounts(match);
    if (!match->room->live.tick && match->room->live.phase == LS_PHASE_PAUSED && sink->paused)
        sink->paused(sink->self, true); // It was handed over so.
}

void ls_match_restart_clock(ls_match *match) {
    match->origin_ns = match->room->now_ns;
    match->ticks_since_origin = 0;
    match->waited = false;
}

static uint64_t next_due_ns(const ls_match *match) {
    uint64_t ticks = match->ticks_since_origin + 1, rate = match->room->options.tick_rate_hz;
    return match->origin_ns + ls_ms_to_ns(1000) * (ticks / rate) +
           ls_ms_to_ns(1000) * (ticks % rate) / rate;
}

ls_tick_window ls_match_window(const ls_match *match) {
    uint64_t next = match->room->live.tick + 1;
    return (ls_tick_window){next,
                            next + (uint64_t)MAX_LEAD_SECONDS * match->room->options.tick_rate_hz,
                            match->room->live.phase == LS_PHASE_RUNNING};
}

bool ls_match_set(ls_match *match, const char *key, const char *text, ls_error *error) {
    const ls_schema *schema = match->room->schema;
    if (!schema->settings)
        return LS_FAIL(error, LS_ERROR_INVALID, "the game %s has no settings", schema->game);
    if (!ls_value_assign(schema->settings, key, text, match->settings, error))
        return false;
    match->settings_changed = true;
    return true;
}

// A link counts as lost from the silence that also rests the held input, which is long before the
// transport gives up.
static void seal_link(ls_match *match, ls_player player) {
    const ls_room_client *client = match->slots[player].client;
    bool lost = !client || ls_ns_since(ls_max_u64(client->joined_ns, client->stamp_arrival_ns),
                                       match->room->now_ns) >= ls_ms_to_ns(SILENCE_MS);
    if (lost != ls_world_link_lost(match->world, player))
        LS_ASSERT(ls_inputs_link(match->inputs, player, !lost, NULL));
}

static void seal_slot(ls_match *match, ls_player player, uint64_t tick) {
    ls_room *room = match->room;
    ls_player_slot *slot = &match->slots[player];
    // A joining slot always has a client, a seated one may have, and the others never do.
    if (slot->client)
        LS_ASSERT(slot->state == LS_PLAYER_SLOT_JOINING || slot->state == LS_PLAYER_SLOT_SEATED);
    else
        LS_ASSERT(slot->state != LS_PLAYER_SLOT_JOINING);
    if (slot->state == LS_PLAYER_SLOT_LEAVING && !slot->inputs.orders.count) {
        LS_ASSERT(ls_inputs_leave(match->inputs, player, NULL));
        ls_player_inputs_release(&slot->inputs, false);
        slot->state = LS_PLAYER_SLOT_FREE;
    }
    if (slot->state == LS_PLAYER_SLOT_FREE)
        return;
    if (slot->state == LS_PLAYER_SLOT_JOINING)
        ls_player_slot_seal_join(match, player);
    else if (slot->state == LS_PLAYER_SLOT_SEATED && room->schema->tracks_links)
        seal_link(match, player);
    uint32_t before = slot->inputs.orders.count;
    slot->inputs.silent = slot->client && ls_ns_since(slot->client->stamp_arrival_ns,
                                                      room->now_ns) >= ls_ms_to_ns(SILENCE_MS);
    slot->lagging = !ls_player_inputs_complete(&slot->inputs, tick);
    slot->throttled = !ls_player_inputs_seal(&slot->inputs, player, tick,
                                             room->options.orders_per_tick, match->inputs);
    room->totals.orders += before - slot->inputs.orders.count;
}

static bool seal(ls_match *match, uint64_t tick, ls_error *error) {
    // Ticks are sealed once each, in order, and only while the match runs.
    LS_ASSERT(match->room->live.phase == LS_PHASE_RUNNING);
    LS_ASSERT(tick == ls_world_tick(match->world) + 1);
    ls_inputs_clear(match->inputs);
    if (match->settings_changed) {
        ls_input input = {.kind = LS_INPUT_SETTINGS,
                          .value = {match->settings, match->room->schema->settings->size}};
        if (!ls_inputs_add(match->inputs, &input, error))
            return false;
        match->settings_changed = false;
    }
    for (uint32_t player = 0; player < match->slot_count; player++)
        seal_slot(match, (ls_player)player, tick);
    const ls_room_host *host = &match->room->options.host;
    if (host->replace_inputs)
        host->replace_inputs(host->self, match->inputs);
    else if (ls_world_policy(match->world) == LS_POLICY_BEST_EFFORT &&
             !ls_world_decide_jobs(match->world, match->inputs, error))
        return false;
    return ls_world_check_inputs(match->world, match->inputs, error);
}

// Tells a player which of their inputs the tick includes. The tick must be recorded by now.
static void acknowledge(ls_match *match, ls_player_slot *slot) {
    ls_room *room = match->room;
    ls_room_client *client = slot->client;
    LS_ASSERT(!client->gone && slot == &match->slots[client->player]);
    if (slot->state == LS_PLAYER_SLOT_JOINING) {
        slot->state = LS_PLAYER_SLOT_SEATED;
        client->viewpoint = client->player;
        ls_player_slot_send_token(match, client);
    }
    client->header.held = slot->inputs.sealed_change;
    client->header.last_order = slot->inputs.sealed_order;
    if (slot->throttled &&
        ls_room_client_warn(
            client, "throttled",
            "%u orders are waiting: a tick takes %u from a player, or 64 KiB of them",
            slot->inputs.orders.count, room->options.orders_per_tick))
        ls_room_tell_host(room, client, (ls_room_event){.kind = LS_ROOM_THROTTLED});
}

static bool seal_and_step(ls_match *match, uint64_t tick, ls_error *error) {
    if (!seal(match, tick, error))
        return false;
    if (match->sink.inputs)
        match->sink.inputs(match->sink.self, match->inputs);
    return ls_world_step(match->world, match->inputs, error);
}

static void end_if_over(ls_match *match) {
    ls_room *room = match->room;
    if (ls_world_ended(match->world))
        ls_room_end(room, "the game ended the match", room->now_ns);
    else if (room->options.last_tick && room->live.tick >= room->options.last_tick)
        ls_room_end(room, "the match reached its last tick", room->now_ns);
    else
        return;
    match->awaits_absent_until_ns = room->now_ns + ls_ms_to_ns(LS_LINGER_MS);
}

// Updates can cost more than a small game's step, so an overloaded room sends fewer and keeps its
// tick rate. One that is late for a while, as after a keyframe, catches up without that, unless it
// is so far behind that its updates would come in a long burst.
static bool skips_update(ls_match *match) {
    const ls_room *room = match->room;
    uint64_t lateness_ns = room->totals.lateness_ns;
    if (lateness_ns <= ls_max_u64(room->period_ns, ls_ms_to_ns(BEHIND_FROM_MS))) {
        match->behind_since_ns = 0;
        return false;
    }
    if (!match->behind_since_ns)
        match->behind_since_ns = room->now_ns;
    return lateness_ns > ls_ms_to_ns(FAR_BEHIND_FROM_MS) ||
           room->now_ns - match->behind_since_ns > ls_ms_to_ns(OVERLOADED_AFTER_MS);
}

static void play_tick(ls_match *match) {
    ls_room *room = match->room;
    ls_error error;
    if (!seal_and_step(match, room->live.tick + 1, &error)) {
        ls_room_fail(room, &error);
        return;
    }
    uint64_t hash = ls_world_hash(match->world);
    // A keyframe may follow a gap, in which changes of accounts were lost too.
    if (record_state(match, hash))
        ls_match_record_accounts(match);
    for (uint32_t i = 0; i < match->slot_count; i++)
        if (match->slots[i].client)
            acknowledge(match, &match->slots[i]);
    if (room->delay)
        ls_delay_push_tick(room->delay, match->inputs, hash);
    ls_broadcast_stepped(&room->live, match->world, hash, match->inputs);
    // A skipped update is left to the periodic refresh.
    if (!skips_update(match))
        ls_broadcast_send_updates(&room->live);
    end_if_over(match);
    // After the tick's notices, which may say why. At the end, everyone stays for the result.
    if (!ls_room_is_over(room))
        ls_match_obey_removals(match);
}

static bool awaits_input(const ls_match *match) {
    for (uint32_t i = 0; i < match->slot_count; i++) {
        const ls_player_slot *slot = &match->slots[i];
        if (slot->client && !slot->lagging &&
            !ls_player_inputs_complete(&slot->inputs, match->room->live.tick + 1))
            return true;
    }
    return false;
}

// Notes how late the tick that begins now is, and schedules the next one.
static void keep_time(ls_match *match, uint64_t due_ns) {
    ls_room *room = match->room;
    // Time spent waiting for a player's input does not count as lateness, and is not made up.
    uint64_t lateness_ns = match->waited ? 0 : room->now_ns - due_ns;
    room->totals.lateness_ns = lateness_ns;
    room->totals.late_ticks += lateness_ns > room->period_ns;
    if (match->waited || lateness_ns > ls_ms_to_ns(MAX_CATCH_UP_MS))
        ls_match_restart_clock(match);
    else
        match->ticks_since_origin++;
}

uint64_t ls_match_advance(ls_match *match) {
    ls_room *room = match->room;
    ls_player_slots_expire(match);
    if (room->live.phase == LS_PHASE_WAITING &&
        ls_player_slots_taken(match) >= room->options.players_to_start) {
        ls_match_restart_clock(match);
        ls_room_set_phase(room, LS_PHASE_RUNNING);
    }
    if (room->live.phase == LS_PHASE_WAITING)
        ls_broadcast_count_waiting(&room->live, ls_player_slots_taken(match));
    if (room->live.phase == LS_PHASE_RUNNING)
        end_if_over(match); // A resumed match may have been over already.
    if (room->live.phase != LS_PHASE_RUNNING)
        return UINT64_MAX;
    uint64_t due_ns = next_due_ns(match);
    if (room->now_ns < due_ns)
        return due_ns;
    if (room->options.wait_for_inputs && awaits_input(match)) {
        uint64_t timeout_ns = due_ns + ls_ms_to_ns(room->options.wait_timeout_ms);
        match->waited = true;
        if (room->now_ns < timeout_ns)
            return timeout_ns;
        room->totals.wait_timeouts++;
    }
    keep_time(match, due_ns);
    play_tick(match);
    return next_due_ns(match);
}
