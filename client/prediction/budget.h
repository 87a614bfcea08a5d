// How many ticks this machine can afford to predict, going by how long its recent steps took.
#ifndef LS_PREDICTION_BUDGET_H
#define LS_PREDICTION_BUDGET_H

#include <lockstep/common.h>

#define LS_STEP_SAMPLES 3

typedef struct ls_step_budget {
    uint64_t limit_ns; // For one rollback.
    uint32_t most_ticks;
    uint64_t step_ns[LS_STEP_SAMPLES];
    uint32_t samples;
    uint64_t sampled_ns;
} ls_step_budget;

ls_step_budget ls_step_budget_of(uint32_t tick_rate_hz, uint32_t most_ms);
void ls_step_budget_observe(ls_step_budget *budget, uint32_t steps, uint64_t elapsed_ns,
                            uint64_t now_ns);
uint32_t ls_step_budget_window(const ls_step_budget *budget, uint64_t now_ns);
// Whether a rollback that has run this long should make its next step the last.
bool ls_step_budget_overrun(const ls_step_budget *budget, uint64_t elapsed_ns);

#endif
