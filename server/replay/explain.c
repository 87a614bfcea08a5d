#include "replay/explain.h"

#include "replay/static_watch.h"
#include "schema/data.h"
#include "schema/json.h"
#include "snapshot/snapshot.h"
#include <inttypes.h>
#include <stdio.h>

typedef struct comparison {
    const ls_trace *trace;
    const ls_game *game;
    ls_explanation *result;
    ls_buffer here, there, before;
    uint32_t stages_done;
    bool unusable;
    ls_static_watch *statics;
    ls_stage_label stage; // The last that ran.
    ls_error *error;
} comparison;

static void compare_states(comparison *run, ls_counterpart counterpart, ls_stage_label stage) {
    ls_explanation *result = run->result;
    run->unusable |=
        !ls_diff_snapshots(run->trace->schema, ls_buffer_bytes(&run->here),
                           ls_buffer_bytes(&run->there), NULL, &result->difference, run->error);
    result->differs = result->difference.part != LS_DIFFERENCE_NONE;
    if (result->differs) {
        result->counterpart = counterpart;
        result->stage = stage;
    }
}

static void save(comparison *run, ls_world *world) {
    run->here.size = 0;
    ls_world_save_unchecked(world, &run->here);
}

// False once there is nothing more to learn.
static bool advance_there(comparison *run, ls_bytes patch) {
    if (run->unusable || run->result->differs)
        return false;
    run->unusable = !ls_trace_apply(patch, &run->there, run->error);
    return !run->unusable;
}

// The world's own hash follows declared writes alone.
static void look_for_write(comparison *run, ls_world *world, const ls_stage *stage) {
    ls_explanation *result = run->result;
    if (run->unusable || result->differs)
        return;
    if (ls_world_hash(world) != ls_world_hash_from_scratch(world))
        result->difference =
            ls_find_undeclared_write(run->trace->schema, stage->system, ls_buffer_bytes(&run->here),
                                     ls_buffer_bytes(&run->before));
    result->differs = result->difference.part != LS_DIFFERENCE_NONE;
    if (result->differs) {
        result->counterpart = LS_THERE_BEFORE;
        result->stage = ls_label_of(stage);
    }
    run->before.size = 0;
    ls_write_bytes(&run->before, run->here.data, run->here.size);
}

static void note_static_write(void *data, const char *variable) {
    const comparison *run = data;
    ls_explanation *result = run->result;
    if (result->writes_static)
        return;
    result->writes_static = true;
    result->static_stage = run->stage;
    (void)snprintf(result->static_variable, sizeof result->static_variable, "%s", variable);
}

static void look_for_static_write(comparison *run, ls_stage_label stage) {
    run->stage = stage;
    ls_static_watch_look(run->statics, note_static_write, run);
}

static void compare_stage(void *data, ls_world *world, const ls_stage *stage) {
    comparison *run = data;
    const ls_trace *trace = run->trace;
    look_for_static_write(run, ls_label_of(stage));
    if (run->unusable || run->result->differs)
        return;
    const ls_trace_stage *traced =
        run->stages_done < trace->stage_count ? &trace->stages[run->stages_done] : NULL;
    if (!traced && *trace->failure) {
        run->result->differs = true;
        run->result->stage = ls_label_of(stage);
    } else if (!traced || strcmp(traced->label.name, stage->name) != 0) {
        run->unusable =
            !LS_FAIL(run->error, LS_ERROR_VERSION,
                     "the two builds of the game have different systems: `%s` runs here "
                     "where the trace has `%s`; raise rules_version with such a change",
                     stage->name, traced ? traced->label.name : "nothing more");
    } else if (advance_there(run, traced->patch)) {
        run->stages_done++;
        save(run, world);
        compare_states(run, LS_THERE_TRACED, ls_label_of(stage));
        if (trace->kind == LS_TRACE_WRITE)
            look_for_write(run, world, stage);
    }
}

static void compare_outcomes(comparison *run) {
    const ls_trace *trace = run->trace;
    ls_explanation *result = run->result;
    if (run->unusable || result->differs)
        return;
    if (run->stages_done < trace->stage_count) {
        result->differs = true;
        result->stage = trace->stages[run->stages_done].label;
    } else if (!*result->failure != !*trace->failure) {
        result->differs = true;
    } else if (!*result->failure && trace->other.size && advance_there(run, trace->other)) {
        compare_states(run, LS_THERE_FIRST_RESULT, (ls_stage_label){0});
        if (result->differs)
            result->stage = ls_sole_writer(
                run->game, ls_schema_find(trace->schema, result->difference.component));
    }
}

