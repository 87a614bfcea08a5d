#include "host/room_registry.h"

#include "base/memory.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/socket.h"
#include "recorder/resume.h"
#include "replay/replayer.h"
#include "secure/join_token.h"
#include <stdio.h>

// How long --resume waits, in all, for recordings that another process holds.
#define LOCK_WAIT_NS (500 * LS_NS_PER_MS)

ls_room_task *ls_room_registry_find(const ls_room_registry *registry, const char *name) {
    for (uint32_t i = registry->count; i--;)
        if (registry->options->replay_source ||
            strcmp(ls_room_task_get_plan(registry->tasks[i])->name, name) == 0)
            return registry->tasks[i];
    return NULL;
}

ls_room_task *ls_room_registry_find_match(const ls_room_registry *registry, const char *match) {
    for (uint32_t i = registry->count; i--;) {
        ls_match_id id = ls_match_id_of(ls_room_task_get_plan(registry->tasks[i]));
        if (strcmp(id.text, match) == 0)
            return registry->tasks[i];
    }
    return NULL;
}

ls_room_plan ls_room_registry_plan(const ls_room_registry *registry, const char *name) {
    const ls_host_options *options = registry->options;
    ls_room_plan plan = {.game = registry->game,
                         .schema = registry->game->schema,
                         .seed = options->world.seed,
                         .last_tick = options->room.last_tick,
                         .players_to_start = options->room.players_to_start,
                         .tick_rate_hz = options->room.tick_rate_hz};
    snprintf(plan.name, sizeof plan.name, "%s", name);
    ls_secure_random(plan.id, sizeof plan.id);
    if (!options->fixed_seed && plan.game->start.size)
        plan.seed = plan.game->start_seed;
    else if (!options->fixed_seed)
        ls_secure_random(&plan.seed, sizeof plan.seed);
    ls_room_plan_set_data(&plan, plan.game->data);
    const ls_layout *settings = plan.schema->settings;
    if (settings)
        plan.settings = memcpy(ls_allocate(1, settings->size), plan.game->settings, settings->size);
    return plan;
}

ls_room_task *ls_room_registry_open(ls_room_registry *registry, ls_room_plan *plan,
                                    ls_error *error) {
    if (registry->count >= registry->options->limits.rooms) {
        free(plan->settings);
        ls_data_release(plan->data_holder);
        free(plan->resume_path);
        ls_error_set(error, LS_ERROR_LIMIT, "the server has reached its limit of %u rooms",
                     registry->options->limits.rooms);
        return NULL;
    }
    ls_room_task *task = ls_room_task_create(registry->supervisor, ++registry->next_serial, plan);
    LS_RESERVE(registry->tasks, registry->capacity, registry->count + 1);
    registry->tasks[registry->count++] = task;
    registry->totals->rooms_opened++;
    return task;
}

// A server that died between filing a result and completing the recording has left a match that
// must not go on, since its result may have been read.
static void end_if_filed(const ls_room_registry *registry, ls_room_task *task) {
    ls_match_id match = ls_match_id_of(ls_room_task_get_plan(task));
    ls_buffer json = {0};
    json_t *result = ls_results_find_match(registry->results, match.text, &json)
                         ? json_loadb((const char *)json.data, json.size, 0, NULL)
                         : NULL;
    const char *reason = json_string_value(json_object_get(result, "reason"));
    if (reason && json_is_false(json_object_get(result, "failed")))
        ls_room_task_post(task,
                          &(ls_room_message){LS_ROOM_MESSAGE_END, .body = ls_terminated(reason)});
    json_decref(result);
    ls_buffer_free(&json);
}

static bool resume_room(ls_room_registry *registry, const char *path,
                        const ls_recording_header *header, ls_error *error) {
    ls_room_plan plan = {.keep_open = true};
    if (!ls_room_plan_read(header, &plan, NULL))
        return LS_FAIL(error, LS_ERROR_INVALID, "it was not recorded by a server");
    if (ls_room_registry_find(registry, plan.name))
        return LS_FAIL(error, LS_ERROR_INVALID, "a newer room is named \"%s\" too", plan.name);
    if (registry->options->room.last_tick)
        plan.last_tick = registry->options->room.last_tick;
    plan.resume_path = ls_copy_text(path);
    // A room of another version has only the recording's schema, and finds its game by that.
    plan.game = ls_replayer_accepts(header->schema, registry->game->schema, NULL)
                    ? ls_served_game_retain(registry->game)
                    : ls_served_game_create(header->schema, NULL);
    plan.schema = plan.game->schema;
    ls_room_task *task = ls_room_registry_open(registry, &plan, error);
    ls_served_game_release(plan.game);
    if (task)
        end_if_filed(registry, task);
    return task;
}

