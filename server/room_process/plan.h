// What the front process tells a room process when it starts one.
#ifndef LS_ROOM_PROCESS_PLAN_H
#define LS_ROOM_PROCESS_PLAN_H

#include "recording/format.h"
#include "room/room.h"
#include "schema/data.h"

// The structs below are sent as their bytes, since both ends are one program. What a pointer in
// them points at must be added to ls_room_launch_write and ls_room_launch_read.

// What makes one room differ from the next.
typedef struct ls_room_plan {
    char name[sizeof((ls_hello *)0)->room];
    uint8_t id[LS_ROOM_ID_BYTES];
    struct ls_served_game *game; // Only the front process reads it.
    const ls_schema *schema;
    uint64_t seed, last_tick;
    uint32_t players_to_start, tick_rate_hz;
    uint8_t *settings; // Packed, or NULL. The task frees it.
    char *resume_path; // The recording to resume, or NULL. Likewise.
    // Of schema/data.h. It is sent as LS_ROOM_MESSAGE_DATA. A resumed room has its recording's.
    ls_bytes data;
    const ls_data *data_holder; // Keeps those bytes in the front process. The task releases it.
    bool keep_open;             // It stays open even if its first client is refused.
    uint8_t opener[16]; // The address whose join opened it, or zeros. Only the host reads it.
} ls_room_plan;

static inline void ls_room_plan_set_data(ls_room_plan *plan, const ls_data *data) {
    ls_data_release(plan->data_holder);
    plan->data_holder = ls_data_retain(data);
    plan->data = ls_data_bytes(data, LS_DATA_WHOLE);
}

// What every room of a server is configured with.
typedef struct ls_room_config {
    ls_room_options room;   // The room process fills in the callbacks and all that the plan gives.
    ls_world_options world; // And here the tuning, the seed and the settings.
    // If set, the room shows this in place of a match, and must run in the front process.
    const ls_replay_source *replay_source;
    const char *record_folder; // NULL records nothing.
    uint32_t keyframe_ticks;
    const char *results_folder; // Or NULL.
    bool has_webhook;           // Its result is then filed as unsent.
    uint32_t workers;           // At least 1.
    // --game and --games, or NULL. A room whose game has no digest looks for it by them.
    const char *game_name, *games_folder;
} ls_room_config;

typedef struct ls_room_launch {
    ls_room_plan plan;
    ls_room_config config;
    const ls_game *loaded_game; // Or NULL. Only for a room that runs in the front process.
    uint64_t digest;            // Of the game's binary, or 0 if the room must find the game.
    bool has_module;            // LS_PARENT_FILE is the module. Otherwise the game is bundled.
    ls_bytes start; // The snapshot that a new match starts from, or empty for the start hook.
    uint32_t room_count;
    // For a restart.
    uint64_t seen_tick; // The last that any client may have seen.
    ls_bytes handover;
} ls_room_launch;

void ls_room_launch_write(const ls_room_launch *launch, ls_buffer *out);
// Its pointers are into `bytes`. Returns the plan's schema for the caller to destroy, or NULL.
ls_schema *ls_room_launch_read(ls_bytes bytes, ls_room_launch *launch, ls_error *error);

// What a recording's header keeps of a plan, with the digest of the game's binary.
void ls_room_plan_write_notes(const ls_room_plan *plan, uint64_t digest, ls_buffer *notes);
// False if no server made the recording. `digest` is 0 where none was noted, and may be NULL.
bool ls_room_plan_read(const ls_recording_header *header, ls_room_plan *plan, uint64_t *digest);

#endif
