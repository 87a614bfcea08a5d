#include "cli/game_flags.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
#include "data_file/load.h"
#include "os/file.h"
#include "schema/json.h"
#include "schema/values.h"
#include <stdio.h>

enum { MAX_SETTINGS_FILE_BYTES = 1 << 20 };

void ls_write_game_flags(ls_buffer *out, const ls_game_flags *flags) {
    if (!flags->game && !flags->games)
        return;
    ls_write_text(out, flags->game ? " --game " : " --games ");
    ls_write_argument(out, flags->game ? flags->game : flags->games);
}

// ---- Settings.

static bool assign(const ls_schema *schema, const char *assignment, uint8_t *packed,
                   ls_error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return LS_FAIL(error, LS_ERROR_INVALID, "write it as KEY=VALUE");
    if (!schema->settings)
        return LS_FAIL(error, LS_ERROR_INVALID, "%s has no settings", schema->game);
    char *key = ls_copy_text(assignment);
    size_t key_size = (size_t)(equals - assignment);
    while (key_size && key[key_size - 1] == ' ')
        key_size--;
    key[key_size] = 0;
    bool assigned =
        ls_value_assign(schema->settings, key, equals + 1 + strspn(equals + 1, " "), packed, error);
    free(key);
    return assigned;
}

static bool read_settings_file(const ls_schema *schema, const char *path, uint8_t *packed,
                               ls_error *error) {
    if (!schema->settings)
        return LS_FAIL(error, LS_ERROR_INVALID, "--settings: %s has no settings", schema->game);
    ls_buffer text = {0};
    if (!ls_read_file(path, MAX_SETTINGS_FILE_BYTES, &text, error)) {
        ls_buffer_free(&text);
        return false;
    }
    json_t *json = ls_json_parse(text.data, text.size, error);
    bool read = json && ls_json_read_value(schema->settings, json, LS_CHECK_RANGES, packed, error);
    json_decref(json);
    ls_buffer_free(&text);
    return read || LS_FAIL_WITHIN(error, "%s", path);
}

static bool change_settings(const ls_game_flags *flags, const ls_schema *schema, uint8_t *packed,
                            ls_error *error) {
    if (flags->settings && !read_settings_file(schema, flags->settings, packed, error))
        return false;
    for (uint32_t i = 0; i < flags->set.count; i++)
        if (!assign(schema, flags->set.items[i], packed, error))
            return LS_FAIL_WITHIN(error, "--set %s", flags->set.items[i]);
    return true;
}

// ---- Data.

// The caller frees the file's `type` and `bytes`. A bare path is named after its type.
static bool read_data_file(const char *flag, ls_data_file *file, ls_error *error) {
    size_t size = strcspn(flag, "=/\\");
    file->name = flag;
    if (flag[size] == '=') {
        char *type = ls_copy_text(flag);
        type[size] = 0;
        file->type = type;
        file->name = flag + size + 1 + strspn(flag + size + 1, " ");
    }
    ls_buffer text = {0};
    bool read = ls_read_file(file->name, LS_MAX_DATA_BYTES, &text, error);
    file->bytes = text.data;
    file->size = text.size;
    return read || LS_FAIL_WITHIN(error, "--data");
}

static bool load_data(const ls_text_list *flags, const ls_found_game *game, const ls_data *base,
                      const ls_data **data, ls_error *error) {
    if (!flags->count && !game->schema->has_data)
        return true;
    ls_data_file *files = ls_allocate(flags->count, sizeof *files);
    bool read = true;
    for (uint32_t i = 0; read && i < flags->count; i++)
        read = read_data_file(flags->items[i], &files[i], error);
    if (read)
        *data = ls_data_from_files(game->game, game->schema, files, flags->count, base, error);
    for (uint32_t i = 0; i < flags->count; i++) {
        free((void *)files[i].type);
        free((void *)files[i].bytes);
    }
    free(files);
    return *data != NULL;
}

static bool read_over(const ls_game_flags *flags, const ls_found_game *game, const uint8_t *base,
                      const ls_data *base_data, ls_match_settings *settings, ls_error *error) {
    const ls_layout *layout = game->schema->settings;
    *settings = (ls_match_settings){0};
    if (layout)
        settings->packed =
            memcpy(ls_allocate(1, layout->size), base ? base : layout->defaults, layout->size);
    if (!change_settings(flags, game->schema, settings->packed, error) ||
        !load_data(&flags->data, game, base_data, &settings->data, error)) {
        ls_match_settings_free(settings);
        return false;
    }
    settings->native = ls_value_from_packed(layout, settings->packed);
    return true;
}

bool ls_match_settings_read(const ls_game_flags *flags, const ls_found_game *game,
                            const uint8_t *base, ls_match_settings *settings, ls_error *error) {
    return (!flags->from_tick_given ||
            LS_FAIL(error, LS_ERROR_INVALID, "--from-tick needs --from")) &&
           read_over(flags, game, base, NULL, settings, error);
}

void ls_print_start_notes(ls_start_state *start) {
    ls_buffer *notes = &start->migration.notes;
    for (size_t at = 0, size = 0; at < notes->size; at += size + 1) {
        const char *line = (const char *)notes->data + at;
        size = strcspn(line, "\n");
        (void)fprintf(stderr, "%s: %.*s\n", start->path, (int)size, line);
    }
    notes->size = 0;
}

bool ls_match_settings_read_from(const ls_game_flags *flags, const ls_found_game *game,
                                 ls_start_state *start, ls_match_settings *settings,
                                 ls_error *error) {
    *settings = (ls_match_settings){0};
    bool read = ls_start_state_load(start, flags, game, error) &&
                read_over(flags, game, start->settings, start->data, settings, error);
    if (read && start->dump && start->data_hash && !flags->data.count &&
        start->data_hash != ls_data_hash(settings->data, LS_DATA_WHOLE))
        ls_write_text(&start->migration.notes, "its match had other data than the game's default, "
                                               "which is used; --data gives other files\n");
    ls_print_start_notes(start);
    return read;
}

void ls_match_settings_free(ls_match_settings *settings) {
    free(settings->packed);
    ls_value_free(&settings->native);
    ls_data_release(settings->data);
    *settings = (ls_match_settings){0};
}
