// What an operator gives `serve` in files: a config file, a settings file, and a JSON dump to start
// from. No file that one of them names is opened.
#include "fuzz.h"

#include "cli/serve_flags.h"
#include "schema/json.h"
#include "schema/values.h"
#include <pwd.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// An input's first byte gives the form of the rest.
enum { CONFIG, SETTINGS, DUMP, DUMP_FOR_MEDLEY, FORMS };

// The linker sends these calls here. The first would print, and the second would ask the system's
// user database about each name that the fuzzer makes up.
int __wrap_ls_command_failed(const ls_command_line *line, const ls_error *error);
int __wrap_ls_command_failed(const ls_command_line *line LS_UNUSED, const ls_error *error) {
    fuzz_judge(false, error);
    return LS_EXIT_UNUSABLE;
}

struct passwd *__wrap_getpwnam(const char *name);
struct passwd *__wrap_getpwnam(const char *name) {
    static char home[] = "/home/ann";
    static struct passwd ann = {.pw_dir = home};
    return strcmp(name, "ann") == 0 ? &ann : NULL;
}

static const ls_found_game *found_game(bool medley) {
    static ls_found_game games[2] = {{&ls_game_sampler}, {&ls_game_medley}};
    if (!games[medley].schema)
        games[medley].schema = ls_schema_create(games[medley].game, NULL);
    return &games[medley];
}

// Settings that are accepted must be ones that a world takes.
static bool read_settings(const ls_game_flags *flags) {
    const ls_found_game *found = found_game(false);
    ls_match_settings settings;
    ls_error error = {0};
    if (!fuzz_judge(ls_match_settings_read(flags, found, NULL, &settings, &error), &error))
        return false;
    if (!ls_value_check(found->schema->settings, settings.packed, LS_CHECK_RANGES, &error))
        ls_abort(__FILE__, __LINE__, error.message);
    ls_match_settings_free(&settings);
    return true;
}

static bool read_config(char *path) {
    char command[] = "serve", flag[] = "--config";
    ls_serve_flags flags;
    if (!ls_serve_flags_parse(&flags, 3, (char *[]){command, flag, path, NULL}))
        return false;
    const ls_buffer *warnings = &flags.hosting.warnings;
    for (size_t at = 0; at < warnings->size; at += strlen((char *)warnings->data + at) + 1)
        fuzz_expect_printable((char *)warnings->data + at);
    bool read = !flags.shared.set.count || read_settings(&(ls_game_flags){.set = flags.shared.set});
    ls_buffer_free(&flags.hosting.warnings);
    ls_command_line_free(&flags.line);
    return read;
}

// As a room does with the state of --from.
static bool start_match(const ls_start_state *start, const ls_found_game *found, ls_error *error) {
    ls_buffer snapshot = {0};
    LS_ASSERT(ls_start_state_adjust(found->schema, ls_buffer_bytes(&start->snapshot), 1,
                                    start->settings, &snapshot, NULL));
    ls_world_options options = fuzz_world_options(LS_POLICY_DETERMINISTIC, NULL);
    options.snapshot = snapshot.data;
    options.snapshot_size = snapshot.size;
    ls_world *world = ls_world_create(found->game, &options, error);
    bool started = world;
    if (started)
        fuzz_play(world, 2, NULL);
    ls_world_destroy(world);
    ls_buffer_free(&snapshot);
    return started;
}

static bool read_dump(ls_bytes text, const ls_found_game *found) {
    ls_error error = {0};
    ls_start_state start = {.path = "dump", .dump = ls_json_parse(text.data, text.size, &error)};
    bool read = start.dump && ls_start_state_load(&start, &(ls_game_flags){0}, found, &error) &&
                start_match(&start, found, &error);
    ls_start_state_close(&start);
    return fuzz_judge(read, &error);
}

static bool run(ls_bytes input) {
    if (!input.size)
        return false;
    unsigned form = input.data[0] % FORMS;
    ls_bytes text = {input.data + 1, input.size - 1};
    if (form >= DUMP)
        return read_dump(text, found_game(form == DUMP_FOR_MEDLEY));
    char path[32];
    int file = memfd_create("config", MFD_CLOEXEC);
    LS_ASSERT(write(file, text.data, text.size) == (ssize_t)text.size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool read =
        form == CONFIG ? read_config(path) : read_settings(&(ls_game_flags){.settings = path});
    close(file);
    return read;
}

static void sow_configs(const fuzz_seeds *seeds) {
    static const char text[] = "# A server.\r\n[server]\nport = 0 ; any\n  tick_rate: 60.0\n"
                               "record = \"~ann/my matches\"\nallow-origin = https://a.example\n"
                               "policy = Best-Effort\nresume = yes\ndrain = 2.5\nport=1\n"
                               "[settings]\nunits = 5\ntool = lamp\nextra[0].name = 'a ; b'\n"
                               "extra[0].at = {\"x\":1.5}\nwind[1] = -2e3\n";
    ls_buffer seed = {0};
    ls_write_u8(&seed, CONFIG);
    ls_write_text(&seed, text);
    fuzz_sow(seeds, &seed);
    ls_write_u8(&seed, CONFIG);
    ls_write_u16(&seed, 0xfeff);
    for (const char *letter = "port = 1\n"; *letter; letter++)
        ls_write_u16(&seed, (uint8_t)*letter);
    fuzz_sow(seeds, &seed);
}

static void sow(const fuzz_seeds *seeds) {
    sow_configs(seeds);
    const ls_layout *settings = found_game(false)->schema->settings;
    uint8_t *packed = ls_allocate(1, settings->size);
    ls_buffer seed = {0};
    for (uint64_t random = 1, i = 0; i < 2; i++) {
        ls_value_random(settings, &random, NULL, 0, packed);
        ls_write_u8(&seed, SETTINGS);
        ls_json_write_value(&seed, settings, packed);
        fuzz_sow(seeds, &seed);
    }
    free(packed);
    for (uint8_t form = DUMP; form < (uint8_t)FORMS; form++) {
        const ls_game *game = found_game(form == DUMP_FOR_MEDLEY)->game;
        ls_world *world = fuzz_world(game, LS_POLICY_BEST_EFFORT, NULL);
        LS_ASSERT(fuzz_play(world, 3, NULL));
        ls_write_u8(&seed, form);
        ls_world_save_json(world, &seed);
        fuzz_sow(seeds, &seed);
        ls_world_destroy(world);
    }
}

const fuzz_target fuzz_config = {"config", sow, run};
