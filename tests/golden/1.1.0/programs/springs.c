// A game that is linked into its own program, which changes how it runs between ticks, saves it as
// JSON, and reads it through the game's types.
#include <inttypes.h>
#include <lockstep/world.h>
#include <stdio.h>

// ---- The game: weights swing on springs.

#define WEIGHTS 3000

LS_COMPONENT(Weight, (fixed, height), (fixed, speed), (fixed, mass));
LS_SINGLETON(Highest, (entity, weight));
LS_QUERY(weights, (read, Weight, weight));

static void hang_weights(ls_context *cx) {
    for (uint64_t i = 0; i < WEIGHTS; i++) {
        ls_fixed share = ls_random_between(cx, LS_NO_ENTITY, i, 0, LS_FIXED_ONE);
        ls_fixed mass = ls_fixed_lerp(LS_FIXED(1), LS_FIXED(9), share);
        LS_SPAWN(cx, LS_VALUE(Weight, .height = ls_fixed_sqrt(mass), .mass = mass));
    }
}

LS_SIMD_SYSTEM(swing, (write, Weight, weight)) {
    weight->speed -= ls_fixed_div(ls_fixed_mul(weight->height, LS_FIXED(0.05)), weight->mass);
    weight->height += weight->speed;
}

LS_TASK(find_highest, (lookup, Weight), (write_singleton, Highest, highest)) {
    ls_fixed most = LS_FIXED_MIN;
    LS_FOR_EACH(cx, weights, entity) {
        Weight weight;
        if (LS_GET(cx, entity, Weight, &weight) && weight.height > most) {
            most = weight.height;
            highest->weight = entity;
        }
    }
}

LS_GAME(.name = "springs", .rules_version = 1, .start = hang_weights,
        LS_SYSTEMS(swing, find_highest));

// ---- The program.

// Plays 30 ticks from a saved state. Neither the tuning nor these two policies can change the hash.
static bool play(ls_world *world, const ls_buffer *json, ls_tuning tuning, ls_policy policy,
                 ls_error *error) {
    ls_inputs *inputs = ls_inputs_create(ls_world_schema(world));
    bool ok = ls_world_restore_json(world, (const char *)json->data, json->size, error) &&
              ls_world_tune(world, &tuning, error) && ls_inputs_policy(inputs, policy, error);
    for (int tick = 0; ok && tick < 30; tick++) {
        ok = ls_world_step(world, inputs, error);
        ls_inputs_clear(inputs);
    }
    ls_inputs_destroy(inputs);
    Weight weight;
    if (ok && LS_WORLD_GET(world, LS_WORLD_SINGLETON(world, Highest)->weight, Weight, &weight))
        printf("hash %016" PRIx64 " highest %.4f\n", ls_world_hash(world),
               ls_fixed_to_double(weight.height));
    return ok;
}

static bool play_three_ways(ls_world *world, ls_pool *pool, ls_error *error) {
    ls_buffer json = {0};
    ls_world_save_json(world, &json);
    ls_world_clear(world);
    printf("cleared to %" PRIu32 "\n", ls_world_count(world, NULL));

    ls_tuning threaded = ls_tuning_defaults();
    threaded.executor = ls_pool_executor(pool);
    ls_tuning plain = threaded;
    plain.parallel_threshold = WEIGHTS + 1;
    plain.max_simd = LS_SIMD_SCALAR;
    bool ok = play(world, &json, ls_tuning_defaults(), LS_POLICY_SERIAL, error) &&
              play(world, &json, threaded, LS_POLICY_DETERMINISTIC, error) &&
              play(world, &json, plain, LS_POLICY_DETERMINISTIC, error);
    ls_buffer_free(&json);
    return ok;
}

int main(void) {
    ls_error error;
    ls_pool *pool = ls_pool_create(0, &error);
    ls_world *world = pool ? ls_world_create(&ls_game_module, NULL, &error) : NULL;
    bool ok = world && play_three_ways(world, pool, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    ls_world_destroy(world);
    ls_pool_destroy(pool);
    return !ok;
}
