// What JavaScript needs beside world.h. It passes values and options as JSON or as plain arguments,
// so that it knows the layout of no struct that may grow.
#include "base/memory.h"
#include "schema/json.h"
#include "schema/values.h"
#include "sim/wasm/game.h"
#include <lockstep/world.h>

// The engine checks the rest of the game when it makes a world.
LS_API void ls_js_describe_game(ls_buffer *out) {
    ls_write_text(out, "{\"name\":");
    ls_json_write_string(out, ls_game_module.name ? ls_game_module.name : "");
    ls_write_format(out, ",\"rulesVersion\":%u}", ls_game_module.rules_version);
}

// Data types that have no file take the game's default data.
LS_API ls_world *ls_js_world_create(uint64_t seed, const char *settings_json,
                                    const ls_data_file *files, uint32_t file_count,
                                    ls_error *error) {
    ls_world_options options = ls_world_defaults();
    options.seed = seed;
    options.settings_json = settings_json;
    options.data =
        file_count ? ls_data_load(&ls_game_module, files, file_count, NULL, error) : NULL;
    if (file_count && !options.data)
        return NULL;
    ls_world *world = ls_world_create(&ls_game_module, &options, error);
    ls_data_release(options.data);
    return world;
}

static const ls_layout *find_input(const ls_schema *schema, const char *order, ls_error *error) {
    if (!schema)
        ls_error_set(error, LS_ERROR_INVALID, "the client has not joined a room yet");
    else if (order)
        return ls_schema_find_role(schema, order, LS_ROLE_ORDER, error);
    else if (!schema->input)
        ls_error_set(error, LS_ERROR_INVALID, "the game declares no LS_INPUT");
    return schema ? schema->input : NULL;
}

// A value of the order with this name, or for NULL of the held input. Fields that the JSON object
// leaves out get their defaults. The value lasts until the next call.
LS_API const ls_value *ls_js_parse_input(const ls_schema *schema, const char *order,
                                         const char *json, ls_error *error) {
    static ls_value value;
    const ls_layout *layout = find_input(schema, order, error);
    if (!layout)
        return NULL;
    uint8_t *packed = memcpy(ls_allocate(layout->size, 1), layout->defaults, layout->size);
    json_t *object = json_loads(json, 0, NULL);
    bool parsed = json_is_object(object)
                      ? ls_json_read_value(layout, object, LS_CHECK_RANGES, packed, error)
                      : LS_FAIL(error, LS_ERROR_INVALID, "give `%s` as an object", layout->name);
    if (parsed) {
        ls_value_free(&value);
        value = ls_value_from_packed(layout, packed);
    }
    json_decref(object);
    ls_free(packed);
    return parsed ? &value : NULL;
}
