// What a binding for another language needs beyond client.h and local.h: it loads one library, and
// pays for each call. C programs may use these too.
//
// The exported calls of all three headers take NULL for any pointer. A read then finds nothing, and
// a call with an ls_error fails with LS_ERROR_INVALID.
#ifndef LOCKSTEP_BINDINGS_H
#define LOCKSTEP_BINDINGS_H

#include <lockstep/client.h>

LS_BEGIN_C

// ---- A game's module, for the `game` of a predicting client or of a local match. These are the
// ls_module_ calls of world.h. A module is trusted native code.

struct ls_module;

LS_API struct ls_module *ls_client_module_open(const char *path, ls_error *error);
LS_API const struct ls_game *ls_client_module_game(const struct ls_module *module);
// Destroy the clients and local matches that use its game first.
LS_API void ls_client_module_close(struct ls_module *module);

// ---- Reading many entities in one call.

#define LS_MAX_FIELDS_AT_ONCE 4

// Those of ls_client_entities that have the component. Valid until the next such call or poll.
LS_API const ls_entity *ls_client_entities_with(ls_client *client, const ls_type *type,
                                                uint32_t *count);
// ls_client_interpolate for each entity, and for each of some single fields of one component.
// `numbers` gets `field_count` floats for each entity, which are NaN where it lacks the component.
LS_API bool ls_client_interpolate_many(ls_client *client, const ls_client_field *fields,
                                       uint32_t field_count, const ls_entity *entities,
                                       uint32_t count, float *numbers, ls_error *error);
// ls_client_get for each entity. `values` gets `count` C structs, which are all zeros where the
// entity lacks the component.
LS_API bool ls_client_get_many(ls_client *client, const ls_type *type, const ls_entity *entities,
                               uint32_t count, void *values, ls_error *error);

// ---- Spectators.

enum { LS_VIEW_PUBLIC = -1, LS_VIEW_ALL = -2 };

// Asks to see what a seat sees, or one of the two above. It may be called before the join, and is
// kept across reconnects. A room that does not allow the view answers with a `warning`.
LS_API bool ls_client_choose_view(ls_client *client, int view, ls_error *error);

LS_END_C

#endif
