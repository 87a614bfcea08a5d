// What a client sends: held input, orders, its area, a spectator's view and a replay's controls.
#include "connection/internal.h"
#include <lockstep/bindings.h>
#include <math.h>

#define MAX_SPEED_PERCENT 1e6

const uint8_t *ls_client_pack(ls_client *client, const ls_layout *layout, const void *native) {
    if (!native)
        return layout->defaults;
    ls_value_pack(layout, native, ls_reuse(&client->packed, layout->size));
    return client->packed.data;
}

// With the server's ids in place of those of predicted spawns.
static const uint8_t *pack_to_send(ls_client *client, const ls_layout *layout, const void *native) {
    const uint8_t *packed = ls_client_pack(client, layout, native);
    ls_predictor *predictor = ls_session_predictor(client->session);
    if (predictor && native)
        predictor->to_server(predictor, layout, client->packed.data);
    return packed;
}

// Packing would cut an overlong list or text, and the game would get what nobody asked for.
static const ls_layout *layout_to_send(ls_client *client, ls_value value, ls_role role,
                                       ls_error *error) {
    const ls_layout *layout = ls_client_layout_as(client, value.type, role, error);
    return layout && (!value.data || ls_value_packs_whole(layout, value.data, error)) ? layout
                                                                                      : NULL;
}

bool ls_client_hold(ls_client *client, ls_value input, ls_error *error) {
    const ls_layout *layout = layout_to_send(client, input, LS_ROLE_INPUT, error);
    if (!layout)
        return false;
    const uint8_t *packed = pack_to_send(client, layout, input.data);
    // A loop that holds the same value on every turn must still be able to sleep.
    bool changes = memcmp(packed, ls_session_held(client->session), layout->size) != 0;
    if (!ls_session_hold(client->session, packed, error))
        return false;
    if (changes)
        client->update_due_ns = 0;
    return true;
}

uint64_t ls_client_order(ls_client *client, ls_value order, ls_error *error) {
    const ls_layout *layout = layout_to_send(client, order, LS_ROLE_ORDER, error);
    if (!layout)
        return 0;
    client->update_due_ns = 0;
    return ls_session_order(client->session, layout, pack_to_send(client, layout, order.data),
                            error);
}

void ls_client_set_drawn_tick(ls_client *client, double tick) {
    if (client)
        ls_session_set_drawn_tick(client->session, tick);
}

static void wake_for_area(ls_client *client) {
    client->update_due_ns =
        ls_min_u64(client->update_due_ns, ls_session_area_due_ns(client->session));
}

bool ls_client_set_area(ls_client *client, double left, double top, double right, double bottom,
                        uint32_t most, ls_error *error) {
    if (!LS_GIVEN(client, error) ||
        !ls_session_set_area(client->session, (double[]){left, top, right, bottom}, most, error))
        return false;
    wake_for_area(client);
    return true;
}

void ls_client_clear_area(ls_client *client) {
    if (!client)
        return;
    ls_session_clear_area(client->session);
    wake_for_area(client);
}

uint32_t ls_client_area_sampling(const ls_client *client) {
    return client ? ls_session_get_status(client->session)->area_sampling : 0;
}

uint64_t ls_client_orders_applied(const ls_client *client) {
    return client ? ls_session_get_status(client->session)->last_order : 0;
}

uint32_t ls_client_pending_count(const ls_client *client) {
    return client ? ls_session_pending_ticks(client->session) : 0;
}

bool ls_client_pending_input(ls_client *client, uint32_t index, const ls_type *type, void *input) {
    const ls_layout *layout = ls_client_layout_as(client, type, LS_ROLE_INPUT, NULL);
    const uint8_t *packed =
        layout && input ? ls_session_pending_held(client->session, index) : NULL;
    if (packed)
        ls_value_unpack(layout, packed, input);
    return packed;
}

bool ls_client_choose_view(ls_client *client, int view, ls_error *error) {
    _Static_assert((int)LS_VIEW_PUBLIC == LS_VIEWPOINT_PUBLIC &&
                       (int)LS_VIEW_ALL == LS_VIEWPOINT_ALL,
                   "views are sent as they are");
    if (!LS_GIVEN(client, error))
        return false;
    if (view < LS_VIEW_ALL || view >= LS_MAX_PLAYERS)
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "there is no view %d: give a seat, -1 for what is public, or -2 for all",
                       view);
    (void)ls_session_choose_view(client->session, view); // Or else it is sent with the join.
    client->update_due_ns = 0;
    return true;
}

static void steer(ls_client *client, ls_replay_action action, int64_t value) {
    if (!client)
        return;
    if (ls_session_get_status(client->session)->replay)
        ls_session_steer(client->session, action, value);
    client->update_due_ns = 0;
}

void ls_client_replay_speed(ls_client *client, double speed) {
    if (speed > 0)
        steer(client, LS_REPLAY_SPEED, (int64_t)fmin(ceil(speed * 100), MAX_SPEED_PERCENT));
    steer(client, speed > 0 ? LS_REPLAY_PLAY : LS_REPLAY_PAUSE, 0);
}

void ls_client_replay_seek(ls_client *client, uint64_t tick) {
    steer(client, LS_REPLAY_SEEK, (int64_t)ls_min_u64(tick, INT64_MAX));
}
