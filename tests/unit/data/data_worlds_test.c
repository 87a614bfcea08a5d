// Data and enums in a world: who reads them, what is shared, and what is refused.
#include "unit/engine/trial.h"

#include "games/depot/depot.h"
#include "schema/data.h"
#include "schema/json.h"

extern const ls_game ls_game_module;

static ls_error error;

static ls_data *load(const ls_game *game, const char *name, const char *text, const ls_data *base) {
    return ls_data_load(game, &(ls_data_file){NULL, name, text, strlen(text)}, 1, base, &error);
}

static ls_world *create(const ls_data *data, const ls_buffer *snapshot) {
    ls_world_options options = ls_world_defaults();
    options.data = data;
    options.snapshot = snapshot ? snapshot->data : NULL;
    options.snapshot_size = snapshot ? snapshot->size : 0;
    return ls_world_create(&ls_game_module, &options, &error);
}

TEST(hooks_systems_and_jobs_read_the_data) {
    for (ls_policy policy = LS_POLICY_SERIAL; policy <= LS_POLICY_DETERMINISTIC; policy++) {
        ls_world_options options = ls_world_defaults();
        options.policy = policy;
        options.data = load(&ls_game_module, "folder/secrets.json", "{\"bonus\": 7}", NULL);
        ls_world *world = ls_world_create(&ls_game_module, &options, &error);
        ls_data_release(options.data);
        assert_ok(world, error);
        assert_int_equal(ls_world_count(world, LS_TYPE(Unit)), 3);
        for (int tick = 0; tick < 6; tick++)
            assert_ok(ls_world_step(world, NULL, &error), error);
        assert_int_equal(LS_WORLD_SINGLETON(world, Totals)->bonus, 6 * 7);
        assert_int_equal(LS_WORLD_SINGLETON(world, Totals)->tiles, 1 + 2 + 300 + 4 + 5 + 6);
        const Kind *last = &LS_WORLD_SINGLETON(world, Units)->kinds.items[2];
        assert_string_equal(last->name, "\xc3\x89"
                                        "claireur");
        assert_true(last->price == 0.1 && last->speed == LS_FIXED(1.125) && last->flies);
        assert_int_equal(ls_world_hash(world), ls_world_hash_from_scratch(world));
        ls_world_destroy(world);
    }
}

TEST(copies_share_the_data_and_a_snapshot_holds_only_its_hash) {
    ls_buffer text = {0}, small = {0}, large = {0};
    for (int i = 0; i < 20000; i++)
        ls_write_format(&text, "%c%d", i ? ',' : '[', i);
    ls_write_text(&text, "]");
    ls_data *data = load(&ls_game_module, "secrets", (const char *)text.data, NULL);
    ls_world *plain = create(NULL, NULL), *world = create(data, NULL);
    ls_data_release(data);
    ls_world_save(plain, &small);
    ls_world_save(world, &large);
    assert_int_equal(small.size, large.size);
    // No system reads the codes, and still they are part of the state.
    assert_int_not_equal(ls_world_hash(plain), ls_world_hash(world));

    ls_world *copy = create(ls_world_data(world), &large);
    assert_ok(copy, error);
    assert_ptr_equal(LS_WORLD_SINGLETON(copy, Secrets), LS_WORLD_SINGLETON(world, Secrets));
    assert_int_equal(ls_world_hash(copy), ls_world_hash(world));
    ls_world_destroy(world);
    assert_int_equal(LS_WORLD_SINGLETON(copy, Secrets)->codes.items[19999], 19999);

    assert_false(ls_world_restore(plain, large.data, large.size, &error));
    assert_contains(error.message, "saved with other data");
    text.size = 0;
    ls_world_save_json(copy, &text);
    assert_false(ls_world_restore_json(plain, (const char *)text.data, text.size, &error));
    assert_contains(error.message, "`data_hash`");
    memset(strstr((char *)text.data, "\"data_hash\""), ' ', strlen("\"data_hash\":\"\",") + 16);
    assert_ok(ls_world_restore_json(plain, (const char *)text.data, text.size, &error), error);

    ls_world_destroy(plain);
    ls_world_destroy(copy);
    ls_buffer_free(&text);
    ls_buffer_free(&small);
    ls_buffer_free(&large);
}

