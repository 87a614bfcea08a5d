// A square interest area that wanders over the world, as a player's camera would.
#ifndef LS_CONNECTION_BOT_CAMERA_H
#define LS_CONNECTION_BOT_CAMERA_H

#include <lockstep/client.h>

// Set the first two, and leave the rest zero.
typedef struct ls_bot_camera {
    double side;
    uint64_t random;
    bool is_placed;
    uint32_t surveys;
    double least[2], most[2]; // The world's edges.
    double at[2], goal[2];
    uint64_t tick;
} ls_bot_camera;

// Before the first poll. It asks for an overview, from which the camera learns the world's size.
void ls_bot_camera_start(ls_client *client);
// For each `updated` callback.
void ls_bot_camera_move(ls_bot_camera *camera, ls_client *client, uint64_t tick);

#endif
