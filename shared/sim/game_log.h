// The lines that a game logs with LS_LOG. Each worker keeps its own, and the end of the tick puts
// them in serial order.
#ifndef LS_SIM_GAME_LOG_H
#define LS_SIM_GAME_LOG_H

#include "sim/state.h"

LS_PRINTF(3, 4) void ls_api_log(ls_context *cx, ls_entity entity, const char *format, ...);
// Gives the kept lines to the tuning's `log`. No other thread may be running game code.
void ls_flush_game_log(ls_world *world);

#endif