TEST(a_type_without_a_file_comes_from_the_base_and_then_from_the_game) {
    ls_data *base = load(&ls_game_module, "units.json", "[{}]", NULL);
    ls_data *data = load(&ls_game_module, "secrets.json", "{\"bonus\": 1}", base);
    ls_world *world = create(data, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Units)->kinds.count, 1);
    assert_int_equal(LS_WORLD_SINGLETON(world, Map)->width, 3);
    assert_int_equal(LS_WORLD_SINGLETON(world, Secrets)->bonus, 1);

    ls_game bare = ls_game_module;
    bare.default_data = NULL;
    assert_null(ls_world_create(&bare, NULL, &error));
    assert_contains(error.message, "the data `Map` has no file");
    ls_game other = {LS_GAME_HEADER, .name = "other", LS_TYPES(Secrets)};
    ls_world_options options = ls_world_defaults();
    options.data = data;
    assert_null(ls_world_create(&other, &options, &error));
    assert_contains(error.message, "loaded for other types");
    ls_world_destroy(world);
    ls_data_release(base);
    ls_data_release(data);
}

LS_STRUCT(Block, (array(u8, 1 << 20), bytes));
LS_DATA(Blocks, (span(nested(Block)), blocks));

TEST(data_may_reach_its_limit_and_not_pass_it) {
    ls_game game = {LS_GAME_HEADER, .name = "large", LS_TYPES(Blocks)};
    ls_buffer text = {0};
    for (int i = 0; i < 63; i++)
        ls_write_text(&text, i ? ",{}" : "[{}");
    ls_write_text(&text, "]");
    ls_data *data = load(&game, "blocks", (const char *)text.data, NULL);
    assert_int_equal(ls_data_bytes(data, LS_DATA_WHOLE).size, 4 + (63 << 20));
    ls_data_release(data);
    text.size--;
    ls_write_text(&text, ",{}]");
    assert_null(load(&game, "blocks", (const char *)text.data, NULL));
    assert_int_equal(error.status, LS_ERROR_LIMIT);
    assert_contains(error.message, "64 MiB");
    ls_buffer_free(&text);
}

TEST(damaged_bytes_are_refused_or_are_a_valid_value) {
    ls_world *world = create(NULL, NULL);
    ls_buffer encoded = {0}, mutant = {0}, json = {0};
    ls_schema_encode(ls_world_schema(world), &encoded);
    ls_schema *schema = ls_schema_decode(ls_buffer_bytes(&encoded), &error);
    assert_ok(schema, error);
    assert_int_equal(schema->fingerprint, ls_world_schema(world)->fingerprint);
    ls_bytes whole = ls_data_bytes(ls_world_data(world), LS_DATA_WHOLE);
    uint32_t accepted = 0;
    for (size_t at = 0; at < whole.size; at++) {
        assert_null(ls_data_decode(schema, (ls_bytes){whole.data, at}, &error));
        ls_write_bytes(&mutant, whole.data, whole.size);
        mutant.data[at] ^= 0x82;
        ls_data *data = ls_data_take(schema, LS_DATA_WHOLE, &mutant, &error);
        for (const ls_layout *type = NULL;
             data && (type = ls_next_data_type(schema, LS_DATA_WHOLE, type));) {
            json.size = 0;
            ls_data_write_json(data, type, &json);
            ls_data *again = load(&ls_game_module, type->name, (const char *)json.data, data);
            assert_ok(again, error);
            assert_int_equal(ls_data_hash(again, LS_DATA_WHOLE), ls_data_hash(data, LS_DATA_WHOLE));
            ls_data_release(again);
        }
        accepted += data != NULL;
        ls_data_release(data);
    }
    assert_in_range(accepted, 50, whole.size - 50);
    ls_schema_destroy(schema);
    ls_buffer_free(&encoded);
    ls_buffer_free(&json);
    ls_world_destroy(world);
}

LS_SINGLETON(Loose, (span(u8), bytes));
LS_DATA(Linked, (entity, first));
LS_DATA(Shy, (u8, secret, LS_SERVER_ONLY));
LS_SINGLETON(Outer, (nested(Secrets), inner));
LS_SINGLETON(Twice, (u8, value, LS_NAMES("a b a")));
LS_SINGLETON(Wide, (u16, value, LS_NAMES("a b")));
LS_SINGLETON(Past, (enum(Weapon), value, LS_RANGE(1, 3)));