static bool run_step(comparison *run, ls_world *world) {
    ls_explanation *result = run->result;
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    ls_bytes encoded = run->trace->inputs;
    run->unusable = !ls_inputs_decode(inputs, encoded.data, encoded.size, run->error);
    if (!run->unusable) {
        ls_world_probe(world, &(ls_probe){.data = run, .after_stage = compare_stage});
        ls_error failure;
        if (ls_world_step(world, inputs, &failure))
            result->hash = ls_world_hash(world);
        else
            (void)snprintf(result->failure, sizeof result->failure, "%s", failure.message);
        compare_outcomes(run);
    }
    ls_inputs_destroy(inputs);
    return !run->unusable;
}

static bool explain_step(comparison *run, ls_world_options *options) {
    options->snapshot = run->there.data;
    options->snapshot_size = run->there.size;
    ls_world *world = ls_world_create(run->game, options, run->error);
    if (!world)
        return false;
    if (run->trace->kind == LS_TRACE_WRITE) {
        (void)ls_world_hash(world); // Until it is hashed, every block counts as written.
        ls_world_save_unchecked(world, &run->before);
    }
    ls_describe_build(run->game, world, run->result->build, sizeof run->result->build);
    bool usable = run_step(run, world);
    ls_world_destroy(world);
    return usable;
}

// Runs the start hook with the seed, settings and policy of the traced state.
static ls_world *start_like(const comparison *run, ls_world_options options) {
    ls_schema *schema = ls_schema_create(run->game, run->error);
    ls_arena arena = {0};
    ls_frame frame;
    ls_world *world = NULL;
    if (schema &&
        ls_snapshot_read(schema, ls_buffer_bytes(&run->there), &arena, &frame, run->error)) {
        options.seed = frame.seed;
        options.policy = frame.best_effort ? LS_POLICY_BEST_EFFORT : LS_POLICY_DETERMINISTIC;
        if (schema->settings) {
            void *native = ls_arena_take(&arena, schema->settings->native_size);
            ls_value_unpack(schema->settings, frame.singletons[schema->settings->id], native);
            options.settings = (ls_value){schema->settings->type, native};
        }
        world = ls_world_create(run->game, &options, run->error);
    }
    ls_arena_free(&arena);
    ls_schema_destroy(schema);
    return world;
}

static bool explain_state(comparison *run, const ls_world_options *options) {
    ls_stage_label stage = {0};
    ls_describe_build(run->game, NULL, run->result->build, sizeof run->result->build);
    if (run->trace->tick == 0) {
        ls_world *world = start_like(run, *options);
        if (!world)
            return false;
        run->result->hash = ls_world_hash(world);
        save(run, world);
        ls_world_destroy(world);
        stage = ls_start_label();
        look_for_static_write(run, stage);
        compare_states(run, LS_THERE_TRACED, stage);
    } else {
        run->result->hash = run->trace->hash;
        ls_write_bytes(&run->here, run->there.data, run->there.size);
    }
    if (advance_there(run, run->trace->other))
        compare_states(run, LS_THERE_RECORDED, stage);
    return !run->unusable;
}

static const char *meaning_of_no_difference(const ls_trace *trace, const ls_explanation *result) {
    if (*result->failure)
        return "The step fails here just as it did there. The message names the mistake.";
    if (result->writes_static)
        return "This machine agrees with the one that wrote the trace, but the tick changes static "
               "memory, which no snapshot holds. A process that had played other ticks or matches "
               "had another value there. Move it into a component or a singleton.";
    if (result->hash == trace->recorded_hash)
        return "Both runs of this tick give the recorded hash, so the fault did not happen again. "
               "That points to a race, or to state kept outside the world; `lockstep check` hunts "
               "for both.";
    return "This machine agrees with the one that wrote the trace, and neither gives the recorded "
           "hash. Explain this trace with the machine and build that made the recording. If that "
           "agrees too, the recorder used something outside the world, such as a static variable, "
           "a clock or a race; `lockstep check` hunts for those.";
}

