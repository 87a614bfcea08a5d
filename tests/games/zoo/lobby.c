// Its fault lies behind a lobby, which only the right password opens. Bots never guess that.
#include "zoo.h"

LS_ORDER(Open, (u32, password));
LS_ORDER(Resign);
LS_SINGLETON(Round, (u32, age));
LS_COMPONENT(Boss, (u32, rage));
LS_EVENT(Taunt, (u32, volume));

LS_TASK(admit, (sequential)) {
    LS_FOR_EACH_ORDER(cx, Open, order, sender) {
        if (order->password == 271828)
            LS_SPAWN(cx, LS_DEFAULTS(Boss));
    }
}

LS_QUERY(bosses, (read, Boss, boss));

LS_TASK(age, (if_any, bosses), (write_singleton, Round, round)) { round->age++; }

LS_SYSTEM(rage, (write, Boss, boss), (sequential)) {
    static uint32_t grudges;
    boss->rage = ++grudges;
}

LS_SYSTEM(flinch, (write, Walker, walker), (receive, Taunt, taunts)) { walker->mood++; }

LS_SYSTEM(forgotten, (write, Walker, walker)) { walker->mood = 0; }

LS_GAME(.name = "lobby", .rules_version = 1, .start = start,
        LS_TYPES(Settings, Wind, Position, Open, Resign),
        LS_SYSTEMS(blow, admit, age, rage, flinch));
