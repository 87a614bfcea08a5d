// Everything a game needs. A module built from this header links to no library of ours.
#ifndef LOCKSTEP_GAME_H
#define LOCKSTEP_GAME_H

#include <lockstep/context.h>
#include <lockstep/declare.h>
#include <lockstep/fixed.h>
#include <lockstep/random.h>
#include <lockstep/spatial.h>
#include <lockstep/systems.h>

#endif
