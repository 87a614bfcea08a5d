// The table of rooms, and who is let into them.
#include "base/memory.h"
#include "host/internal.h"
#include "replay/recording_file.h"
#include "secure/join_token.h"
#include <stdio.h>

ls_venue *ls_lobby_find(const ls_host *host, const char *name) {
    for (uint32_t i = host->venue_count; i--;)
        if (host->options.replay_source || strcmp(host->venues[i]->plan.name, name) == 0)
            return host->venues[i];
    return NULL;
}

ls_venue_plan ls_lobby_plan(const ls_host *host, const char *name) {
    const ls_host_options *options = &host->options;
    ls_venue_plan plan = {.game = options->game,
                          .schema = options->schema,
                          .seed = options->world.seed,
                          .last_tick = options->room.last_tick,
                          .players_to_start = options->room.players_to_start,
                          .tick_rate_hz = options->room.tick_rate_hz};
    snprintf(plan.name, sizeof plan.name, "%s", name);
    ls_secure_random(plan.id, sizeof plan.id);
    if (!options->fixed_seed)
        ls_secure_random(&plan.seed, sizeof plan.seed);
    const ls_layout *settings = options->schema->settings;
    if (settings)
        plan.settings =
            memcpy(ls_allocate(1, settings->size),
                   options->settings ? options->settings : settings->defaults, settings->size);
    return plan;
}

ls_venue *ls_lobby_open(ls_host *host, ls_venue_plan *plan, ls_error *error) {
    if (host->venue_count >= host->options.limits.rooms) {
        free(plan->settings);
        free(plan->resume_path);
        ls_error_set(error, LS_ERROR_LIMIT, "the server has reached its limit of %u rooms",
                     host->options.limits.rooms);
        return NULL;
    }
    ls_venue *venue = ls_venue_create(host, plan);
    LS_RESERVE(host->venues, host->venue_capacity, host->venue_count + 1);
    host->venues[host->venue_count++] = venue;
    atomic_store(&host->room_count, host->venue_count);
    ls_total_add(&host->totals.rooms_opened, 1);
    return venue;
}

bool ls_host_resume(ls_host *host, const char *path, const ls_game *game, const ls_schema *schema,
                    uint64_t last_tick, ls_error *error) {
    ls_recording_file *file = ls_recording_file_open(path, error);
    if (!file)
        return false;
    ls_venue_plan plan = {.game = game, .schema = schema, .standing = true};
    bool hosted = ls_venue_plan_read(file->header, &plan);
    ls_recording_file_close(file);
    if (!hosted)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s was not recorded by a server", path);
    if (ls_lobby_find(host, plan.name))
        return LS_FAIL(error, LS_ERROR_INVALID, "%s: a newer room is named \"%s\" too", path,
                       plan.name);
    if (last_tick)
        plan.last_tick = last_tick;
    plan.resume_path = ls_copy_text(path);
    return ls_lobby_open(host, &plan, error);
}

// The token decides the name, and whether its holder may take a seat.
static bool check_token(const ls_host *host, ls_hello *hello, ls_error *error) {
    if (!host->options.join_key.size)
        return true;
    if (!*hello->token)
        return LS_FAIL(error, LS_ERROR_REFUSED, "this server needs a join token");
    ls_join_claims claims;
    if (!ls_join_token_read(host->options.join_key, hello->token, &claims, error))
        return false;
    // A match may outlast its tokens. The room checks the resume token of one who returns.
    bool returning = hello->resume.size && !hello->spectate && !host->options.replay_source;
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
    return true;
}

// An ended match may still await its player when a newer room has its name.
static ls_venue *destination(const ls_host *host, const ls_hello *hello) {
    ls_resume_claim claim;
    for (uint32_t i = 0; hello->resume.size && i < host->venue_count; i++) {
        const ls_venue_plan *plan = &host->venues[i]->plan;
        if (strcmp(plan->name, hello->room) == 0 &&
            ls_resume_token_check(&host->options.keys.resume_key,
                                  (ls_bytes){plan->id, sizeof plan->id}, hello->resume, &claim))
            return host->venues[i];
    }
    return ls_lobby_find(host, hello->room);
}

// The venue that has the letter, or NULL with the reason.
static ls_venue *seat(ls_host *host, const ls_hello *hello, const ls_letter *letter,
                      ls_bye_code *code, ls_error *error) {
    bool returning = hello->resume.size > 0;
    if (host->phase > (returning ? LS_HOST_DRAINING : LS_HOST_SERVING)) {
        *code = LS_BYE_UNAVAILABLE;
        ls_error_set(error, LS_ERROR_REFUSED, "the server is shutting down");
        return NULL;
    }
    ls_venue *venue = destination(host, hello);
    ls_admission admission = venue ? ls_venue_admit(venue, letter, returning) : LS_VENUE_CLOSED;
    if (admission == LS_ADMITTED)
        return venue;
    if (admission == LS_VENUE_SWAMPED) {
        *code = LS_BYE_UNAVAILABLE;
        ls_error_set(error, LS_ERROR_LIMIT, "the room is not keeping up");
        return NULL;
    }
    if (returning || host->options.replay_source) {
        *code = LS_BYE_SEAT_GONE;
        ls_error_set(error, LS_ERROR_REFUSED, "the match is no longer on this server");
        return NULL;
    }
    *code = LS_BYE_LIMIT;
    ls_venue_plan plan = ls_lobby_plan(host, hello->room);
    venue = ls_lobby_open(host, &plan, error);
    if (venue)
        ls_venue_admit(venue, letter, false);
    return venue;
}

