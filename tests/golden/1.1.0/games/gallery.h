// A shooting gallery. Seat 0 shoots from the origin at a target that runs along a line.
#ifndef LS_TESTS_GALLERY_H
#define LS_TESTS_GALLERY_H

#include <lockstep/kit.h>

enum { GALLERY_REWIND_TICKS = 15 };
#define GALLERY_DISTANCE LS_FIXED(40)
#define GALLERY_JUMP_X LS_FIXED(5)

// The target turns round at random, or as seat 1 says if it is `steered`. With `jump_ticks` it
// stands instead, and is moved that often between two places.
LS_SETTINGS(Gallery, (fixed, radius, LS_DEFAULT(LS_FIXED(0.4))),
            (fixed, speed, LS_DEFAULT(LS_FIXED(0.25))), (bool, steered), (u8, jump_ticks),
            (bool, marks_jumps, LS_DEFAULT(1)), (bool, compensates, LS_DEFAULT(1)));
LS_INPUT(Trigger, (vec2, aim), (bool, fire), (bool, left),
         (fixed, rewind, LS_REWIND(GALLERY_REWIND_TICKS)));
LS_ORDER(Snipe, (vec2, aim), (fixed, rewind, LS_REWIND(GALLERY_REWIND_TICKS)));
LS_COMPONENT(Runner, (vec2, at, LS_STEP(LS_FIXED(1.0 / 64)), LS_HINT("position")),
             (u8, jumps, LS_HINT("jump")), (bool, left));
LS_SINGLETON(Shots, (u32, fired), (u32, hits), (bool, firing));

extern const ls_game ls_game_gallery;

#endif