bool ls_room_registry_resume(ls_room_registry *registry, ls_error *error) {
    const ls_host_options *options = registry->options;
    ls_paths paths = {0};
    bool listed = ls_list_files(options->record_folder, LS_RECORDING_SUFFIX, false, &paths, error);
    uint64_t deadline_ns = ls_now_ns() + LOCK_WAIT_NS;
    // Newest first, since the newest wins where two rooms have one name.
    for (uint32_t i = listed ? paths.count : 0; i--;) {
        const char *path = paths.items[i];
        if (!ls_resume_wanted(path, deadline_ns))
            continue;
        ls_error why;
        ls_recording_file *file = ls_recording_file_open(path, &why);
        if (!file || !resume_room(registry, path, file->header, &why))
            ls_log(options->logger, LS_LOG_WARNING, "%s was not resumed: %s", path, why.message);
        ls_recording_file_close(file);
    }
    ls_paths_free(&paths);
    return listed;
}

// The token decides the name, and whether its holder may take a seat.
static bool check_token(const ls_room_registry *registry, ls_hello *hello, ls_join_grant *grant,
                        ls_error *error) {
    if (!registry->options->join_key.size)
        return true;
    if (!*hello->token)
        return LS_FAIL(error, LS_ERROR_REFUSED, "this server needs a join token");
    ls_join_claims claims;
    if (!ls_join_token_read(registry->options->join_key, registry->options->token_audience,
                            hello->token, &claims, error))
        return false;
    // A match may outlast its tokens. The room checks the resume token of a returning player.
    bool returning = hello->resume.size && !hello->spectate && !registry->options->replay_source;
    if (!returning && !ls_join_claims_current(&claims, ls_unix_time_ms() / 1000, error))
        return false;
    if (strcmp(claims.room, hello->room) != 0)
        return LS_FAIL(error, LS_ERROR_REFUSED, "the join token is for another room");
    if (claims.spectator && !hello->spectate)
        return LS_FAIL(error, LS_ERROR_REFUSED, "the join token only lets its holder spectate");
    if (!claims.spectator && hello->spectate)
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "the join token is a player's, and cannot spectate");
    snprintf(hello->name, sizeof hello->name, "%s", claims.player);
    *grant = claims.grant;
    // Only its room knows whether an account has a seat, so a draining server leaves that to it.
    grant->only_returning =
        *grant->account && !hello->spectate && registry->accepting == LS_ACCEPT_RETURNING;
    return true;
}

// An ended match may still await its player when a newer room has its name.
static ls_room_task *destination(const ls_room_registry *registry, const ls_hello *hello) {
    ls_resume_claim claim;
    for (uint32_t i = 0; hello->resume.size && i < registry->count; i++) {
        const ls_room_plan *plan = ls_room_task_get_plan(registry->tasks[i]);
        if (strcmp(plan->name, hello->room) == 0 &&
            ls_resume_token_check(&registry->options->keys.resume_key,
                                  (ls_bytes){plan->id, sizeof plan->id}, hello->resume, &claim))
            return registry->tasks[i];
    }
    return ls_room_registry_find(registry, hello->room);
}

// Whether a join from this address may open a room.
static bool may_open(const ls_room_registry *registry, const uint8_t address[16], ls_bye_code *code,
                     ls_error *error) {
    const ls_host_options *options = registry->options;
    *code = options->admin_rooms_only ? LS_BYE_FORBIDDEN : LS_BYE_LIMIT;
    if (options->admin_rooms_only)
        return LS_FAIL(error, LS_ERROR_REFUSED,
                       "no room of that name is open: its match has ended, or has not been made");
    uint32_t opened = 0, most = options->limits.rooms_per_address;
    for (uint32_t i = 0; most && i < registry->count; i++) {
        const ls_room_plan *plan = ls_room_task_get_plan(registry->tasks[i]);
        opened += !plan->keep_open && ls_address_key(plan->opener) == ls_address_key(address);
    }
    return !most || opened < most ||
           LS_FAIL(error, LS_ERROR_LIMIT, "this address has reached its limit of %u rooms", most);
}