static const char *meaning_of(const ls_trace *trace, const ls_explanation *result) {
    if (!result->differs)
        return meaning_of_no_difference(trace, result);
    if (result->counterpart == LS_THERE_BEFORE)
        return "The system changed this value without declaring a write to it, so the tick's hash "
               "missed the change. Declare the write, or remove it.";
    if (trace->kind == LS_TRACE_WRITE)
        return "On the other machine, this tick wrote to something that it does not declare, so "
               "its hash missed the change. Explain the trace there too.";
    if (result->counterpart == LS_THERE_FIRST_RESULT)
        return "The other machine ran this tick twice and got two results: `there` is its first, "
               "and its second equals this one. That points to a race, or to state kept outside "
               "the world; `lockstep check` hunts for both.";
    if (result->counterpart == LS_THERE_RECORDED && trace->tick)
        return "`here` is what the tracing machine simulated, and `there` is the recording's "
               "keyframe. If their hashes agreed until now, a system wrote to something that it "
               "only declared as read; `lockstep check` names it.";
    if (result->counterpart == LS_THERE_RECORDED)
        return "This machine agrees with the one that wrote the trace. `there` is the start state "
               "in the recording, so the start hook gave another result where it was recorded.";
    if (!*result->failure && result->hash == trace->recorded_hash)
        return "This machine gives the recorded hash, so `here` is what was recorded, and `there` "
               "is what the verifier got.";
    if (!*trace->failure && trace->hash == trace->recorded_hash)
        return "The traced run gave the recorded hash, so `there` is what was recorded, and this "
               "machine departs from it.";
    return "Neither machine gives the recorded hash, so there are three results. Fix this "
           "difference, then verify again.";
}

static const ls_data *traced_data(const ls_trace *trace, const ls_game *game, ls_error *error) {
    ls_schema *schema = ls_schema_create(game, error);
    ls_buffer bytes = {0};
    const ls_data *data = schema && ls_trace_apply(trace->data, &bytes, error)
                              ? ls_data_take(schema, LS_DATA_WHOLE, &bytes, error)
                              : NULL;
    ls_buffer_free(&bytes);
    ls_schema_destroy(schema);
    return data;
}

bool ls_explain(const ls_trace *trace, const ls_game *game, const ls_tuning *tuning,
                ls_explanation *explanation, ls_error *error) {
    *explanation = (ls_explanation){.differs = false};
    comparison run = {.trace = trace, .game = game, .result = explanation, .error = error};
    ls_world_options options = ls_world_defaults();
    options.tuning = tuning;
    run.statics = ls_static_watch_create(game);
    options.data = traced_data(trace, game, error);
    bool usable =
        options.data &&
        (trace->state.size || LS_FAIL(error, LS_ERROR_INVALID, "the trace has no state")) &&
        advance_there(&run, trace->state) &&
        (trace->kind != LS_TRACE_STATE ? explain_step(&run, &options)
                                       : explain_state(&run, &options));
    ls_data_release(options.data);
    ls_static_watch_destroy(run.statics);
    explanation->meaning = meaning_of(trace, explanation);
    ls_buffer_free(&run.here);
    ls_buffer_free(&run.there);
    ls_buffer_free(&run.before);
    return usable;
}

static void write_hash_key(ls_buffer *out, const char *key, uint64_t hash, const char *failure) {
    if (*failure)
        ls_write_format(out, ",\"%s\":null", key);
    else
        ls_write_format(out, ",\"%s\":\"%016" PRIx64 "\"", key, hash);
}

void ls_explanation_write_json(ls_buffer *out, const ls_trace *trace, const ls_explanation *found) {
    static const char *const counterparts[] = {"traced", "first_result", "recorded", "before"};
    ls_write_format(out, "{\"tick\":%" PRIu64 ",\"differs\":%s", trace->tick,
                    ls_json_bool(found->differs));
    ls_label_write_json(out, &found->stage);
    ls_difference_write_json(out, &found->difference, "here", "there");
    ls_write_format(out, ",\"other_rows\":%" PRIu64, found->difference.other_rows);
    ls_json_write_text_key(out, "compared_with", counterparts[found->counterpart]);
    write_hash_key(out, "hash_here", found->hash, found->failure);
    write_hash_key(out, "hash_there", trace->hash, trace->failure);
    write_hash_key(out, "hash_recorded", trace->recorded_hash, "");
    ls_json_write_text_key(out, "failure_here", found->failure);
    ls_json_write_text_key(out, "failure_there", trace->failure);
    ls_json_write_text_key(out, "build_here", found->build);
    ls_json_write_text_key(out, "build_there", trace->build);
    ls_json_write_text_key(out, "static_writer", found->static_stage.name);
    ls_json_write_text_key(out, "static_variable", found->static_variable);
    ls_json_write_text_key(out, "meaning", found->meaning);
    ls_write_text(out, "}");
}
