#include "base/cpu.h"
#include "base/text.h"
#include "os/binary.h"
#include "os/system.h"
#include "replay/trace.h"
#include <stdio.h>

#ifdef __clang__
#define COMPILER "clang " __clang_version__
#else
#define COMPILER "gcc " __VERSION__
#endif

#ifndef LS_BUILD_FLAGS
#define LS_BUILD_FLAGS "unknown flags"
#endif

// Takes the text before the next zero or `separator` off the front of `rest`.
static ls_bytes next_piece(ls_bytes *rest, char separator) {
    ls_bytes piece = {rest->data, 0};
    while (piece.size < rest->size && piece.data[piece.size] &&
           piece.data[piece.size] != (uint8_t)separator)
        piece.size++;
    size_t taken = piece.size + (piece.size < rest->size);
    *rest = (ls_bytes){rest->data + taken, rest->size - taken};
    return piece;
}

static bool starts_with(ls_bytes text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

// Those that may change a result. A path is left out, since a trace is passed around.
static bool shapes_code(ls_bytes flag) {
    static const char *const dull[] = {"-frecord-", "-fvisibility", "-fPIC", "-fasynchronous-",
                                       "-fdiagnostics-"};
    for (size_t i = 0; i < LS_COUNT_OF(dull); i++)
        if (starts_with(flag, dull[i]))
            return false;
    return (starts_with(flag, "-O") || starts_with(flag, "-f") || starts_with(flag, "-m") ||
            starts_with(flag, "-std=")) &&
           !memchr(flag.data, '/', flag.size);
}

static void write_module(const ls_game *game, ls_buffer *out) {
    ls_buffer tools = {0}, flags = {0};
    if (ls_binary_build_notes(game, &tools, &flags)) {
        ls_write_text(out, "; module: ");
        for (ls_bytes rest = ls_buffer_bytes(&tools); rest.size;) {
            ls_bytes tool = next_piece(&rest, 0);
            if (tool.size)
                ls_write_format(out, "%.*s, ", (int)tool.size, (const char *)tool.data);
        }
        ls_bytes rest = ls_buffer_bytes(&flags);
        ls_write_text(out, rest.size ? "" : "unknown flags");
        for (const char *space = ""; rest.size;) {
            ls_bytes flag = next_piece(&rest, ' ');
            if (!shapes_code(flag))
                continue;
            ls_write_format(out, "%s%.*s", space, (int)flag.size, (const char *)flag.data);
            space = " ";
        }
    }
    ls_buffer_free(&tools);
    ls_buffer_free(&flags);
}

void ls_describe_build(const ls_game *game, const ls_world *world, char *text, size_t size) {
    ls_world_stats stats = {.struct_size = sizeof stats, .simd = ls_simd_available()};
    if (world)
        ls_world_read_stats(world, &stats);
    ls_buffer out = {0};
    ls_write_format(&out, "lockstep %s, %s, %s, ", LS_VERSION, COMPILER,
                    &LS_BUILD_FLAGS[strspn(LS_BUILD_FLAGS, " ")]);
    ls_describe_machine(&out);
    ls_write_format(&out, ", %s", ls_simd_name(stats.simd));
    write_module(game, &out);
    (void)snprintf(text, size, "%s", (const char *)out.data);
    ls_make_printable(text);
    ls_buffer_free(&out);
}