// The room to which the message was posted, or NULL with the reason.
static ls_room_task *admit(ls_room_registry *registry, const ls_owned_hello *owned,
                           const uint8_t address[16], const ls_room_message *message,
                           ls_bye_code *code, ls_error *error) {
    const ls_hello *hello = &owned->hello;
    bool returning = hello->resume.size > 0 ||
                     (owned->grant.only_returning && ls_room_registry_find(registry, hello->room));
    if (registry->accepting > (returning ? LS_ACCEPT_RETURNING : LS_ACCEPT_ALL)) {
        *code = LS_BYE_UNAVAILABLE;
        ls_error_set(error, LS_ERROR_REFUSED, "the server is shutting down");
        return NULL;
    }
    ls_room_task *task = destination(registry, hello);
    ls_admission admission =
        task ? ls_room_task_admit(task, message, returning) : LS_ADMISSION_CLOSED;
    if (admission == LS_ADMITTED)
        return task;
    if (admission == LS_ADMISSION_INBOX_FULL) {
        *code = LS_BYE_UNAVAILABLE;
        ls_error_set(error, LS_ERROR_LIMIT, "the room is not keeping up");
        return NULL;
    }
    if (returning || registry->options->replay_source) {
        *code = LS_BYE_SEAT_GONE;
        ls_error_set(error, LS_ERROR_REFUSED, "the match is no longer on this server");
        return NULL;
    }
    if (!may_open(registry, address, code, error))
        return NULL;
    ls_room_plan plan = ls_room_registry_plan(registry, hello->room);
    memcpy(plan.opener, address, sizeof plan.opener);
    task = ls_room_registry_open(registry, &plan, error);
    if (task)
        ls_room_task_admit(task, message, false);
    return task;
}

ls_room_task *ls_room_registry_join(ls_room_registry *registry, uint64_t peer,
                                    const uint8_t address[16], uint32_t max_datagram,
                                    ls_bytes hello, ls_bye_code *code, ls_error *error) {
    ls_owned_hello owned = {0};
    if (!ls_hello_decode(hello, &owned.hello, code, error))
        return NULL;
    if (!*owned.hello.room)
        snprintf(owned.hello.room, sizeof owned.hello.room, "%s", ls_room_defaults().name);
    if (!check_token(registry, &owned.hello, &owned.grant, error)) {
        *code = LS_BYE_TOKEN;
        return NULL;
    }
    ls_secure_wipe(owned.hello.token, sizeof owned.hello.token);
    if (owned.hello.resume.size > sizeof owned.resume) {
        *code = LS_BYE_SEAT_GONE;
        ls_error_set(error, LS_ERROR_REFUSED, "the resume token is not this server's");
        return NULL;
    }
    if (owned.hello.resume.size)
        memcpy(owned.resume, owned.hello.resume.data, owned.hello.resume.size);
    ls_room_message message = {LS_ROOM_MESSAGE_CONNECT, .peer = peer, .number = max_datagram,
                               .body = {(const uint8_t *)&owned, sizeof owned}};
    return max_datagram ? admit(registry, &owned, address, &message, code, error) : NULL;
}

void ls_room_registry_remove(ls_room_registry *registry, const ls_room_task *task) {
    uint32_t place = 0;
    while (place < registry->count && registry->tasks[place] != task)
        place++;
    LS_ASSERT(place < registry->count); // A task finishes once, and only this removes it.
    memmove(registry->tasks + place, registry->tasks + place + 1,
            (--registry->count - place) * sizeof *registry->tasks);
}

ls_room_summary ls_room_registry_summary(const ls_room_registry *registry) {
    ls_room_summary summary = {0};
    uint32_t stall_ms = ls_max_u32(registry->options->stall_ms, LS_ROOM_UNHEARD_MS);
    for (uint32_t i = 0; i < registry->count; i++) {
        ls_room_task_status status = ls_room_task_get_status(registry->tasks[i]);
        summary.rooms[status.room.phase]++;
        summary.players += status.room.players;
        summary.spectators += status.room.spectators;
        summary.entities += status.room.entities;
        summary.failing_recordings += status.recording_failing;
        summary.resuming_rooms += status.resuming;
        summary.stalled_rooms += !status.resuming && status.unheard_ms > stall_ms;
    }
    return summary;
}

void ls_room_registry_free(ls_room_registry *registry) {
    for (uint32_t i = 0; i < registry->count; i++)
        ls_room_task_destroy(registry->tasks[i]);
    free(registry->tasks);
    ls_served_game_release(registry->game);
}
