// For the generic clients: two lamps, of which one has its place disabled, and a signed aim.
#include <lockstep/game.h>

LS_COMPONENT_WITH(Position, LS_ENABLEABLE, (fixed, x), (fixed, y));
LS_COMPONENT(Keeper, (u8, player, LS_OWNER));
LS_INPUT(Pad, (i8, move_x), (i8, move_y), (i8, aim, LS_HINT("aim per=256")));

static void start(ls_context *cx) {
    LS_SPAWN(cx, LS_VALUE(Position, LS_FIXED(-5), LS_FIXED(-5)));
    ls_disable(cx, LS_SPAWN(cx, LS_VALUE(Position, LS_FIXED(5), LS_FIXED(5))), LS_TYPE(Position));
}

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_DEFAULTS(Position), LS_VALUE(Keeper, player));
}

LS_SYSTEM(walk, (read, Keeper, keeper), (write, Position, at)) {
    at->x += LS_INPUT_OF(cx, Pad, keeper->player)->move_x;
}

LS_GAME(.name = "lamps", .rules_version = 1, .hints = "bounds=-10,-10,10,10", .start = start,
        .join = join, LS_TYPES(Pad), LS_SYSTEMS(walk));
