#include "data_file/load.h"

#include "base/memory.h"
#include "base/module_abi.h"
#include "base/text.h"
#include "data_file/draft.h"
#include <stdio.h>

const ls_layout *ls_find_data_type(const ls_schema *schema, const char *name, ls_error *error) {
    const ls_layout *found = NULL;
    ls_buffer all = {0};
    for (const ls_layout *type = NULL; (type = ls_next_data_type(schema, LS_DATA_WHOLE, type));) {
        if (found ? !strcmp(type->name, name) : ls_same_name(type->name, name))
            found = type;
        ls_write_format(&all, "%s`%s`", all.size ? ", " : "", type->name);
    }
    if (!found)
        ls_error_set(error, LS_ERROR_INVALID, "%s has no data type named `%.64s`; it has %s",
                     schema->game, name, all.size ? (const char *)all.data : "none");
    ls_buffer_free(&all);
    return found;
}

static const char *base_name(const char *path) {
    for (size_t size; path[size = strcspn(path, "/\\")];)
        path += size + 1;
    return path;
}

static const char *name_of(const ls_data_file *file) {
    return file->name ? file->name : file->type ? file->type : "a file with no name";
}

// Puts each file at its type's id.
static bool place_files(const ls_schema *schema, const ls_data_file *files, uint32_t count,
                        const ls_data_file **by_type, ls_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        const char *name = name_of(&files[i]), *base = base_name(name);
        char stem[2 * LS_MAX_NAME_BYTES];
        (void)snprintf(stem, sizeof stem, "%.*s", (int)strcspn(base, "."), base);
        const ls_layout *type =
            ls_find_data_type(schema, files[i].type ? files[i].type : stem, error);
        if (!type)
            return REFUSE(error, "%s: %s%s", name, error->message,
                          files[i].type ? "" : "; name the file after its type");
        if (by_type[type->id])
            return REFUSE(error, "%s and %s are both given for `%s`", name_of(by_type[type->id]),
                          name, type->name);
        by_type[type->id] = &files[i];
    }
    return true;
}

static bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && ls_same_name(dot, extension);
}

