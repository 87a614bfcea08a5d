// The list of one tick's inputs, which is all that reaches the tick from outside the world.
#ifndef LOCKSTEP_INPUTS_H
#define LOCKSTEP_INPUTS_H

#include <lockstep/types.h>

LS_BEGIN_C

#define LS_MAX_TICK_INPUTS 65536
#define LS_MAX_TICK_INPUT_BYTES (16 << 20)

// A list, applied in the order that it was built. Each value is checked against the schema as it
// is added; a refusal leaves the list as it was. What depends on the world, such as whether a
// seat is occupied, is checked by the step.
typedef struct ls_inputs ls_inputs;

// The schema must outlive the list.
LS_API ls_inputs *ls_inputs_create(const ls_schema *schema);
LS_API void ls_inputs_destroy(ls_inputs *inputs);
// Empties the list and keeps its memory.
LS_API void ls_inputs_clear(ls_inputs *inputs);

// `name` is UTF-8 of at most LS_MAX_PLAYER_NAME_BYTES, or NULL.
LS_API bool ls_inputs_join(ls_inputs *inputs, ls_player player, const char *name, ls_error *error);
// A join with a team, for a game that has `teams`, and a value of its `join_type`. Either may be
// left out: pass LS_DEFAULT_TEAM, or a value that is all zeros.
#define LS_DEFAULT_TEAM (-1)
LS_API bool ls_inputs_join_with(ls_inputs *inputs, ls_player player, const char *name, int team,
                                ls_value value, ls_error *error);
// For a game with a link hook: the player's link is lost, or is back.
LS_API bool ls_inputs_link(ls_inputs *inputs, ls_player player, bool connected, ls_error *error);
LS_API bool ls_inputs_leave(ls_inputs *inputs, ls_player player, ls_error *error);
// The player holds this value of the game's LS_INPUT until another replaces it.
LS_API bool ls_inputs_hold(ls_inputs *inputs, ls_player player, ls_value input, ls_error *error);
// The order takes the seat's next sequence number.
LS_API bool ls_inputs_order(ls_inputs *inputs, ls_player player, ls_value order, ls_error *error);
// Replaces the game's LS_SETTINGS.
LS_API bool ls_inputs_settings(ls_inputs *inputs, ls_value settings, ls_error *error);
LS_API bool ls_inputs_policy(ls_inputs *inputs, ls_policy policy, ls_error *error);

// The list as portable bytes, for an embedder's own log or network. Encoding appends to `out`.
// They do not say where they end, so a log keeps each list's size.
LS_API void ls_inputs_encode(const ls_inputs *inputs, ls_buffer *out);
// Replaces the list, or empties it if the bytes are refused.
LS_API bool ls_inputs_decode(ls_inputs *inputs, const void *bytes, size_t size, ls_error *error);

LS_END_C

#endif
