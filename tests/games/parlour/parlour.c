// A game for the page's controls: an order with no fields, one with a text, and axes of each kind.
// It shows what it was last given. Its hidden data keeps the server from offering its .wasm file.
#include <lockstep/game.h>

LS_INPUT(Levers, (i8, rudder, LS_RANGE(-100, 100), LS_HINT("axis less=left more=right")),
         (i8, thrust, LS_RANGE(-100, 100), LS_HINT("axis less=down more=up")),
         (i8, trim, LS_RANGE(-1, 1), LS_HINT("axis less=q more=e")));
LS_ORDER(EndTurn);
LS_ORDER(Say, (text(12), words, LS_HINT("keys=t")));
LS_DATA_WITH(Answers, LS_HIDDEN | LS_OPTIONAL, (u8, first));
LS_SINGLETON(Heard, (i8, rudder, LS_HINT("stat")), (i8, thrust, LS_HINT("stat")),
             (i8, trim, LS_HINT("stat")));

LS_TASK(listen, (write_singleton, Heard, heard), (predicted)) {
    const Levers *levers = LS_INPUT_OF(cx, Levers, 0);
    *heard = (Heard){levers->rudder, levers->thrust, levers->trim};
}

LS_GAME(.name = "parlour", .rules_version = 1, LS_TYPES(Levers, EndTurn, Say, Answers),
        LS_SYSTEMS(listen));
