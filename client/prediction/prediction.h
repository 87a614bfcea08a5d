// Makes the predictor that a session is given. docs/prediction.md says what it does.
#ifndef LS_PREDICTION_PREDICTION_H
#define LS_PREDICTION_PREDICTION_H

#include "session/predictor.h"
#include <lockstep/world.h>

#define LS_DEFAULT_MAX_PREDICTION_MS 500
#define LS_DEFAULT_SMOOTHING_MS 200

// All zeros are the defaults.
typedef struct ls_predictor_options {
    const ls_executor *executor;
    uint32_t max_prediction_ms;
    uint32_t smoothing_ms; // The time in which a drawn correction shrinks to a tenth.
    // A clock that times the steps, so that a slow machine predicts less. With NULL it never does.
    uint64_t (*now_ns)(void);
    const struct ls_probe *probe; // Watches the predicted steps, for a tool. It may be NULL.
} ls_predictor_options;

ls_predictor *ls_predictor_create(const ls_game *game, const ls_predictor_options *options,
                                  ls_error *error);

#endif
