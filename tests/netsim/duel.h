// The game of the prediction tests. Each of its rules makes one kind of misprediction.
#ifndef LS_TESTS_DUEL_H
#define LS_TESTS_DUEL_H

#include <lockstep/game.h>

enum { DUEL_PLAYERS = 4, DUEL_BOLT_TICKS = 20, DUEL_STUN_TICKS = 30, DUEL_RELOAD_TICKS = 16 };

// A pilot moves by an eighth of `move` in a tick, and fires in each tick of `tap` or `burst`.
// With `salvo` it fires whenever it has reloaded.
LS_INPUT(Stick, (i8, move, LS_RANGE(-8, 8)), (bool, tap, LS_RESETS), (bool, burst),
         (i8, lean, LS_RANGE(-100, 100), LS_DECAYS(4)), (bool, salvo));
LS_ORDER(Fire, (u8, bolts));
LS_ORDER(Stun, (u8, victim));                          // They cannot fire.
LS_ORDER(Shove, (u8, victim), (i8, by), (bool, warp)); // A warp is a marked jump.
LS_ORDER(Pop, (entity, bolt));
LS_ORDER(Dare, (u8, victim)); // Until then, the game fails when that pilot fires 13 bolts.

LS_COMPONENT(Spot, (vec2, at, LS_HINT("position")), (u8, warps, LS_HINT("jump")));
LS_COMPONENT(Pilot, (u8, player, LS_OWNER), (i8, lean), (u32, shots), (entity, last_bolt),
             (u64, stunned_until), (bool, dared));
LS_COMPONENT(Reload, (u64, until, LS_OWNER_ONLY)); // So it travels apart from the rest.
LS_COMPONENT(Bolt, (entity, shooter), (u8, barrel), (u64, until));

LS_PREDICTED_NOTICE(Bang, (u8, player, LS_KEY), (vec2, at));
LS_NOTICE(Echoed, (u8, player)); // Goes with each Bang, and waits for its confirmation.

// What the game's code has done, in all worlds. Systems write it, which no real game's may.
typedef struct duel_meter {
    uint64_t cpu_ns, step_cost_ns;
    uint32_t presentations, jobs_executed;
} duel_meter;

extern duel_meter duel_metered;
extern const ls_game ls_game_duel;

#endif
