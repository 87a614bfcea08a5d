// Data files of each format, and the bytes that a recording or a server gives for them.
#include "fuzz.h"

#include "default_data.h"
#include "games/depot/depot.h"
#include "schema/data.h"

static const ls_game game = {LS_GAME_HEADER, .name = "depot", LS_TYPES(Map, Units),
                             .default_data = default_data};

enum { MAP_FILE, UNITS_FILE, BYTES, FORMS };

// The first byte gives the form of the rest. What is accepted must print as JSON that loads the
// same.
static bool run(ls_bytes input) {
    if (!input.size)
        return false;
    ls_schema *schema = ls_schema_create(&game, NULL);
    unsigned form = input.data[0] % FORMS;
    ls_data_file file = {form == MAP_FILE ? "Map" : "Units", NULL, input.data + 1, input.size - 1};
    ls_error error = {0};
    ls_data *data = form == BYTES
                        ? ls_data_decode(schema, (ls_bytes){file.bytes, file.size}, &error)
                        : ls_data_load(&game, &file, 1, NULL, &error);
    for (const ls_layout *type = NULL;
         data && (type = ls_next_data_type(schema, LS_DATA_WHOLE, type));) {
        ls_buffer json = {0};
        ls_data_write_json(data, type, &json);
        ls_data *again = ls_data_load(
            &game, &(ls_data_file){type->name, NULL, json.data, json.size}, 1, data, NULL);
        LS_ASSERT(ls_data_hash(again, LS_DATA_WHOLE) == ls_data_hash(data, LS_DATA_WHOLE));
        ls_data_release(again);
        ls_buffer_free(&json);
    }
    ls_data_release(data);
    ls_schema_destroy(schema);
    return fuzz_judge(data != NULL, &error);
}

static void sow(const fuzz_seeds *seeds) {
    ls_data *data = ls_data_load(&game, NULL, 0, NULL, NULL);
    for (uint8_t form = 0; form < (uint8_t)FORMS; form++) {
        ls_bytes rest = form == BYTES
                            ? ls_data_bytes(data, LS_DATA_WHOLE)
                            : (ls_bytes){default_data[form].bytes, default_data[form].size};
        ls_buffer seed = {0};
        ls_write_u8(&seed, form);
        ls_write_bytes(&seed, rest.data, rest.size);
        fuzz_sow(seeds, &seed);
    }
    ls_data_release(data);
}

const fuzz_target fuzz_data_file = {"data_file", sow, run};
