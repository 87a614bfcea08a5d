// Snapshots and JSON worlds: restored, saved again, and stepped.
#include "fuzz.h"

#include "base/hash.h"
#include "games/bundled.h"
#include "sim/inspect.h"
#include "snapshot/diff.h"
#include "snapshot/snapshot.h"
#include "state_sender/capture.h"

enum { FLAGS_AT = 5, HAS_CHECKSUM = 1 };

void fuzz_repair_snapshot(uint8_t *bytes, size_t size) {
    if (size >= 16 && (bytes[FLAGS_AT] & HAS_CHECKSUM))
        ls_store_le(bytes + size - 8, ls_hash(bytes, size - 8), 8);
}

bool fuzz_dump(const ls_schema *schema, ls_bytes snapshot) {
    ls_arena arena = {0};
    ls_frame frame;
    ls_error error = {0};
    bool sound = fuzz_judge(ls_snapshot_read(schema, snapshot, &arena, &frame, &error), &error);
    if (sound) {
        ls_buffer text = {0};
        ls_snapshot_write_json(&frame, ls_frame_hash(&frame), &text, NULL, NULL);
        ls_frame_write_view_json(&frame, 0, &text);
        ls_find_nan(&frame);
        ls_buffer_free(&text);
    }
    ls_arena_free(&arena);
    return sound;
}

// What a world has accepted, it must save in a form that gives the same state again.
static void expect_round_trip(ls_world *world, bool as_json) {
    uint64_t hash = ls_world_hash(world);
    LS_ASSERT(hash == ls_world_hash_from_scratch(world));
    ls_buffer saved = {0};
    ls_error error;
    (as_json ? ls_world_save_json : ls_world_save)(world, &saved);
    if (!(as_json ? ls_world_restore_json(world, (const char *)saved.data, saved.size, &error)
                  : ls_world_restore(world, saved.data, saved.size, &error)))
        ls_abort(__FILE__, __LINE__, error.message);
    LS_ASSERT(hash == ls_world_hash(world));
    ls_buffer_free(&saved);
}

static bool restore_and_step(ls_world *world, ls_bytes bytes, bool is_json, bool through_json) {
    uint64_t before = ls_world_hash(world);
    ls_error error = {0};
    bool restored = is_json
                        ? ls_world_restore_json(world, (const char *)bytes.data, bytes.size, &error)
                        : ls_world_restore(world, bytes.data, bytes.size, &error);
    if (!fuzz_judge(restored, &error)) {
        LS_ASSERT(before == ls_world_hash_from_scratch(world));
        return false;
    }
    // A few bytes of JSON may leave a million slots free, which is allowed, and slow to print.
    expect_round_trip(world, through_json && ls_world_frame(world)->slot_count < 4096);
    if (fuzz_play(world, 2, NULL))
        expect_round_trip(world, false);
    return true;
}

static void compare_with_start(ls_world *world, ls_bytes bytes) {
    ls_buffer start = {0}, text = {0};
    ls_difference difference;
    ls_world_save(world, &start);
    if (ls_diff_snapshots(ls_world_schema(world), bytes, ls_buffer_bytes(&start), NULL, &difference,
                          NULL)) {
        ls_write_text(&text, "{\"differs\":true");
        ls_difference_write_json(&text, &difference, "here", "there");
        ls_write_text(&text, "}");
        fuzz_expect_json(&text);
    }
    ls_buffer_free(&start);
    ls_buffer_free(&text);
}

// A snapshot's input starts with a byte that chooses the game.
static ls_world *world_for(uint8_t choice) {
    static const struct {
        const char *game, *settings;
    } bundled[] = {{"arena", "{\"drones\":3,\"drones_per_player\":1,\"pickups\":3}"},
                   {"armies", "{\"units\":6}"},
                   {"life", NULL}};
    return choice < LS_COUNT_OF(bundled)
               ? fuzz_world(ls_bundled_game(bundled[choice].game), LS_POLICY_DETERMINISTIC,
                            bundled[choice].settings)
               : fuzz_world(&ls_game_medley, LS_POLICY_DETERMINISTIC, NULL);
}

enum { MEDLEY = 3 };

static bool run_snapshot(ls_bytes input) {
    if (!input.size)
        return false;
    ls_world *world = world_for(input.data[0]);
    ls_bytes bytes = {input.data + 1, input.size - 1};
    uint8_t *repaired = fuzz_copy(bytes);
    fuzz_repair_snapshot(repaired, bytes.size);
    bytes.data = repaired;
    bool is_medley = input.data[0] >= MEDLEY;
    if (is_medley) {
        compare_with_start(world, bytes);
        fuzz_dump(ls_world_schema(world), bytes);
    }
    bool restored = restore_and_step(world, bytes, false, is_medley);
    ls_world_destroy(world);
    free(repaired);
    return restored;
}

