#include "prediction/budget.h"

#include "message/message.h"

enum {
    MAX_WINDOW_TICKS = 256,
    MAX_LIMIT_MS = 25, // At a low tick rate, half a tick would be several frames.
    RETRY_MS = 5000,   // A client that has stopped predicting times one step again after this.
    OVERRUN_LIMITS = 3
};

ls_step_budget ls_step_budget_of(uint32_t tick_rate_hz, uint32_t most_ms) {
    uint64_t ticks = ((uint64_t)most_ms * tick_rate_hz + 999) / 1000;
    return (ls_step_budget){
        .limit_ns = ls_min_u64(ls_ms_to_ns(500) / tick_rate_hz, ls_ms_to_ns(MAX_LIMIT_MS)),
        .most_ticks = (uint32_t)ls_min_u64(ticks, MAX_WINDOW_TICKS)};
}

void ls_step_budget_observe(ls_step_budget *budget, uint32_t steps, uint64_t elapsed_ns,
                            uint64_t now_ns) {
    budget->step_ns[budget->samples++ % LS_STEP_SAMPLES] = elapsed_ns / steps;
    budget->sampled_ns = now_ns;
}

uint32_t ls_step_budget_window(const ls_step_budget *budget, uint64_t now_ns) {
    // The quickest counts, so that one interruption by the operating system changes nothing.
    uint64_t step_ns = UINT64_MAX;
    for (uint32_t i = 0; i < LS_STEP_SAMPLES; i++)
        step_ns = ls_min_u64(step_ns, ls_max_u64(budget->step_ns[i], 1));
    uint32_t window = (uint32_t)ls_min_u64(budget->limit_ns / step_ns, budget->most_ticks);
    return window ? window : now_ns - budget->sampled_ns >= ls_ms_to_ns(RETRY_MS);
}

bool ls_step_budget_overrun(const ls_step_budget *budget, uint64_t elapsed_ns) {
    return elapsed_ns > OVERRUN_LIMITS * budget->limit_ns;
}