LS_TASK(scribble, (write_singleton, Secrets, secrets)) { secrets->bonus++; }

static void write_in_hook(ls_context *cx) { LS_WRITE_SINGLETON(cx, Secrets)->bonus++; }

TEST(an_authors_mistakes_are_named) {
    assert_refused(GAME(LS_TYPES(Loose)), WORDS("only a data type may have a span"));
    assert_refused(GAME(LS_TYPES(Linked)), WORDS("before any entity exists"));
    assert_refused(GAME(LS_TYPES(Shy)), WORDS("with the flag LS_HIDDEN"));
    assert_refused(GAME(LS_TYPES(Outer)), WORDS("cannot be nested"));
    assert_refused(GAME(LS_TYPES(Twice)), WORDS("two of its values are named `a`"));
    assert_refused(GAME(LS_TYPES(Wide)), WORDS("needs a u8"));
    assert_refused(GAME(LS_TYPES(Past)), WORDS("LS_RANGE(1, 3) does not fit a field of type enum"));
    assert_refused(GAME(LS_SYSTEMS(scribble)), WORDS("`Secrets` is declared as data"));
    assert_refused(GAME(LS_TYPES(Secrets), .start = write_in_hook),
                   WORDS("`Secrets` is declared as data"));
}

TEST(a_path_reaches_into_lists_and_an_enum_goes_by_its_names) {
    ls_schema *schema = ls_schema_create(&ls_game_module, &error);
    const ls_layout *rules = schema->settings;
    uint8_t packed[64];
    memcpy(packed, rules->defaults, rules->size);
    static const char *const accepted[][2] = {{"units[0].damage", "7"},
                                              {"units[1].weapon", "long_bow"},
                                              {"units[0].weapon", "1"},
                                              {"pair[1]", "9"},
                                              {"units[2]", "{\"damage\": -1}"}};
    static const char *const refused[][3] = {
        {"units[1].damage", "1", "Setup.units has 0 items, so set [0] first"},
        {"units[3].damage", "1", "an index from [0] to [2]"},
        {"units[-1]", "{}", "an index from [0] to [2]"},
        {"units[0", "{}", "an index from [0] to [2]"},
        {"units.damage", "1", "needs an index"},
        {"units[0]damage", "1", "expected `.` or `[`"},
        {"units[0].damag", "1", "Setup.units[0] has no field `damag`; did you mean `damage`?"},
        {"favourite[0]", "1", "is no array or list"},
        {"favourite", "sword", "`sword` is unknown; expected one of `rifle`, `rocket`, `long_bow`"},
        {"favourite", "3", "outside its range"}};
    for (size_t i = 0; i < LS_COUNT_OF(refused); i++) {
        assert_false(ls_value_assign(rules, refused[i][0], refused[i][1], packed, &error));
        assert_contains(error.message, refused[i][2]);
        assert_memory_equal(packed, rules->defaults, rules->size);
    }
    for (size_t i = 0; i < LS_COUNT_OF(accepted); i++)
        assert_ok(ls_value_assign(rules, accepted[i][0], accepted[i][1], packed, &error), error);
    ls_buffer json = {0};
    packed[0] = LS_ENUM_COUNT(Weapon); // A system may store a value that has no name.
    ls_json_write_value(&json, rules, packed);
    assert_string_equal(json.data,
                        "{\"favourite\":3,\"units\":[{\"weapon\":\"rocket\",\"damage\":7},"
                        "{\"weapon\":\"long_bow\",\"damage\":2},{\"weapon\":\"rifle\",\"damage\":-"
                        "1}],\"pair\":[0,9]}");
    ls_buffer_free(&json);
    ls_schema_destroy(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hooks_systems_and_jobs_read_the_data),
        cmocka_unit_test(copies_share_the_data_and_a_snapshot_holds_only_its_hash),
        cmocka_unit_test(a_type_without_a_file_comes_from_the_base_and_then_from_the_game),
        cmocka_unit_test(data_may_reach_its_limit_and_not_pass_it),
        cmocka_unit_test(damaged_bytes_are_refused_or_are_a_valid_value),
        cmocka_unit_test(an_authors_mistakes_are_named),
        cmocka_unit_test(a_path_reaches_into_lists_and_an_enum_goes_by_its_names)};
    return RUN_TESTS(tests);
}
