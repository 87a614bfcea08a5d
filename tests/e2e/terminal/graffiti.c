// A game with no hints for place or input, whose text is full of terminal escapes.
#include <lockstep/game.h>

LS_INPUT(Pad, (i8, move_x, LS_RANGE(-1, 1)));
LS_COMPONENT(Position, (i32, x), (i32, y));
LS_COMPONENT(Painter, (u8, player, LS_OWNER));
LS_COMPONENT(Sign, (text(20), words, LS_HINT("label shape=star")));
LS_SINGLETON(Wall, (text(20), motto, LS_HINT("stat")));
LS_NOTICE(Arrival, (u8, who, LS_HINT("player text=\"{who} arrived\033[5m\"")));
LS_RESULT(Outcome, (text(20), verdict));

static void start(ls_context *cx) {
    LS_SPAWN(cx, LS_VALUE(Position, -8, -3), LS_VALUE(Sign, "si\033[2Jgn"));
    ls_set_singleton(cx, LS_VALUE(Wall, "mot\033]0;x\ato"));
}

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_VALUE(Position, 0, player), LS_VALUE(Painter, player));
}

static void finish(ls_context *cx LS_UNUSED, void *result) {
    *(Outcome *)result = (Outcome){"ov\302\233er"};
}

LS_SYSTEM(walk, (read, Painter, painter), (write, Position, at), (send, Arrival)) {
    int32_t next = at->x + LS_INPUT_OF(cx, Pad, painter->player)->move_x;
    if (next == 8 && at->x != 8)
        ls_notify(cx, LS_VALUE(Arrival, painter->player));
    at->x = ls_clamp32(next, -8, 8);
}

LS_GAME(.name = "graffiti", .rules_version = 1,
        .hints = "bounds=-10,-10,10,10 help=\"he\033[31mlp\"", .start = start, .join = join,
        .finish = finish, LS_TYPES(Pad, Sign, Wall, Outcome), LS_SYSTEMS(walk));
