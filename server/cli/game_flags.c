#include "cli/game_flags.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
#include "schema/json.h"
#include "schema/values.h"

void ls_write_game_flags(ls_buffer *out, const ls_game_flags *flags) {
    if (!flags->game && !flags->games)
        return;
    ls_write_text(out, flags->game ? " --game " : " --games ");
    ls_write_printable(out, flags->game ? flags->game : flags->games);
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

bool ls_match_settings_read(const ls_game_flags *flags, const ls_schema *schema,
                            const uint8_t *base, ls_match_settings *settings, ls_error *error) {
    const ls_layout *layout = schema->settings;
    *settings = (ls_match_settings){0};
    if (layout)
        settings->packed =
            memcpy(ls_allocate(1, layout->size), base ? base : layout->defaults, layout->size);
    for (uint32_t i = 0; i < flags->set.count; i++) {
        if (!assign(schema, flags->set.items[i], settings->packed, error)) {
            ls_match_settings_free(settings);
            return LS_FAIL_WITHIN(error, "--set %s", flags->set.items[i]);
        }
    }
    settings->native = ls_value_from_packed(layout, settings->packed);
    return true;
}

void ls_match_settings_free(ls_match_settings *settings) {
    free(settings->packed);
    ls_value_free(&settings->native);
    *settings = (ls_match_settings){0};
}
