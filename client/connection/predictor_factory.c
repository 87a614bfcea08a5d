// The one file of the client library that names the predictor, so that other clients link without
// it.
#include "connection/internal.h"
#include "prediction/prediction.h"

static ls_predictor *create(const ls_client_options *options, uint64_t (*now_ns)(void),
                            ls_error *error) {
    ls_predictor_options chosen = {.executor = options->executor,
                                   .max_prediction_ms = options->max_prediction_ms,
                                   .smoothing_ms = options->smoothing_ms,
                                   .now_ns = now_ns};
    return ls_predictor_create(options->game, &chosen, error);
}

const struct ls_predictor_factory *ls_client_predictor(void) {
    static const struct ls_predictor_factory factory = {create};
    return &factory;
}
