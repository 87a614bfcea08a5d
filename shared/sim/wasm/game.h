// A .wasm file holds one game, which the linker joins to the engine.
#ifndef LS_SIM_WASM_GAME_H
#define LS_SIM_WASM_GAME_H

#include <lockstep/descriptors.h>

extern const ls_game ls_game_module; // LS_GAME defines it.

#endif
