#include "connection/bot_camera.h"

#include "connection/internal.h"
#include "schema/hints.h"
#include "schema/position.h"
#include "session/interpolation.h"
#include "state_mirror/mirror.h"

#include <lockstep/random.h>
#include <math.h>

enum {
    OVERVIEW_ENTITIES = 256,
    MOST_SURVEYS = 60, // Updates to wait for an exact overview.
    TICKS_A_SIDE = 150 // The square moves by its own side in this many.
};

void ls_bot_camera_start(ls_client *client) {
    ls_client_set_area(client, -INFINITY, -INFINITY, INFINITY, INFINITY, OVERVIEW_ENTITIES, NULL);
}

static void include_component(ls_bot_camera *camera, const ls_mirror *mirror, const ls_layout *type,
                              ls_position position, uint8_t *packed) {
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(mirror, entity));) {
        if (!ls_mirror_read(mirror, entity, type, packed))
            continue;
        double at[] = {ls_column_number(position.x, packed) / position.x_per,
                       ls_column_number(position.y, packed) / position.y_per};
        for (int axis = 0; axis < 2; axis++) {
            camera->least[axis] = fmin(camera->least[axis], at[axis]);
            camera->most[axis] = fmax(camera->most[axis], at[axis]);
        }
    }
}

// The game's `bounds`, grown to hold what is in view.
static void find_edges(ls_bot_camera *camera, ls_client *client) {
    const ls_schema *schema = ls_session_schema(client->session);
    for (uint32_t axis = 0; axis < 2; axis++) {
        camera->least[axis] = ls_hint_number(schema->hints, "bounds", axis, INFINITY);
        camera->most[axis] = ls_hint_number(schema->hints, "bounds", axis + 2, -INFINITY);
    }
    ls_buffer packed = {0};
    for (const ls_layout *type = schema->types; type < schema->types + schema->type_count; type++) {
        ls_position position = ls_position_of(schema, type);
        if (type->role == LS_ROLE_COMPONENT && position.x)
            include_component(camera, ls_session_mirror(client->session), type, position,
                              ls_reuse(&packed, type->size));
    }
    ls_buffer_free(&packed);
}

// The square stays inside the world where it fits.
static void draw_place(ls_bot_camera *camera, double *place) {
    for (int axis = 0; axis < 2; axis++) {
        double least = camera->least[axis], most = camera->most[axis];
        camera->random = ls_mix64(camera->random + 1);
        double share = (double)(camera->random >> 11) * 0x1p-53 - 0.5;
        place[axis] = isfinite(most - least)
                          ? (least + most) / 2 + share * fmax(most - least - camera->side, 0)
                          : 0;
    }
}

void ls_bot_camera_move(ls_bot_camera *camera, ls_client *client, uint64_t tick) {
    if (!camera->is_placed) {
        if (!ls_client_get_status(client).exact && ++camera->surveys < MOST_SURVEYS)
            return;
        find_edges(camera, client);
        draw_place(camera, camera->at);
        draw_place(camera, camera->goal);
        camera->is_placed = true;
        camera->tick = tick;
    }
    double *at = camera->at, *goal = camera->goal, half = camera->side / 2;
    double step = camera->side / (double)TICKS_A_SIDE * fabs((double)tick - (double)camera->tick);
    double distance = hypot(goal[0] - at[0], goal[1] - at[1]);
    camera->tick = tick;
    for (int axis = 0; axis < 2; axis++)
        at[axis] += (goal[axis] - at[axis]) * (step < distance ? step / distance : 1);
    if (step >= distance)
        draw_place(camera, goal);
    ls_client_set_area(client, at[0] - half, at[1] - half, at[0] + half, at[1] + half, 0, NULL);
}
