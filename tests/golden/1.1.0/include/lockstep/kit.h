// The 2D kit: shapes, casts, a character mover, simple bodies, paths and sight, all in fixed point.
// It is optional, links to no library, and gives the same bits on every machine. docs/kit.md is
// its reference.
#ifndef LOCKSTEP_KIT_H
#define LOCKSTEP_KIT_H

#include <lockstep/game.h>
#include <lockstep/kit/history.h>
#include <lockstep/kit/mover.h>
#include <lockstep/kit/paths.h>
#include <lockstep/kit/physics.h>
#include <lockstep/kit/queries.h>
#include <lockstep/kit/sight.h>

#endif
