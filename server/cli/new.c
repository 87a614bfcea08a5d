// `lockstep new`: writes the files of template/ and godot_template/, with the game's name filled
// in.
#include "cli/commands.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/package.h"
#include "flags/flags.h"
#include "os/embedded.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/system.h"
#include <ctype.h>
#include <jansson.h>
#include <stdio.h>

#define NAME_MARK "GAME_NAME"
#define FALLBACK_NAME "game"
#define ADDON_FOLDER "godot/addons/lockstep"
#define MAX_ADDON_FILE_BYTES ((size_t)256 << 20)
#ifdef _WIN32 // CMake would choose MSVC, which cannot compile a game.
#define CMAKE_FLAGS "-G Ninja -DCMAKE_C_COMPILER=gcc "
#else
#define CMAKE_FLAGS ""
#endif

extern const ls_embedded_file ls_template_files[], ls_godot_template_files[];

typedef struct game_name {
    char text[LS_MAX_NAME_BYTES + 1];
} game_name;

// The folder's own name as an identifier: "My Game!" gives my_game.
static game_name name_after(const char *folder) {
    char *whole = ls_path_resolve(folder);
    game_name name = {{0}};
    size_t length = 0;
    for (const char *at = whole ? ls_path_name(whole) : ""; *at && length < LS_MAX_NAME_BYTES;
         at++) {
        int letter = tolower((unsigned char)*at);
        if (isalpha(letter) || (length && isdigit(letter)))
            name.text[length++] = (char)letter;
        else if (length && name.text[length - 1] != '_')
            name.text[length++] = '_';
    }
    free(whole);
    if (length && name.text[length - 1] == '_')
        name.text[length - 1] = 0;
    return length ? name : (game_name){FALLBACK_NAME};
}

// The files to write, by their paths within the project.
typedef struct project {
    ls_paths names;
    ls_buffer *contents;
    uint32_t capacity;
} project;

static ls_buffer *add_file(project *self, const char *folder, const char *name) {
    LS_RESERVE(self->contents, self->capacity, self->names.count + 1);
    ls_buffer *content = &self->contents[self->names.count];
    ls_write_format(memset(content, 0, sizeof *content), "%s%s", folder, name);
    ls_paths_add(&self->names, (const char *)content->data);
    content->size = 0;
    return content;
}

static void add_template(project *self, const char *folder, const ls_embedded_file *files,
                         const char *name) {
    for (const ls_embedded_file *file = files; file->name; file++) {
        ls_buffer *text = add_file(self, folder, file->name);
        const char *rest = (const char *)file->bytes;
        for (const char *mark; (mark = strstr(rest, NAME_MARK)); rest = mark + strlen(NAME_MARK))
            ls_write_format(text, "%.*s%s", (int)(mark - rest), rest, name);
        ls_write_text(text, rest);
    }
}

// The addon has native libraries, so it is not part of this program. It is looked for where it is
// installed, and then where `./dev engines` leaves it.
static bool add_addon(project *self, ls_error *error) {
    char *prefix = ls_package_folder();
    char *installed = ls_path_join(prefix, "share/lockstep/" ADDON_FOLDER);
    char *built = ls_path_join(prefix, "../engines/" ADDON_FOLDER);
    const char *addon = ls_is_folder(installed) ? installed : built;
    ls_paths files = {0};
    bool done =
        ls_is_folder(addon)
            ? ls_list_files(addon, "", false, &files, error)
            : LS_FAIL(error, LS_ERROR_INVALID,
                      "the Godot addon is not in %s; `./dev engines godot` builds it", installed);
    for (uint32_t i = 0; done && i < files.count; i++)
        done = ls_read_file(files.items[i], MAX_ADDON_FILE_BYTES,
                            add_file(self, ADDON_FOLDER "/", ls_path_name(files.items[i])), error);
    // A headless Godot crashes as it ends the import in which it first finds an extension.
    ls_write_text(add_file(self, "godot/.godot/", "extension_list.cfg"),
                  "res://addons/lockstep/lockstep.gdextension\n");
    ls_paths_free(&files);
    free(built);
    free(installed);
    free(prefix);
    return done;
}

