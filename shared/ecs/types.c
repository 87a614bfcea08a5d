#include "ecs/types.h"

#include "base/memory.h"

// The cache holds each type's descriptor from this many source files. Further copies are matched by
// name at each use.
enum { COPIES_KEPT = 8 };

static void add_implementer(ls_implementers *list, ls_implementer implementer) {
    list->items = ls_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = implementer;
}

static bool note_traits(ls_types *types, const ls_layout *component, ls_error *error) {
    for (uint32_t i = 0; i < component->member_count; i++) {
        const ls_member *member = &component->members[i];
        if (!member->nested || member->nested->role != LS_ROLE_TRAIT ||
            member->shape != LS_SHAPE_SINGLE)
            continue;
        ls_implementers *list = &types->implementers[member->nested->id];
        if (list->count && list->items[list->count - 1].layout == component)
            return LS_FAIL(error, LS_ERROR_GAME,
                           "component `%s` implements trait `%s` twice; keep one such field",
                           component->name, member->nested->name);
        add_implementer(list, (ls_implementer){component, member->methods, member->first_column});
    }
    return true;
}

bool ls_types_init(ls_types *types, const ls_schema *schema, ls_error *error) {
    uint32_t size = 32;
    while (size < schema->type_count * COPIES_KEPT * 4 / 3)
        size *= 2;
    types->schema = schema;
    types->known = ls_allocate(size, sizeof *types->known);
    types->known_mask = size - 1;
    atomic_flag_clear(&types->adding);
    types->implementers = ls_allocate(schema->type_count, sizeof *types->implementers);
    for (uint32_t id = 0; id < schema->type_count; id++) {
        const ls_layout *layout = &schema->types[id];
        if (layout->role != LS_ROLE_COMPONENT)
            continue;
        add_implementer(&types->implementers[id], (ls_implementer){.layout = layout});
        if (!note_traits(types, layout, error))
            return false;
    }
    return true;
}

void ls_types_free(ls_types *types) {
    for (uint32_t id = 0; types->implementers && id < types->schema->type_count; id++)
        ls_free(types->implementers[id].items);
    ls_free(types->implementers);
    ls_free(types->known);
}

static void remember(ls_types *types, const ls_type *type, const ls_layout *layout) {
    if (types->known_count >= types->known_mask / 4 * 3)
        return;
    for (uint32_t at = ls_types_home(types, type);; at = (at + 1) & types->known_mask) {
        const ls_type *found = atomic_load(&types->known[at].descriptor);
        if (found == type)
            return;
        if (!found) {
            types->known[at].layout = layout;
            atomic_store_explicit(&types->known[at].descriptor, type, memory_order_release);
            types->known_count++;
            return;
        }
    }
}

const ls_layout *ls_types_learn(ls_types *types, const ls_type *type, ls_error *error) {
    const ls_layout *layout = ls_schema_match(types->schema, type, error);
    // A thread that finds another adding goes on, and adds its descriptor at the next use.
    if (layout && !atomic_flag_test_and_set(&types->adding)) {
        remember(types, type, layout);
        atomic_flag_clear(&types->adding);
    }
    return layout;
}

void ls_insert_type(uint16_t *types, uint32_t *count, uint16_t id) {
    uint32_t at = 0;
    while (at < *count && types[at] < id)
        at++;
    if (at < *count && types[at] == id)
        return;
    memmove(types + at + 1, types + at, ((*count)++ - at) * sizeof id);
    types[at] = id;
}

bool ls_expect_role(const ls_layout *layout, ls_role role, ls_error *error) {
    return layout->role == role ||
           LS_FAIL(error, LS_ERROR_INVALID, "`%s` is declared as %s, and here it must be %s",
                   layout->name, ls_role_name(layout->role), ls_role_name(role));
}
