lockstep_test(embedder_edges LIBRARIES engine_trial)
lockstep_test(game_edges LIBRARIES engine_trial)
lockstep_test(turns LIBRARIES engine_trial)
lockstep_test(seats LIBRARIES engine_trial LABELS threads)
