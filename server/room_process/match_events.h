// A match's names, and the parts of its events, that both the front process and a room write.
#ifndef LS_ROOM_PROCESS_MATCH_EVENTS_H
#define LS_ROOM_PROCESS_MATCH_EVENTS_H

#include "log/log.h"
#include "room_process/plan.h"

// A match's id as events and routes give it: 32 hexadecimal digits.
typedef struct ls_match_id {
    char text[2 * LS_ROOM_ID_BYTES + 1];
} ls_match_id;

ls_match_id ls_match_id_of(const ls_room_plan *plan);
// For free(). It holds the time and the match's id, and not the room's name, which a client chose.
char *ls_match_recording_path(const ls_room_plan *plan, const char *folder, uint64_t unix_s);
// Adds `room` and `match` in front of an event's members, which it releases.
json_t *ls_room_event_json(const ls_room_plan *plan, json_t *members);
// An event's `player`, for json_pack's "o": null for a spectator.
json_t *ls_player_json(int32_t player);
// The members of `room_ended`. It releases `accounts`. Here and below, `recording` may be NULL.
json_t *ls_room_ended_json(const ls_room_plan *plan, const ls_room_status *status,
                           const char *recording, json_t *accounts, uint64_t entities_mean,
                           const ls_world_stats *stats);
// Reports `room_ended` with those members, which it releases.
void ls_log_ended(ls_logger *logger, const ls_room_plan *plan, const ls_room_status *status,
                  const char *recording, json_t *members);
void ls_log_suspended(ls_logger *logger, const ls_room_plan *plan, uint64_t tick, uint64_t hash,
                      const char *recording);

#endif
