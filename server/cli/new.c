// `lockstep new`: writes the files of template/, with the game's name filled in.
#include "cli/commands.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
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
#ifdef _WIN32 // CMake would choose MSVC, which cannot compile a game.
#define CMAKE_FLAGS "-G Ninja -DCMAKE_C_COMPILER=gcc "
#else
#define CMAKE_FLAGS ""
#endif

extern const ls_embedded_file ls_template_files[];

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

static bool has_room(const char *folder, ls_error *error) {
    bool vacant = true;
    for (const ls_embedded_file *file = ls_template_files; vacant && file->name; file++) {
        char *path = ls_path_join(folder, file->name);
        vacant =
            !ls_path_exists(path) ||
            LS_FAIL(error, LS_ERROR_INVALID,
                    "%s: already exists; choose another folder, or overwrite with --force", path);
        free(path);
    }
    return vacant;
}

static bool write_from(const ls_embedded_file *file, const char *folder, const char *name,
                       bool force, ls_error *error) {
    ls_buffer text = {0};
    const char *rest = (const char *)file->bytes;
    for (const char *mark; (mark = strstr(rest, NAME_MARK)); rest = mark + strlen(NAME_MARK))
        ls_write_format(&text, "%.*s%s", (int)(mark - rest), rest, name);
    ls_write_text(&text, rest);
    char *path = ls_path_join(folder, file->name);
    bool done = ls_write_file(path, text.data, text.size, force ? LS_CREATE_FORCE : 0, error);
    free(path);
    ls_buffer_free(&text);
    return done;
}

static void print_path(const char *path) {
    ls_buffer word = {0};
    ls_write_argument(&word, path);
    ls_print_buffer(&word);
    ls_buffer_free(&word);
}

// The package lies above this program's bin/, in an installed tree and in a build folder alike.
static void print_steps(const char *folder, const char *name) {
    char *program = ls_program_path();
    char *bin = ls_path_parent(program ? program : "/usr/bin/lockstep");
    char *prefix = ls_path_parent(bin);
    printf("Wrote the game %s. Build it, test it and %s it:\n\n  cd ", name,
           LS_HAVE_SERVER ? "host" : "run");
    print_path(folder);
    printf("\n  cmake -B build " CMAKE_FLAGS "-DCMAKE_PREFIX_PATH=");
    print_path(prefix);
    printf("\n  cmake --build build\n  ctest --test-dir build\n  ");
    print_path(program ? program : "lockstep");
    printf(" %s --game build/%s" LS_MODULE_SUFFIX "\n",
           LS_HAVE_SERVER ? "serve" : "run --bots 2 --ticks 300", name);
    free(prefix);
    free(bin);
    free(program);
}

static void print_json(const char *folder, const char *name) {
    json_t *files = json_array();
    for (const ls_embedded_file *file = ls_template_files; file->name; file++)
        json_array_append_new(files, json_string(file->name));
    char *shown = ls_copy_text(folder);
    ls_make_printable(shown);
    json_t *line = json_pack("{ss ss so}", "game", name, "folder", shown, "files", files);
    (void)json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(line);
    free(shown);
}

int ls_command_new(int argc, char **argv) {
    bool force = false, json = false;
    const ls_flag flags[] = {{"force", NULL, "Overwrite files that exist.", .on = &force},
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
    bool done = ls_make_folder(folder, &error) && (force || has_room(folder, &error));
    game_name name = name_after(folder);
    for (const ls_embedded_file *file = ls_template_files; done && file->name; file++)
        done = write_from(file, folder, name.text, force, &error);
    if (done)
        (json ? print_json : print_steps)(folder, name.text);
    int status = done ? LS_EXIT_DONE : ls_command_failed(&line, &error);
    ls_command_line_free(&line);
    return status;
}
