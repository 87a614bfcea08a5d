// Data files of each format, the `data` of a request, and the bytes that a recording or a server
// gives for them.
#include "fuzz.h"

#include "data_file/load.h"
#include "default_data.h"
#include "games/depot/depot.h"
#include "schema/data.h"
#include "schema/json.h"

// The kinds of cell, and the values of a Tiled object, that depot's types do not have.
LS_STRUCT(Parcel, (u64, id), (array(i16, 2), pair), (list(f32, 3), weights),
          (list(nested(Boost), 2), boosts), (nested(Boost), best), (f32, rotation, LS_DEFAULT(0)),
          (fixed, x, LS_DEFAULT(0)), (bool, visible, LS_DEFAULT(1)));
LS_DATA_WITH(Cargo, LS_OPTIONAL, (text(11), orientation), (span(nested(Parcel)), markers));

static const ls_game game = {LS_GAME_HEADER, .name = "depot", LS_TYPES(Map, Units, Cargo, Secrets),
                             .default_data = default_data};

// An input's first byte gives the form of the rest. The first four are a file of that type.
enum { MAP, UNITS, CARGO, SECRETS, REQUEST, BYTES, FORMS };

static const ls_schema *schema;
static const ls_data *defaults;

static void prepare(void) {
    if (!schema) {
        schema = ls_schema_create(&game, NULL);
        defaults = ls_data_load(&game, NULL, 0, NULL, NULL);
    }
}

static ls_data *load(unsigned form, ls_bytes bytes, ls_error *error) {
    static const char *const types[] = {"Map", "Units", "Cargo", "Secrets"};
    if (form == BYTES)
        return ls_data_decode(schema, bytes, error);
    if (form != REQUEST) {
        ls_data_file file = {types[form], NULL, bytes.data, bytes.size};
        return ls_data_from_files(&game, schema, &file, 1, defaults, error);
    }
    json_t *json = ls_json_parse(bytes.data, bytes.size, error);
    ls_data *data = json ? ls_data_from_json(schema, json, defaults, error) : NULL;
    json_decref(json);
    return data;
}

static void expect_same_from_json(const ls_data *data, const ls_layout *type) {
    ls_buffer json = {0};
    ls_error error;
    ls_data_write_json(data, type, &json);
    ls_data_file file = {type->name, NULL, json.data, json.size};
    ls_data *again = ls_data_from_files(&game, schema, &file, 1, data, &error);
    if (!again)
        ls_abort(__FILE__, __LINE__, error.message);
    LS_ASSERT(ls_data_hash(again, LS_DATA_WHOLE) == ls_data_hash(data, LS_DATA_WHOLE));
    ls_data_release(again);
    ls_buffer_free(&json);
}

static bool run(ls_bytes input) {
    if (!input.size)
        return false;
    prepare();
    ls_error error = {0};
    ls_data *data = load(input.data[0] % FORMS, (ls_bytes){input.data + 1, input.size - 1}, &error);
    for (const ls_layout *type = NULL;
         data && (type = ls_next_data_type(schema, LS_DATA_WHOLE, type));) {
        ls_bytes value = ls_data_value_bytes(data, type),
                 usual = ls_data_value_bytes(defaults, type);
        if (value.size != usual.size || memcmp(value.data, usual.data, value.size) != 0)
            expect_same_from_json(data, type);
    }
    ls_data_release(data);
    return fuzz_judge(data != NULL, &error);
}

static void sow_form(const fuzz_seeds *seeds, uint8_t form, ls_bytes rest) {
    ls_buffer seed = {0};
    ls_write_u8(&seed, form);
    ls_write_bytes(&seed, rest.data, rest.size);
    fuzz_sow(seeds, &seed);
}

// A file as it is, as the JSON that it prints as, and as bytes.
static void sow_file(const fuzz_seeds *seeds, uint8_t form, const char *type, ls_bytes file) {
    ls_error error;
    ls_buffer json = {0};
    ls_data *data = load(form, file, &error);
    if (!data)
        ls_abort(__FILE__, __LINE__, error.message);
    ls_data_write_json(data, ls_schema_find(schema, type), &json);
    sow_form(seeds, form, file);
    sow_form(seeds, form, ls_buffer_bytes(&json));
    sow_form(seeds, BYTES, ls_data_bytes(data, LS_DATA_WHOLE));
    ls_buffer_free(&json);
    ls_data_release(data);
}

static void sow(const fuzz_seeds *seeds) {
    prepare();
    ls_bytes map = {default_data[0].bytes, default_data[0].size};
    sow_file(seeds, MAP, "Map", map);
    sow_file(seeds, UNITS, "Units", (ls_bytes){default_data[1].bytes, default_data[1].size});
    sow_form(seeds, CARGO, map);
    sow_file(seeds, CARGO, "Cargo",
             fuzz_text("\xef\xbb\xbfParcels\r\nID;Pair;Weights;Boosts;best.weapon;X;visible\r\n"
                       "1.234.567;-1 2;0,5 1e3;\"[{\"\"damage\"\":1}]\";Long Bow;1 250,5;yes\r\n"));
    sow_file(seeds, SECRETS, "Secrets", fuzz_text("[1, \"18446744073709551615\"]"));
    sow_form(seeds, REQUEST,
             fuzz_text("{\"secrets\":{\"bonus\":2},\"Units\":\"name|weapon|health|speed|price|flies"
                       "\\nOx|rifle|5|1|2|n\"}"));
}

const fuzz_target fuzz_data_file = {"data_file", sow, run};
