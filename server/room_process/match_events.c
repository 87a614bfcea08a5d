#include "room_process/match_events.h"

#include "os/folder.h"
#include "replay/recording_file.h"
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

// The digits are in the order that makes the first 12 those in the name of the match's recording.
ls_match_id ls_match_id_of(const ls_room_plan *plan) {
    ls_match_id id;
    snprintf(id.text, sizeof id.text, "%012" PRIx64 "%010" PRIx64 "%010" PRIx64,
             ls_load_le(plan->id, 6), ls_load_le(plan->id + 6, 5), ls_load_le(plan->id + 11, 5));
    return id;
}

char *ls_match_recording_path(const ls_room_plan *plan, const char *folder, uint64_t unix_s) {
    char stamp[32], name[64];
    struct tm utc;
    time_t began = (time_t)(uint32_t)unix_s; // gmtime_r fails for a year that an int cannot hold.
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&began, &utc));
    ls_match_id match = ls_match_id_of(plan);
    snprintf(name, sizeof name, "%s-%.12s" LS_RECORDING_SUFFIX, stamp, match.text);
    return ls_path_join(folder, name);
}

json_t *ls_room_event_json(const ls_room_plan *plan, json_t *members) {
    ls_match_id id = ls_match_id_of(plan);
    json_t *all = json_pack("{ss ss}", "room", plan->name, "match", id.text);
    json_object_update_new(all, members);
    return all;
}

json_t *ls_player_json(int32_t player) {
    return player == LS_NO_SEAT ? json_null() : json_integer(player);
}

json_t *ls_room_ended_json(const ls_room_plan *plan, const ls_room_status *status,
                           const char *recording, json_t *accounts, uint64_t entities_mean,
                           const ls_world_stats *stats) {
    json_t *members = json_pack(
        "{sI so so so sb so? so sI sI si sI sI}", "ticks", (json_int_t)status->tick, "hash",
        ls_hash_json(status->hash), "recording", ls_text_json(recording), "reason",
        ls_text_json(status->reason), "failed", status->failed, "result",
        json_loads(status->result, JSON_DECODE_ANY, NULL), "accounts", accounts, "entities_mean",
        (json_int_t)entities_mean, "late_ticks", (json_int_t)status->late_ticks, "workers_used",
        (int)stats->workers_used, "job_merges", (json_int_t)stats->job_merges, "job_drops",
        (json_int_t)stats->job_drops);
    return ls_room_event_json(plan, members);
}

void ls_log_ended(ls_logger *logger, const ls_room_plan *plan, const ls_room_status *status,
                  const char *recording, json_t *members) {
    ls_log_event(logger, "room_ended", members,
                 "Room \"%s\" ended at tick %" PRIu64 " with hash %016" PRIx64 " (%s)%s%s",
                 plan->name, status->tick, status->hash, status->reason,
                 recording ? "; recorded in " : "", recording ? recording : "");
}

void ls_log_suspended(ls_logger *logger, const ls_room_plan *plan, uint64_t tick, uint64_t hash,
                      const char *recording) {
    json_t *members = json_pack("{sI so so}", "ticks", (json_int_t)tick, "hash", ls_hash_json(hash),
                                "recording", ls_text_json(recording));
    ls_log_event(logger, "room_suspended", ls_room_event_json(plan, members),
                 "Room \"%s\" was suspended at tick %" PRIu64 "%s", plan->name, tick,
                 recording ? "; --resume continues it" : "");
}
