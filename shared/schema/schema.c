#include "base/memory.h"
#include "base/text.h"
#include "schema/compile.h"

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
