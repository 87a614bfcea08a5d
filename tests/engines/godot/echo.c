// A game that sends each order back as a notice, and has a field of every kind and shape.
#include <lockstep/game.h>

LS_ENUM(Mood, calm, cross, sleepy);
LS_STRUCT(Pair, (i16, low), (u8, high));
LS_STRUCT(Load, (bool, flag), (i8, tiny), (u16, word, LS_RANGE(0, 1000), LS_DEFAULT(7)),
          (u32, wide), (i64, huge), (u64, mask), (fixed, ratio), (f32, single), (f64, twice),
          (entity, who), (enum(Mood), mood), (vec2, at), (text(8), label), (array(i16, 2), both),
          (list(u8, 3), bytes), (list(nested(Pair), 2), pairs));
LS_ORDER(Say, (nested(Load), load));
LS_NOTICE(Said, (nested(Load), load));

LS_TASK(echo, (send, Said)) {
    LS_FOR_EACH_ORDER(cx, Say, say, sender) {
        ls_notify(cx, LS_VALUE(Said, say->load));
    }
}

LS_GAME(.name = "echo", .rules_version = 1, LS_TYPES(Say), LS_SYSTEMS(echo));
