// The tick, the hash and each system's time, for clients that ask.
#include "room/internal.h"

#include <lockstep/random.h>

enum { REPORT_INTERVAL_MS = 250, SLOTS = 2 * LS_MAX_SYSTEMS };

struct ls_inspector {
    ls_world *profiled; // Or NULL.
    uint64_t steps, next_report_ns;
    // Workers add to it at once, so it is a table without locks, keyed by each name's address.
    struct {
        _Atomic(const char *) name;
        _Atomic(uint64_t) ns;
    } slots[SLOTS];
    ls_system_time *times; // The latest means, which stand while the world does not step.
    uint32_t time_count, time_capacity;
};

static void add_span(void *self, const char *name, uint32_t worker LS_UNUSED, uint64_t begin_ns,
                     uint64_t end_ns) {
    ls_inspector *inspector = self;
    uint64_t first = ls_mix64((uintptr_t)name);
    for (uint64_t probe = 0; probe < SLOTS; probe++) {
        size_t at = (size_t)((first + probe) % SLOTS);
        const char *found = NULL;
        if (atomic_compare_exchange_strong(&inspector->slots[at].name, &found, name) ||
            found == name) {
            atomic_fetch_add(&inspector->slots[at].ns, end_ns - begin_ns);
            return;
        }
    }
}

static void profile(ls_inspector *inspector, ls_world *world, uint64_t (*now_ns)(void)) {
    if (inspector->profiled == world)
        return;
    if (inspector->profiled)
        ls_world_profile(inspector->profiled, NULL);
    inspector->profiled = world;
    if (world)
        ls_world_profile(world, &(ls_profiler){sizeof(ls_profiler), inspector, now_ns, add_span});
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ls_system_time *)a)->name, ((const ls_system_time *)b)->name);
}

static void gather_times(ls_inspector *inspector) {
    uint32_t count = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        const char *name = atomic_load(&inspector->slots[i].name);
        if (!name)
            continue;
        LS_RESERVE(inspector->times, inspector->time_capacity, count + 1);
        ls_system_time *time = &inspector->times[count++];
        ls_copy_fitting(time->name, sizeof time->name, name);
        time->ns = atomic_exchange(&inspector->slots[i].ns, 0) / inspector->steps;
    }
    if (count)
        qsort(inspector->times, count, sizeof *inspector->times, by_name);
    inspector->time_count = count;
    inspector->steps = 0;
}

// A hash would let a client test guesses at hidden state, and a system's time reveals unseen
// activity.
static bool may_know(const ls_room_client *client) {
    return ls_room_reveals(client->group->room) || !client->sender;
}

static void report(const ls_room_client *client, const ls_inspector *inspector) {
    ls_message message = {.kind = LS_MESSAGE_INSPECTION,
                          .inspection = {client->group->tick, .withheld = !may_know(client)}};
    if (may_know(client)) {
        message.inspection.hash = client->group->hash;
        message.inspection.systems = (ls_entries){inspector->times, inspector->time_count};
    }
    ls_room_client_send(client, &message);
}

void ls_inspector_update(ls_broadcast_group *group) {
    const ls_room *room = group->room;
    bool wanted = false, timed = false;
    FOR_EACH_CLIENT(room, client) {
        if (client->inspecting && client->group == group && group->world) {
            wanted = true;
            timed |= room->options.host.profile_now_ns && may_know(client);
        }
    }
    if (wanted && !group->inspector)
        group->inspector = LS_NEW(ls_inspector);
    ls_inspector *inspector = group->inspector;
    if (!inspector)
        return;
    profile(inspector, timed ? group->world : NULL, room->options.host.profile_now_ns);
    if (!wanted || room->now_ns < inspector->next_report_ns)
        return;
    inspector->next_report_ns = room->now_ns + ls_ms_to_ns(REPORT_INTERVAL_MS);
    if (inspector->steps)
        gather_times(inspector);
    FOR_EACH_CLIENT(room, client) {
        if (client->inspecting && client->group == group)
            report(client, inspector);
    }
}

void ls_inspector_count_step(ls_inspector *inspector) {
    inspector->steps += inspector->profiled != NULL;
}

void ls_inspector_destroy(ls_inspector *inspector) {
    if (!inspector)
        return;
    profile(inspector, NULL, NULL);
    ls_free(inspector->times);
    ls_free(inspector);
}
