// Interest areas. One search of the world serves all the clients of a group that have an area, and
// their updates are then coded in parallel.
#include "room/internal.h"

#include "base/tasks.h"
#include "schema/hints.h"
#include "sim/frame_readers.h"
#include "sim/inspect.h"

#include <lockstep/fixed.h>

// At the default parallel threshold, workers are woken for about 300 us of coding.
enum { FOUND_FOR_A_ROW = 32 };

typedef struct area_batch {
    const ls_frame *frame;
    ls_room_client **clients;
    uint32_t budget_bytes;
} area_batch;

void ls_areas_finish(ls_broadcast_group *group) {
    for (uint32_t worker = 0; group->area_scratch && worker < LS_MAX_WORKERS; worker++)
        ls_area_scratch_destroy(group->area_scratch[worker]);
    ls_free((void *)group->area_scratch);
    ls_area_search_destroy(group->search);
}

// Cuts a side that is longer than the game allows, about its middle.
static void cap_side(int64_t from, int64_t to, double most, float *least_edge, float *most_edge) {
    double low = (double)from / LS_FIXED_ONE, high = (double)to / LS_FIXED_ONE;
    double excess = most > 0 && high - low > most ? (high - low - most) / 2 : 0;
    *least_edge = (float)(low + excess);
    *most_edge = (float)(high - excess);
}

void ls_areas_ask(ls_room_client *client, const ls_area_request *request) {
    ls_broadcast_group *group = client->group;
    if (!client->sender)
        return;
    if (request->on && (request->right < request->left || request->bottom < request->top)) {
        ls_room_client_warn(client, "area", "the area ends before it starts, so it is ignored");
        return;
    }
    if (request->on && !group->area_scratch) {
        group->search = ls_area_search_create(group->rounded.stream);
        group->area_scratch =
            (ls_area_scratch **)ls_allocate(LS_MAX_WORKERS, sizeof(ls_area_scratch *));
    }
    if (!group->search)
        return;
    double most = ls_hint_number(group->room->schema->hints, "max_area", 0, 0);
    ls_area *area = &client->area.capped;
    cap_side(request->left, request->right, most, &area->box.left, &area->box.right);
    cap_side(request->top, request->bottom, most, &area->box.top, &area->box.bottom);
    area->most = request->most;
    client->area.asked = *request;
    client->must_update = true;
}

void ls_areas_choose_stream(ls_room_client *client) {
    ls_client_area *area = &client->area;
    ls_broadcast_group *group = client->group;
    if (area->asked.on == (area->view != NULL))
        return;
    ls_area_view *old = area->view;
    client->must_update = true;
    ls_bytes unrounded =
        client->predicts ? ls_buffer_bytes(&group->unrounded_types) : (ls_bytes){0};
    area->view = old ? NULL : ls_area_view_create(group->room->schema, unrounded);
    ls_sender_change_stream(client->sender,
                            old ? client->source->stream : ls_area_view_stream(area->view));
    ls_area_view_destroy(old);
}

void ls_areas_repeat_update(ls_room_client *client, uint32_t budget_bytes) {
    ls_send_options options = ls_room_client_send_options(client, budget_bytes);
    ls_area_view_repeat(client->area.view, client->sender, &options);
}

static void code_update(void *data, uint32_t index, uint32_t worker) {
    const area_batch *batch = data;
    ls_room_client *client = batch->clients[index];
    ls_area_scratch **scratch = &client->group->area_scratch[worker];
    if (!*scratch)
        *scratch = ls_area_scratch_create();
    ls_area_view_send(client->area.view, client->sender, batch->frame,
                      ls_room_client_send_options(client, batch->budget_bytes), *scratch);
    client->must_update = false;
}

void ls_areas_code_updates(ls_broadcast_group *group, ls_room_client **clients, uint32_t count,
                           uint32_t budget_bytes) {
    if (!count || !group->world)
        return;
    area_batch batch = {ls_world_frame(group->world), clients, budget_bytes};
    ls_area_query **queries = (ls_area_query **)ls_allocate(count, sizeof(ls_area_query *));
    for (uint32_t i = 0; i < count; i++)
        queries[i] = ls_area_view_query(clients[i]->area.view, clients[i]->area.capped,
                                        ls_viewer_of_viewpoint(clients[i]->viewpoint), batch.frame);
    // The engine's threshold is for rows that a system works on, and a search does less with each.
    ls_frame_source source = {batch.frame,
                              ls_world_executor(group->world, batch.frame->slot_count / 16),
                              ls_world_block_hashes, group->world};
    ls_area_search_run(group->search, &source, queries, count);
    uint64_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t part = 0; part < LS_SEARCH_PARTS; part++)
            found += queries[i]->found[part].count;
    ls_free((void *)queries);
    const ls_executor *executor =
        ls_world_executor(group->world, (uint32_t)ls_min_u64(found / FOUND_FOR_A_ROW, UINT32_MAX));
    ls_run_tasks(executor, code_update, &batch, count);
}

void ls_areas_tell_sampling(ls_room_client *client) {
    uint32_t sampling = client->area.view ? ls_area_view_sampling(client->area.view) : 0;
    if (sampling == client->area.told_sampling)
        return;
    client->area.told_sampling = sampling;
    ls_room_client_send(client, &(ls_message){.kind = LS_MESSAGE_SAMPLING, .sampling = sampling});
}