static bool has_room(const project *self, const char *folder, ls_error *error) {
    bool vacant = true;
    for (uint32_t i = 0; vacant && i < self->names.count; i++) {
        char *path = ls_path_join(folder, self->names.items[i]);
        vacant =
            !ls_path_exists(path) ||
            LS_FAIL(error, LS_ERROR_INVALID,
                    "%s: already exists; choose another folder, or overwrite with --force", path);
        free(path);
    }
    return vacant;
}

static bool write_project(const project *self, const char *folder, bool force, ls_error *error) {
    bool done = force || has_room(self, folder, error);
    for (uint32_t i = 0; done && i < self->names.count; i++) {
        char *path = ls_path_join(folder, self->names.items[i]), *parent = ls_path_parent(path);
        done = ls_make_folder(parent, error) &&
               ls_write_file(path, self->contents[i].data, self->contents[i].size,
                             force ? LS_CREATE_FORCE : 0, error);
        free(parent);
        free(path);
    }
    return done;
}

static void free_project(project *self) {
    for (uint32_t i = 0; i < self->names.count; i++)
        ls_buffer_free(&self->contents[i]);
    free(self->contents);
    ls_paths_free(&self->names);
}

static void print_path(const char *path) {
    ls_buffer word = {0};
    ls_write_argument(&word, path);
    ls_print_buffer(&word);
    ls_buffer_free(&word);
}

static void print_steps(const char *folder, const char *name, bool godot) {
    char *program = ls_program_path(), *prefix = ls_package_folder();
    printf("Wrote the game %s. Build it, test it and %s it:\n\n  cd ", name,
           LS_HAVE_SERVER ? "host" : "run");
    print_path(folder);
    printf("\n  cmake -B build " CMAKE_FLAGS "-DCMAKE_PREFIX_PATH=");
    print_path(prefix);
    printf("\n  cmake --build build\n  ctest --test-dir build\n  ");
    print_path(program ? program : "lockstep");
    printf(" %s --game build/%s" LS_MODULE_SUFFIX "\n",
           LS_HAVE_SERVER ? "serve" : "run --bots 2 --ticks 300", name);
    if (godot)
        printf("\nOr, once it is built, play it in Godot:\n\n  godot --path godot --headless "
               "--import\n  godot --path godot\n");
    free(prefix);
    free(program);
}

static void print_json(const project *self, const char *folder, const char *name) {
    json_t *files = json_array();
    for (uint32_t i = 0; i < self->names.count; i++)
        json_array_append_new(files, json_string(self->names.items[i]));
    char *shown = ls_copy_text(folder);
    ls_make_printable(shown);
    json_t *line = json_pack("{ss ss so}", "game", name, "folder", shown, "files", files);
    (void)json_dumpf(line, ls_results_stream(), JSON_COMPACT);
    (void)fputc('\n', ls_results_stream());
    json_decref(line);
    free(shown);
}

int ls_command_new(int argc, char **argv) {
    bool force = false, json = false, godot = false;
    const ls_flag flags[] = {
        {"force", NULL, "Overwrite files that exist.", .on = &force},
        {"godot", NULL, "Add a Godot project that plays the game.", .on = &godot},
        {"json", NULL, "Print the result as a JSON line.", .on = &json},
        {0}};
    ls_command_line line = {
        .command = "lockstep new",
        .synopsis = "DIR",
        .summary = "Writes a small game with a test into DIR, and names the game after it.",
        .example = "lockstep new coins",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1};
    if (!ls_command_line_parse(&line, argc, argv))
        return line.exit_status;

    const char *folder = line.operands.items[0];
    ls_error error;
    project files = {0};
    // The name comes from the folder, which must exist, so a missing addon is found out first.
    bool done = (!godot || add_addon(&files, &error)) && ls_make_folder(folder, &error);
    game_name name = name_after(folder);
    add_template(&files, "", ls_template_files, name.text);
    if (godot)
        add_template(&files, "godot/", ls_godot_template_files, name.text);
    done = done && write_project(&files, folder, force, &error);
    if (done && json)
        print_json(&files, folder, name.text);
    else if (done)
        print_steps(folder, name.text, godot);
    free_project(&files);
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
