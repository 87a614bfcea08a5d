// Loads a room's game, and makes the room: afresh, from a recording, or to show a replay.
#include "os/clock.h"
#include "replay/log_lines.h"
#include "replay/start_state.h"
#include "room_process/internal.h"
#include "room_process/pinned_game.h"
#include "schema/values.h"
#include <inttypes.h>

static bool find_game(ls_room_process *process, ls_error *error) {
    ls_room_launch *launch = &process->launch;
    const ls_schema *schema = process->plan->schema;
    if (launch->has_module)
        return ls_pinned_game_open(LS_PARENT_FILE, &process->found, error);
    if (launch->digest)
        return ls_find_recorded_game(&(ls_game_flags){0}, schema, &process->found, error);
    // After an upgrade --game is the new version, and the one that this room needs lies in --games.
    ls_game_flags flags = {.game = launch->config.game_name, .games = launch->config.games_folder};
    ls_error unused; // The first error says how --game differs.
    return (ls_find_recorded_game(&flags, schema, &process->found, error) ||
            (flags.game && ls_find_recorded_game(&(ls_game_flags){.games = flags.games}, schema,
                                                 &process->found, &unused))) &&
           ls_found_game_digest(&process->found, &launch->digest, error);
}

static ls_room_options room_options_of(ls_room_process *process) {
    const ls_room_plan *plan = process->plan;
    ls_room_options room = process->config->room;
    room.name = plan->name;
    room.host = ls_outbox_room_host(process);
    room.host.event = ls_events_report;
    memcpy(room.match_id, plan->id, sizeof room.match_id);
    room.tick_rate_hz = plan->tick_rate_hz;
    room.players_to_start = plan->players_to_start;
    room.last_tick = plan->last_tick;
    return room;
}

static void log_entry(void *self, const ls_log_entry *entry) {
    const ls_room_process *process = self;
    ls_buffer line = {0};
    ls_write_log_entry(&line, entry);
    ls_log(process->logger, LS_LOG_INFO, "room \"%s\": %s", process->plan->name,
           (const char *)line.data);
    ls_buffer_free(&line);
}

static bool begin_match(ls_room_process *process, ls_buffer *snapshot, ls_world_options *world,
                        ls_room_options *room, ls_error *error) {
    const ls_room_plan *plan = process->plan;
    world->data = ls_data_take(process->found.schema, LS_DATA_WHOLE, &process->data, error);
    room->inherits_seats = process->launch.start.size > 0;
    if (!world->data || (room->inherits_seats &&
                         !ls_start_state_adjust(process->found.schema, process->launch.start,
                                                plan->seed, plan->settings, snapshot, error)))
        return false;
    world->snapshot = snapshot->data;
    world->snapshot_size = snapshot->size;
    return true;
}

static bool open_match(ls_room_process *process, ls_room_options *room, ls_error *error) {
    const ls_room_plan *plan = process->plan;
    ls_executor_open(process);
    ls_world_options world = process->config->world;
    world.tuning = &process->tuning;
    world.seed = plan->seed;
    ls_value settings = ls_value_from_packed(process->found.schema->settings,
                                             plan->resume_path ? NULL : plan->settings);
    world.settings = settings;
    ls_buffer snapshot = {0};
    bool ready = plan->resume_path
                     ? ls_room_recording_reopen(process, &snapshot, &world, room, error)
                     : begin_match(process, &snapshot, &world, room, error);
    // Only from here on, since the ticks that a recovery repeats have been logged.
    process->tuning.log = log_entry;
    process->tuning.log_user = process;
    if (ready)
        process->room = ls_room_create(process->found.game, &world, room, ls_now_ns(), error);
    ls_buffer_free(&snapshot);
    ls_accounts_free(&room->accounts);
    ls_value_free(&settings);
    ls_data_release(world.data);
    return process->room;
}

static bool take_over(ls_room_process *process, ls_error *error) {
    process->had_client = true;
    return ls_room_take_over(process->room, process->launch.handover, process->unseen_notices,
                             process->unseen_count, error);
}

static void report_resumed(const ls_room_process *process) {
    const ls_room_plan *plan = process->plan;
    uint64_t tick = process->report.room.tick;
    ls_log_event(process->logger, "room_resumed",
                 ls_room_event_json(plan, json_pack("{sI so}", "tick", (json_int_t)tick,
                                                    "recording", ls_text_json(plan->resume_path))),
                 "Room \"%s\" resumed at tick %" PRIu64 " from %s", plan->name, tick,
                 plan->resume_path);
}

bool ls_room_process_open(ls_room_process *process, ls_error *error) {
    const ls_room_launch *launch = &process->launch;
    ls_room_options room = room_options_of(process);
    if (launch->config.replay_source) {
        process->room =
            ls_room_create_replay(launch->config.replay_source, &room, ls_now_ns(), error);
        return process->room;
    }
    if (launch->loaded_game)
        process->found = (ls_found_game){.game = launch->loaded_game,
                                         .schema = ls_schema_create(launch->loaded_game, error)};
    bool opened =
        (launch->loaded_game ? process->found.schema != NULL : find_game(process, error)) &&
        open_match(process, &room, error);
    if (opened)
        process->report.room = ls_room_get_status(process->room);
    if (opened && launch->plan.resume_path)
        ls_events_post_accounts(process);
    if (opened && launch->plan.resume_path && !launch->handover.size)
        report_resumed(process);
    opened = opened && (!launch->handover.size || take_over(process, error));
    ls_room_recording_free_notices(process);
    return opened;
}
