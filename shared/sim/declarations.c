#include "sim/declarations.h"

#include "schema/compile.h"

enum { OWNER = 1, OWNER_ONLY = 2, SERVER_ONLY = 4, SEEN_BY = 8, NAMED_IN_LIST = 16 };

// Which of those options the type's fields have, at any depth.
static unsigned visibility_options(const ls_layout *layout) {
    unsigned found = 0;
    for (uint32_t i = 0; i < layout->member_count; i++) {
        const ls_member *member = &layout->members[i];
        unsigned inside = member->nested ? visibility_options(member->nested) : 0u;
        if (member->shape == LS_SHAPE_LIST && inside & (OWNER | SEEN_BY))
            found |= NAMED_IN_LIST;
        found |= (member->is_owner ? OWNER : 0u) | (member->is_seen_by ? SEEN_BY : 0u) |
                 (member->audience == LS_AUDIENCE_OWNER ? OWNER_ONLY : 0u) |
                 (member->audience == LS_AUDIENCE_SERVER ? SERVER_ONLY : 0u) | inside;
    }
    return found;
}

static bool check_visibility(const ls_layout *layout, bool entities_have_owners, ls_error *error) {
    unsigned found = visibility_options(layout);
    // Its unused items are zeros, which would name the first seat, or no team.
    if (found & NAMED_IN_LIST)
        return MISTAKE(error,
                       "`%s` has LS_OWNER or LS_SEEN_BY inside a list; use an array, with "
                       "LS_NO_PLAYER in its unused places",
                       layout->name);
    if (ls_is_singleton(layout) && found & (OWNER_ONLY | SEEN_BY))
        return MISTAKE(error,
                       "`%s` is one value for all players, so LS_OWNER_ONLY and LS_SEEN_BY cannot "
                       "work in it; put what is private in a component of each player's entity",
                       layout->name);
    if (layout->role == LS_ROLE_DATA && found & (OWNER_ONLY | SERVER_ONLY | SEEN_BY))
        return MISTAKE(error,
                       "the data `%s` is sent whole, so it cannot hide a field; put what is secret "
                       "in a data type with the flag LS_HIDDEN",
                       layout->name);
    if (layout->role == LS_ROLE_RESULT && found & (OWNER_ONLY | SERVER_ONLY | SEEN_BY))
        return MISTAKE(error, "every client gets the whole result, so `%s` cannot hide a field",
                       layout->name);
    if (layout->role == LS_ROLE_NOTICE && !(found & OWNER) &&
        (found & OWNER_ONLY || layout->flags & LS_PRIVATE))
        return MISTAKE(error,
                       "the notice `%s` is for an owner; name one with a (u8, ..., LS_OWNER)",
                       layout->name);
    if (layout->role == LS_ROLE_COMPONENT && found & OWNER_ONLY && !entities_have_owners)
        return MISTAKE(error,
                       "`%s` has an LS_OWNER_ONLY field, and no component has an LS_OWNER field",
                       layout->name);
    return true;
}

// A plain struct may have either option, since it may be nested in a type that has a use for it.
static bool check_prediction_options(const ls_layout *layout, ls_error *error) {
    for (const ls_member *member = layout->members;
         layout->role != LS_ROLE_STRUCT && member < layout->members + layout->member_count;
         member++) {
        if (member->decay_ticks && layout->role != LS_ROLE_INPUT)
            return MISTAKE(error, "`%s.%s` resets or decays, which is only for the held input",
                           layout->name, member->name);
        if (member->is_key && layout->role != LS_ROLE_COMPONENT && !(layout->flags & LS_PREDICTED))
            return MISTAKE(error,
                           "`%s.%s` has LS_KEY, which is only for a component or an "
                           "LS_PREDICTED_NOTICE",
                           layout->name, member->name);
        if (member->is_key && (member->audience == LS_AUDIENCE_SERVER || member->is_seen_by))
            return MISTAKE(error, "`%s.%s` is never sent to a client, so it cannot be an LS_KEY",
                           layout->name, member->name);
    }
    return true;
}

bool ls_check_declarations(const ls_game *game, const ls_schema *schema, ls_error *error) {
    if (game->finish && !schema->result)
        return MISTAKE(error, "the finish hook has no result to fill; declare an LS_RESULT, and "
                              "list it in the game's LS_TYPES");
    if (schema->result && !game->finish)
        return MISTAKE(error, "nothing fills the result `%s`; give LS_GAME a .finish",
                       schema->result->name);
    unsigned of_entities = 0;
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (schema->types[id].role == LS_ROLE_COMPONENT)
            of_entities |= visibility_options(&schema->types[id]);
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (!check_visibility(&schema->types[id], of_entities & OWNER, error) ||
            !check_prediction_options(&schema->types[id], error))
            return false;
    return true;
}
