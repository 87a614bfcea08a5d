#include "base/memory.h"
#include "base/text.h"
#include "schema/compile.h"

// The head of each allocation that a schema owns.
typedef union block {
    union block *next;
    max_align_t alignment;
} block;

static void *own(ls_schema *schema, block *taken) {
    taken->next = schema->storage;
    schema->storage = taken;
    return taken + 1;
}

void *ls_schema_take(ls_schema *schema, size_t count, size_t size) {
    return own(schema, ls_allocate(1, sizeof(block) + ls_max_size(count * size, 1)));
}

void *ls_schema_try_take(ls_schema *schema, size_t size) {
    block *taken = calloc(1, sizeof *taken + ls_max_size(size, 1));
    return taken ? own(schema, taken) : NULL;
}

char *ls_schema_keep_text(ls_schema *schema, const void *text, size_t size) {
    return memcpy(ls_schema_take(schema, size + 1, 1), text, size);
}

ls_schema *ls_schema_create(const ls_game *game, ls_error *error) {
    ls_schema *schema = LS_NEW(ls_schema);
    if (ls_schema_fill(schema, game, error))
        return schema;
    ls_schema_destroy(schema);
    return NULL;
}

void ls_schema_destroy(ls_schema *schema) {
    if (!schema)
        return;
    for (block *owned = schema->storage, *next; owned; owned = next) {
        next = owned->next;
        free(owned);
    }
    free(schema);
}

static int compare_to_name(const void *name, const void *layout) {
    return strcmp(name, ((const ls_layout *)layout)->name);
}

const ls_layout *ls_schema_find(const ls_schema *schema, const char *name) {
    if (!name)
        return NULL;
    return bsearch(name, schema->types, schema->type_count, sizeof(ls_layout), compare_to_name);
}

const ls_layout *ls_schema_find_role(const ls_schema *schema, const char *name, ls_role role,
                                     ls_error *error) {
    const ls_layout *layout = ls_schema_find(schema, name);
    if (layout && layout->role == role)
        return layout;
    ls_suggestion nearest = {.word = name ? name : ""};
    for (uint32_t i = 0; i < schema->type_count; i++)
        if (schema->types[i].role == role)
            ls_suggest(&nearest, schema->types[i].name);
    ls_error_set(error, LS_ERROR_INVALID, "`%s` has no %s named `%.64s`%s%s%s", schema->game,
                 ls_role_name(role), nearest.word, nearest.best ? "; did you mean `" : "",
                 nearest.best ? nearest.best : "", nearest.best ? "`?" : "");
    return NULL;
}

const ls_layout *ls_schema_match(const ls_schema *schema, const ls_type *type, ls_error *error) {
    const ls_layout *layout = type ? ls_schema_find(schema, type->name) : NULL;
    if (layout && ls_same_type(layout->type, type))
        return layout;
    if (!type || !type->name)
        ls_error_set(error, LS_ERROR_INVALID, "no type was given");
    else if (!layout)
        ls_error_set(error, LS_ERROR_INVALID,
                     "`%s` does not know the type `%.64s`; list it in the game's LS_TYPES",
                     schema->game, type->name);
    else
        ls_error_set(
            error, LS_ERROR_INVALID,
            "this `%s` has other fields than the game's `%s`; declare it once, in a header",
            type->name, type->name);
    return NULL;
}

uint32_t ls_kind_size(ls_kind kind) {
    static const uint8_t sizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 4, 8, 8, 0};
    return sizes[kind];
}

bool ls_kind_is_signed(ls_kind kind) {
    return kind == LS_KIND_I8 || kind == LS_KIND_I16 || kind == LS_KIND_I32 ||
           kind == LS_KIND_I64 || kind == LS_KIND_FIXED;
}

const char *ls_kind_name(ls_kind kind) {
    static const char *const names[] = {"",      "bool", "i8",  "u8",     "i16",
                                        "u16",   "i32",  "u32", "i64",    "u64",
                                        "fixed", "f32",  "f64", "entity", "struct"};
    return names[kind];
}

const char *ls_role_name(ls_role role) {
    static const char *const names[] = {"struct",   "component", "trait", "singleton",
                                        "settings", "input",     "order", "event",
                                        "diff",     "notice",    "result"};
    return names[role];
}
