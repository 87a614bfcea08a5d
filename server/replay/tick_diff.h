// Finds the stage at which two worlds part within one tick. Their games may have other systems.
#ifndef LS_REPLAY_TICK_DIFF_H
#define LS_REPLAY_TICK_DIFF_H

#include "desync/stage_label.h"

// Restores both worlds to `before`, and steps each with its inputs, several times. `difference` is
// that at the end of the tick. It and `stage` change only if one stage can be named.
void ls_diff_tick(ls_world *const worlds[2], ls_inputs *const inputs[2], ls_bytes before,
                  ls_stage_label *stage, ls_difference *difference);

#endif
