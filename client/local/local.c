// A local match's life cycle, its status, and the operator's calls.
#include "base/sized.h"
#include "local/internal.h"
#include <lockstep/random.h>

// To a room and a session, a time of zero can mean "never".
#define START_NS LS_NS_PER_S
// Bytes cost nothing here, so every update holds the whole view.
#define BYTES_PER_SECOND (UINT32_C(1) << 30)
#define MAX_BACKLOG_BYTES (UINT32_C(256) << 20)

void ls_local_read_defaults(ls_local_options *options) {
    ls_local_options ours = {.seed = ls_world_defaults().seed, .players = 1};
    ls_give_sized(options, &ours, sizeof ours);
}

static bool check_options(const ls_local_options *options, ls_error *error) {
    if (!options->game)
        return LS_FAIL(error, LS_ERROR_INVALID, "local play needs the `game`");
    if (options->replay_path && options->replay_bytes)
        return LS_FAIL(error, LS_ERROR_INVALID, "give `replay_path` or `replay_bytes`, not both");
    if (options->replay_size && !options->replay_bytes)
        return LS_FAIL(error, LS_ERROR_INVALID, "`replay_size` needs the `replay_bytes`");
    if (options->record_path && options->record_in_memory)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "give `record_path` or `record_in_memory`, not both");
    if (options->data_file_count && !options->data_files)
        return LS_FAIL(error, LS_ERROR_INVALID, "`data_file_count` needs the `data_files`");
    return true;
}

static ls_room_options room_options_of(ls_local *local) {
    ls_room_options room = ls_room_defaults();
    room.host = ls_local_room_host(local);
    room.empty_timeout_ms = 0;
    room.allow_simulating = true; // The program has the whole world anyway.
    room.bytes_per_second = BYTES_PER_SECOND;
    room.max_backlog_bytes = MAX_BACKLOG_BYTES;
    // It only keeps apart the resume tokens of matches that run side by side.
    ls_store_le(room.match_id, (uintptr_t)local, 8);
    return room;
}

static bool make_room(ls_local *local, const ls_local_options *options, const ls_tuning *tuning,
                      ls_error *error) {
    ls_room_options room = room_options_of(local);
    room.tick_rate_hz = options->tick_rate_hz;
    room.players_to_start =
        (uint32_t)ls_min_u64((uint64_t)options->players + options->bots, UINT32_MAX);
    room.last_tick = local->last_tick = options->last_tick;
    ls_world_options world = ls_world_defaults();
    world.seed = options->seed;
    world.settings_json = options->settings_json;
    world.tuning = tuning;
    if (options->data_file_count) {
        world.data =
            ls_data_load(options->game, options->data_files, options->data_file_count, NULL, error);
        if (!world.data)
            return false;
    }
    local->room = ls_room_create(options->game, &world, &room, local->now_ns, error);
    ls_data_release(world.data);
    return local->room != NULL;
}

// They join at once, so that no other player can take their seats.
static bool seat_bots(ls_local *local, const ls_local_options *options, ls_error *error) {
    local->bots = ls_allocate(options->bots, sizeof *local->bots);
    for (uint32_t i = 0; i < options->bots; i++) {
        local->bots[i].random = ls_mix_in(options->seed, i);
        ls_client *bot = ls_local_connect_bot(local, &local->bots[i], options->players + i, error);
        if (!bot || !ls_client_poll(bot, error))
            return LS_FAIL_WITHIN(error, "a bot");
    }
    return true;
}

static bool open_room(ls_local *local, const ls_local_options *options, ls_error *error) {
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = options->executor;
    if (options->replay_path || options->replay_bytes)
        return ls_local_replay_open(local, options, &tuning, room_options_of(local), error);
    return make_room(local, options, &tuning, error) && seat_bots(local, options, error) &&
           ls_local_recording_begin(local, options, error);
}

ls_local *ls_local_create(const ls_local_options *given, ls_error *error) {
    ls_local_options options = ls_local_defaults();
    if (!ls_take_sized(&options, sizeof options, given, "ls_local_options", error) ||
        !check_options(&options, error))
        return NULL;
    ls_local *local = LS_NEW(ls_local);
    local->stepped = options.stepped;
    local->now_ns = START_NS;
    local->real_ns = options.stepped ? 0 : ls_now_ns();
    if (open_room(local, &options, error))
        return local;
    ls_local_destroy(local);
    return NULL;
}

// A client keeps its queue, which now ends in the result and a bye.
static void release_clients(ls_local *local) {
    uint64_t now_ns = ls_local_now(local);
    for (ls_local_link *link = local->links, *next; link; link = next) {
        next = link->next;
        link->local = NULL;
        link->final_ns = now_ns;
        if (link->is_bot)
            ls_client_destroy(link->client);
    }
}

void ls_local_destroy(ls_local *local) {
    if (!local)
        return;
    if (local->room) {
        ls_local_end(local, NULL);
        ls_room_suspend(local->room, NULL);
    }
    release_clients(local);
    ls_memory_recording_destroy(local->recording.memory);
    ls_room_destroy(local->room);
    ls_local_replay_close(&local->replay);
    ls_free(local->bots);
    ls_free(local);
}

bool ls_local_pause(ls_local *local, bool paused, ls_error *error) {
    if (!LS_GIVEN(local, error))
        return false;
    bool done = ls_room_pause(local->room, paused, local->now_ns, error);
    ls_local_room_changed(local);
    return done;
}

bool ls_local_set(ls_local *local, const char *key, const char *text, ls_error *error) {
    if (!LS_GIVEN(local, error))
        return false;
    return key && text ? ls_room_set(local->room, key, text, error)
                       : LS_FAIL(error, LS_ERROR_INVALID, "a setting needs its key and its value");
}

bool ls_local_end(ls_local *local, ls_error *error) {
    if (!LS_GIVEN(local, error))
        return false;
    ls_room_end(local->room, "the program ended the match", local->now_ns);
    ls_local_room_changed(local);
    if (local->recording.error.status != LS_OK && error)
        *error = local->recording.error;
    return local->recording.error.status == LS_OK;
}

void ls_local_read_status(const ls_local *local, ls_local_status *out) {
    if (!local) {
        ls_give_sized(out, &(ls_local_status){.state = LS_CLIENT_ENDED, .fault = ""}, sizeof *out);
        return;
    }
    ls_room_status room = ls_room_get_status(local->room);
    ls_local_status ours = {.state = ls_client_state_in(room.phase),
                            .tick = room.tick,
                            .hash = room.hash,
                            .last_tick = local->last_tick,
                            .diverged = local->replay.diverged,
                            .fault = local->fault.message};
    ls_give_sized(out, &ours, sizeof ours);
}

ls_world *ls_local_world(ls_local *local) {
    return local ? ls_share_world(&local->engine_check, ls_room_world(local->room)) : NULL;
}
