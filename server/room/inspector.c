// The tick, the hash and each system's time, for clients that ask.
#include "room/internal.h"

enum { REPORT_INTERVAL_MS = 250 };

struct ls_inspector {
    ls_world *profiled; // Or NULL.
    uint64_t steps, next_report_ns;
    ls_system_totals *totals;
    // The latest means, which stand while the world does not step.
    ls_system_time times[LS_MAX_SYSTEM_TIMES];
    uint32_t time_count;
};

static void profile(ls_inspector *inspector, ls_world *world, uint64_t (*now_ns)(void)) {
    if (inspector->profiled == world)
        return;
    if (inspector->profiled)
        ls_world_profile(inspector->profiled, NULL);
    inspector->profiled = world;
    if (world)
        ls_world_profile(world, &(ls_profiler){sizeof(ls_profiler), inspector->totals, now_ns,
                                               ls_system_totals_add});
}

static void clear(ls_inspector *inspector) {
    ls_system_totals_clear(inspector->totals);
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

// Profiles the world if a client is to be sent its times. Returns whether any is inspecting.
static bool follow(ls_broadcast_group *group, ls_world *world) {
    const ls_room *room = group->room;
    bool wanted = false, timed = false;
    FOR_EACH_CLIENT(room, client) {
        if (client->inspecting && client->group == group && world) {
            wanted = true;
            timed |= room->options.host.profile_now_ns && may_know(client);
        }
    }
    if (wanted && !group->inspector) {
        group->inspector = LS_NEW(ls_inspector);
        group->inspector->totals = ls_system_totals_create();
    }
    if (group->inspector)
        profile(group->inspector, timed ? world : NULL, room->options.host.profile_now_ns);
    return wanted;
}

void ls_inspector_restart(ls_broadcast_group *group, ls_world *world) {
    follow(group, world);
    if (!group->inspector)
        return;
    clear(group->inspector);
    group->inspector->time_count = 0;
    group->inspector->next_report_ns = 0;
}

void ls_inspector_update(ls_broadcast_group *group) {
    const ls_room *room = group->room;
    if (!follow(group, group->world) || room->now_ns < group->inspector->next_report_ns)
        return;
    ls_inspector *inspector = group->inspector;
    inspector->next_report_ns = room->now_ns + ls_ms_to_ns(REPORT_INTERVAL_MS);
    if (inspector->steps) {
        inspector->time_count =
            ls_system_totals_means(inspector->totals, inspector->steps, inspector->times);
        clear(inspector);
    }
    FOR_EACH_CLIENT(room, client) {
        if (client->inspecting && client->group == group)
            report(client, inspector);
    }
}

void ls_inspector_count_step(ls_inspector *inspector) {
    if (inspector && inspector->profiled)
        inspector->steps++;
}

void ls_inspector_destroy(ls_inspector *inspector) {
    if (!inspector)
        return;
    profile(inspector, NULL, NULL);
    ls_free(inspector->totals);
    ls_free(inspector);
}
