// Broken on purpose: parallel batches take tickets from one variable. It is reset on every tick,
// so one thread always gives the same result.
#include "zoo.h"

static int32_t next_ticket;

LS_TASK(open_desk, (modify, Walker)) { next_ticket = 0; }

LS_SYSTEM(queue_up, (write, Walker, walker)) { walker->mood = next_ticket++; }

ZOO_GAME("data_race", open_desk, queue_up);
