#include "replay/static_watch.h"

#include "base/memory.h"
#include "base/text.h"
#include "os/binary.h"
#include <ctype.h>

// A sanitizer forbids the bytes between variables, also to memcmp and memcpy.
#define READS_BETWEEN_VARIABLES __attribute__((noinline, no_sanitize("address", "thread")))

typedef uint64_t __attribute__((aligned(1), may_alias)) loose_word;

struct ls_static_watch {
    const ls_game *game;
    ls_binary_area areas[LS_MAX_BINARY_AREAS];
    uint8_t *copies[LS_MAX_BINARY_AREAS];
    uint32_t count;
    ls_buffer variables; // Read at the first change.
    bool has_variables;
};

// Returns `size` if nothing differs from `at` on.
READS_BETWEEN_VARIABLES static size_t find_change(const uint8_t *bytes, const uint8_t *copy,
                                                  size_t at, size_t size) {
    while (size - at >= sizeof(loose_word) &&
           *(const volatile loose_word *)(bytes + at) == *(const loose_word *)(copy + at))
        at += sizeof(loose_word);
    while (at < size && ((const volatile uint8_t *)bytes)[at] == copy[at])
        at++;
    return at;
}

READS_BETWEEN_VARIABLES static void take(uint8_t *copy, const volatile uint8_t *bytes, size_t at,
                                         size_t end) {
    for (; at < end; at++)
        copy[at] = bytes[at];
}

ls_static_watch *ls_static_watch_create(const ls_game *game) {
    ls_static_watch *watch = LS_NEW(ls_static_watch);
    watch->game = game;
    watch->count = ls_binary_areas(game, watch->areas);
    for (uint32_t i = 0; i < watch->count; i++) {
        const ls_binary_area *area = &watch->areas[i];
        watch->copies[i] = ls_allocate(area->size + 1, 1);
        if (area->bytes)
            take(watch->copies[i], area->bytes, 0, area->size);
        else
            take(watch->copies[i], area->initial.data, 0, area->initial.size);
    }
    return watch;
}

void ls_static_watch_destroy(ls_static_watch *watch) {
    if (!watch)
        return;
    for (uint32_t i = 0; i < watch->count; i++)
        free(watch->copies[i]);
    ls_buffer_free(&watch->variables);
    free(watch);
}

static ls_binary_variable variable_at(ls_static_watch *watch, const ls_binary_area *area,
                                      size_t at) {
    if (!watch->has_variables)
        ls_binary_variables(watch->game, &watch->variables);
    watch->has_variables = true;
    const ls_binary_variable *variables = (const void *)watch->variables.data;
    uint64_t place = area->place + at;
    for (size_t i = 0; i < watch->variables.size / sizeof *variables; i++)
        if (variables[i].is_thread_local == area->is_thread_local && place >= variables[i].place &&
            place - variables[i].place < variables[i].size)
            return variables[i];
    return (ls_binary_variable){.place = place, .size = 64};
}

// A function's own variable is `name.0` from gcc, and `function.name` from clang.
static const char *source_name(char *symbol) {
    char *dot;
    while ((dot = strrchr(symbol, '.')) && isdigit((unsigned char)dot[1]))
        *dot = 0;
    ls_make_printable(symbol);
    return dot ? dot + 1 : symbol;
}

// Such as the counters of coverage, and the guard of a static in C++.
static bool belongs_to_compiler(const char *symbol) {
    return !strncmp(symbol, "__", 2) || !strncmp(symbol, "_ZGV", 4);
}

void ls_static_watch_look(ls_static_watch *watch, ls_static_write_visitor *visit, void *self) {
    for (uint32_t i = 0; i < watch->count; i++) {
        const ls_binary_area *area = &watch->areas[i];
        if (!area->bytes)
            ls_binary_areas(watch->game, watch->areas);
        for (size_t at = 0; area->bytes && (at = find_change(area->bytes, watch->copies[i], at,
                                                             area->size)) < area->size;) {
            ls_binary_variable variable = variable_at(watch, area, at);
            size_t end =
                (size_t)ls_min_u64(variable.place + variable.size - area->place, area->size);
            take(watch->copies[i], area->bytes, at, end);
            at = end;
            if (!belongs_to_compiler(variable.name))
                visit(self, source_name(variable.name));
        }
    }
}