static bool starts_with(ls_bytes text, const char *start) {
    return text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static bool is_json(const char *name, ls_bytes text) {
    if (has_extension(name, "csv") || has_extension(name, "tsv"))
        return false;
    size_t at = 0;
    while (at + 1 < text.size && strchr(" \t\r\n", text.data[at]))
        at++;
    return has_extension(name, "json") || has_extension(name, "tmj") || text.data[at] == '{' ||
           text.data[at] == '[';
}

static bool read_file(ls_draft *draft, const ls_data_file *file, ls_error *error) {
    ls_bytes text = {file->bytes, file->size};
    if (text.size > LS_MAX_DATA_BYTES)
        return LS_FAIL(error, LS_ERROR_LIMIT, "a data file has at most %d MiB",
                       LS_MAX_DATA_BYTES >> 20);
    size_t mark = ls_utf8_mark_size(text.data, text.size);
    if (text.size == mark)
        return REFUSE(error, "the file is empty");
    text = (ls_bytes){text.data + mark, text.size - mark};
    if (starts_with(text, "<?xml"))
        return REFUSE(error, "this is XML; in Tiled, export the map as JSON (.tmj)");
    if (memchr(text.data, 0, text.size))
        return REFUSE(error, "this is not UTF-8 text; save a sheet as \"CSV UTF-8\", and JSON as "
                             "UTF-8");
    if (!is_json(name_of(file), text))
        return ls_read_csv_data(draft, text, error);
    json_t *root = ls_json_parse(text.data, text.size, error);
    bool read = root && (ls_is_tiled_map(root) ? ls_read_tiled_data(draft, root, error)
                                               : ls_read_json_data(draft, root, error));
    json_decref(root);
    return read;
}

static bool write_value(const ls_layout *type, const ls_data_file *file, ls_buffer *out,
                        ls_error *error) {
    if (!file && !(type->flags & LS_OPTIONAL))
        return REFUSE(error, "the data `%s` has no file; give it one, as with --data %s=FILE",
                      type->name, type->name);
    ls_draft draft = ls_draft_begin(type, out);
    bool read =
        !file || read_file(&draft, file, error) || LS_FAIL_WITHIN(error, "%s", name_of(file));
    ls_draft_finish(&draft, out);
    return read;
}

static bool write_values(const ls_game *game, const ls_schema *schema, const ls_data_file *files,
                         uint32_t file_count, const ls_data *base, ls_buffer *out,
                         ls_error *error) {
    const ls_data_file *given[LS_MAX_TYPES] = {0}, *defaults[LS_MAX_TYPES] = {0};
    const ls_data_file *shipped = game ? ls_game_widened(game).default_data : NULL;
    uint32_t shipped_count = 0;
    while (shipped && shipped[shipped_count].name)
        shipped_count++;
    if ((base && !ls_data_suits(base, schema, error)) ||
        !place_files(schema, files, file_count, given, error))
        return false;
    if (!place_files(schema, shipped, shipped_count, defaults, error))
        return LS_FAIL(error, LS_ERROR_GAME, "the game's default data: %s", error->message);
    for (const ls_layout *type = NULL; (type = ls_next_data_type(schema, LS_DATA_WHOLE, type));) {
        const ls_data_file *file = given[type->id];
        ls_bytes kept = ls_data_value_bytes(base, type);
        if (base && !file)
            ls_write_bytes(out, kept.data, kept.size);
        else if (!write_value(type, file ? file : defaults[type->id], out, error))
            return false;
    }
    return true;
}

ls_data *ls_data_from_files(const ls_game *game, const ls_schema *schema, const ls_data_file *files,
                            uint32_t file_count, const ls_data *base, ls_error *error) {
    ls_buffer bytes = {0};
    ls_error unwanted;
    if (write_values(game, schema, files, file_count, base, &bytes, error ? error : &unwanted))
        return ls_data_take(schema, LS_DATA_WHOLE, &bytes, error);
    ls_buffer_free(&bytes);
    return NULL;
}

ls_data *ls_data_load(const ls_game *game, const ls_data_file *files, uint32_t file_count,
                      const ls_data *base, ls_error *error) {
    ls_schema *schema = ls_schema_create(game, error);
    ls_data *data =
        schema ? ls_data_from_files(game, schema, files, file_count, base, error) : NULL;
    ls_schema_destroy(schema);
    return data;
}

static bool check_contents(json_t *files, ls_error *error) {
    if (!json_is_object(files))
        return REFUSE(error, "`data` must be an object, by type name");
    const char *type;
    json_t *value;
    json_object_foreach(files, type, value) {
        if (!json_is_string(value) && !json_is_object(value) && !json_is_array(value))
            return REFUSE(error, "data: %.64s: give the file's text as a string, or its JSON",
                          type);
    }
    return true;
}

ls_data *ls_data_from_json(const ls_schema *schema, json_t *contents, const ls_data *base,
                           ls_error *error) {
    if (!check_contents(contents, error))
        return NULL;
    ls_data_file *files = ls_allocate(json_object_size(contents), sizeof *files);
    ls_buffer *dumps = ls_allocate(json_object_size(contents), sizeof *dumps);
    uint32_t count = 0;
    const char *type;
    json_t *value;
    json_object_foreach(contents, type, value) {
        ls_buffer *dump = &dumps[count];
        if (!json_is_string(value))
            ls_json_write_parsed(dump, value);
        files[count++] = dump->size ? (ls_data_file){type, type, dump->data, dump->size}
                                    : (ls_data_file){type, type, json_string_value(value),
                                                     json_string_length(value)};
    }
    ls_data *data = ls_data_from_files(NULL, schema, files, count, base, error);
    if (!data)
        ls_error_prefix(error, "data");
    while (count--)
        ls_buffer_free(&dumps[count]);
    ls_free(dumps);
    ls_free(files);
    return data;
}
