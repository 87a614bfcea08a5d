// The state of a simple body, and the event that reports its contacts. physics.h moves bodies.
#ifndef LOCKSTEP_KIT_BODY_H
#define LOCKSTEP_KIT_BODY_H

#include <lockstep/declare.h>
#include <lockstep/fixed.h>

// A body also needs an ls_collider. It has no spin, and no joints.
//   velocity   the distance that it moves in one step. Set it, or add to it, as you like
//   mass       with 0, nothing pushes it and no wall stops it
//   bounce     0 to 1: the part of its closing speed that it keeps. A pair uses the greater
//   friction   0 to 1: how much a contact slows its sliding. A pair uses the lesser
//   drag       0 to 1: the part of its velocity that it loses after each move
//   reports    whether it is sent ls_contact events
// The `solver_` fields are private. Each step writes them before it reads them.
LS_COMPONENT(ls_body, (vec2, velocity), (fixed, mass, LS_DEFAULT(LS_FIXED_ONE)), (fixed, bounce),
             (fixed, friction), (fixed, drag), (bool, reports), (i32, solver_x, LS_SERVER_ONLY),
             (i32, solver_y, LS_SERVER_ONLY), (i32, solver_reach, LS_SERVER_ONLY),
             (u32, solver_ignores, LS_SERVER_ONLY), (u32, solver_bits, LS_SERVER_ONLY));

// Sent in each step to a body that `reports`, for each wall that it hit and body that it overlaps.
// `other` is LS_NO_ENTITY for a tile. `normal` points away from the other, and `speed` is how fast
// the two were closing along it, or 0.
LS_EVENT(ls_contact, (entity, other), (vec2, normal), (fixed, speed));

#endif