static void sow_medley(const fuzz_seeds *seeds, bool as_json) {
    for (int best_effort = 0; best_effort < 2; best_effort++) {
        ls_world *world = fuzz_world(
            &ls_game_medley, best_effort ? LS_POLICY_BEST_EFFORT : LS_POLICY_DETERMINISTIC, NULL);
        for (int tick = 0; tick < 3; tick++) {
            ls_buffer seed = {0};
            if (!as_json)
                ls_write_u8(&seed, MEDLEY);
            (as_json ? ls_world_save_json : ls_world_save)(world, &seed);
            fuzz_sow(seeds, &seed);
            LS_ASSERT(fuzz_play(world, 1, NULL));
        }
        ls_world_destroy(world);
    }
}

static void sow_snapshots(const fuzz_seeds *seeds) {
    sow_medley(seeds, false);
    for (uint8_t choice = 0; choice < (uint8_t)MEDLEY; choice++) {
        ls_world *world = world_for(choice);
        LS_ASSERT(fuzz_play(world, 8, NULL));
        ls_buffer seed = {0};
        ls_write_u8(&seed, choice);
        ls_world_save(world, &seed);
        fuzz_sow(seeds, &seed);
        ls_world_destroy(world);
    }
}

// ---- States that are well formed, and that a bundled game's rules would never reach. After the
// byte for the game, a piece's kind is a type, and its payload a column and a pattern to fill it
// with.

static void fill(const void *column, size_t size, ls_bytes pattern) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)column)[i] = pattern.data[i % pattern.size];
}

static void overwrite(const ls_frame *frame, const ls_layout *type, uint32_t place,
                      ls_bytes pattern) {
    const ls_column *column = &type->columns[place];
    if (frame->singletons[type->id])
        fill((const uint8_t *)frame->singletons[type->id] + column->offset, column->size, pattern);
    for (const ls_frame_table *table = frame->tables; table < frame->tables + frame->table_count;
         table++)
        for (uint32_t i = 0; i < table->component_count; i++)
            if (table->components[i].layout == type)
                fill(table->components[i].columns[place], (size_t)table->rows * column->size,
                     pattern);
}

static bool run_rules(ls_bytes input) {
    if (!input.size)
        return false;
    ls_world *world = world_for(input.data[0] % MEDLEY);
    const ls_schema *schema = ls_world_schema(world);
    ls_buffer state = {0};
    ls_arena arena = {0};
    ls_frame frame;
    LS_ASSERT(fuzz_play(world, 2, NULL));
    ls_world_save_unchecked(world, &state);
    LS_ASSERT(ls_snapshot_read(schema, ls_buffer_bytes(&state), &arena, &frame, NULL));
    bool filled = false;
    for (fuzz_pieces piece = {{input.data + 1, input.size - 1}}; fuzz_next_piece(&piece);) {
        if (piece.kind >= schema->type_count || piece.size < 2 ||
            piece.data[0] >= schema->types[piece.kind].column_count)
            continue;
        overwrite(&frame, &schema->types[piece.kind], piece.data[0],
                  (ls_bytes){piece.data + 1, piece.size - 1});
        filled = true;
    }
    bool restored = filled && ls_world_restore(world, state.data, state.size, NULL);
    if (restored)
        fuzz_play(world, 8, NULL);
    ls_arena_free(&arena);
    ls_buffer_free(&state);
    ls_world_destroy(world);
    return restored;
}

// One seed for each game and extreme, which fills every column that can hold it.
static void sow_rules(const fuzz_seeds *seeds) {
    static const uint8_t extremes[] = {0x7f, 0x80, 0xff};
    for (size_t i = 0; i < MEDLEY * sizeof extremes; i++) {
        ls_world *world = world_for((uint8_t)(i % MEDLEY));
        const ls_schema *schema = ls_world_schema(world);
        ls_buffer seed = {0};
        ls_write_u8(&seed, (uint8_t)(i % MEDLEY));
        for (uint32_t id = 0; id < schema->type_count; id++) {
            const ls_layout *type = &schema->types[id];
            bool is_state = type->role == LS_ROLE_COMPONENT || type->role == LS_ROLE_SINGLETON;
            for (uint32_t place = 0; is_state && place < type->column_count; place++)
                if (!type->columns[place].content ||
                    type->columns[place].content == LS_NEEDS_PACKING)
                    fuzz_write_piece(
                        &seed, id,
                        (ls_bytes){(uint8_t[]){(uint8_t)place, extremes[i / MEDLEY]}, 2});
        }
        fuzz_sow(seeds, &seed);
        ls_world_destroy(world);
    }
}

// ---- JSON.

static bool run_json(ls_bytes input) {
    ls_world *world = world_for(MEDLEY);
    bool restored = restore_and_step(world, input, true, true);
    ls_world_destroy(world);
    return restored;
}

static void sow_json(const fuzz_seeds *seeds) { sow_medley(seeds, true); }

const fuzz_target fuzz_snapshot = {"snapshot", sow_snapshots, run_snapshot};
const fuzz_target fuzz_rules = {"rules", sow_rules, run_rules};
const fuzz_target fuzz_json = {"json", sow_json, run_json};