void ls_lobby_greet(ls_host *host, ls_visitor *visitor, ls_bytes hello) {
    ls_arrival arrival = {0};
    ls_bye_code code;
    ls_error error;
    if (!ls_hello_decode(hello, &arrival.hello, &code, &error)) {
        ls_visitor_refuse(host, visitor, code, error.message);
        return;
    }
    if (!*arrival.hello.room)
        snprintf(arrival.hello.room, sizeof arrival.hello.room, "%s", ls_room_defaults().name);
    if (!check_token(host, &arrival.hello, &error)) {
        ls_visitor_refuse(host, visitor, LS_BYE_TOKEN, error.message);
        return;
    }
    ls_secure_wipe(arrival.hello.token, sizeof arrival.hello.token);
    if (arrival.hello.resume.size > sizeof arrival.resume) {
        ls_visitor_refuse(host, visitor, LS_BYE_SEAT_GONE, "the resume token is not this server's");
        return;
    }
    if (arrival.hello.resume.size)
        memcpy(arrival.resume, arrival.hello.resume.data, arrival.hello.resume.size);
    ls_letter letter = {LS_LETTER_CONNECT, .peer = visitor->id,
                        .number = ls_visitor_max_datagram(visitor),
                        .body = {(const uint8_t *)&arrival, sizeof arrival}};
    if (!letter.number)
        return; // The link has just gone, and its event is on the way.
    visitor->venue = seat(host, &arrival.hello, &letter, &code, &error);
    if (!visitor->venue)
        ls_visitor_refuse(host, visitor, code, error.message);
}

static void forget_outcome(ls_ended_room *outcome) {
    free(outcome->name);
    free(outcome->recording_path);
    ls_buffer_free(&outcome->json);
}

static void remember_outcome(ls_host *host, ls_venue *venue) {
    ls_ended_room *outcome = &host->outcomes[host->next_outcome++ % LS_REMEMBERED_OUTCOMES];
    forget_outcome(outcome);
    *outcome = (ls_ended_room){ls_copy_text(venue->plan.name), venue->recording_path,
                               venue->outcome, venue->serial};
    venue->recording_path = NULL;
    venue->outcome = (ls_buffer){0};
}

const ls_ended_room *ls_lobby_outcome(const ls_host *host, const char *name) {
    const ls_ended_room *newest = NULL;
    for (uint32_t i = 0; i < LS_REMEMBERED_OUTCOMES; i++) {
        const ls_ended_room *outcome = &host->outcomes[i];
        if (outcome->name && strcmp(outcome->name, name) == 0 &&
            (!newest || outcome->serial > newest->serial))
            newest = outcome;
    }
    return newest;
}

void ls_lobby_retire(ls_host *host, uint64_t serial) {
    uint32_t place = 0;
    while (host->venues[place]->serial != serial)
        place++;
    ls_venue *venue = host->venues[place];
    memmove(host->venues + place, host->venues + place + 1,
            (--host->venue_count - place) * sizeof *host->venues);
    atomic_store(&host->room_count, host->venue_count);
    // These came too late for the room to know of them.
    for (ls_visitor *visitor = host->visitors; visitor < host->visitors + host->slots_used;
         visitor++) {
        if (visitor->venue != venue)
            continue;
        visitor->venue = NULL;
        if (venue->suspended)
            ls_visitor_refuse(host, visitor, LS_BYE_UNAVAILABLE, "the server is shutting down");
        else
            ls_visitor_refuse(host, visitor, LS_BYE_ENDED, "the room has ended");
    }
    if (venue->outcome.size)
        remember_outcome(host, venue);
    ls_venue_destroy(venue);
}

ls_census ls_lobby_census(const ls_host *host) {
    ls_census census = {0};
    uint64_t now_ns = ls_now_ns();
    for (uint32_t i = 0; i < host->venue_count; i++) {
        ls_venue_status status = ls_venue_get_status(host->venues[i]);
        census.rooms[status.room.phase]++;
        census.players += status.room.players;
        census.spectators += status.room.spectators;
        census.entities += status.room.entities;
        census.failing_recordings += status.recording_failing;
        census.stalled_rooms += now_ns > status.due_ns &&
                                now_ns - status.due_ns > host->options.stall_ms * LS_NS_PER_MS;
    }
    return census;
}

void ls_lobby_destroy(ls_host *host) {
    for (uint32_t i = 0; i < host->venue_count; i++)
        ls_venue_destroy(host->venues[i]);
    for (uint32_t i = 0; i < LS_REMEMBERED_OUTCOMES; i++)
        forget_outcome(&host->outcomes[i]);
    free(host->venues);
    free(host->outcomes);
}
