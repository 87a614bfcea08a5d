// A game with every kind and shape of field, and names that C# would trip over. It echoes an order
// as a notice and as an entity.
#include <lockstep/game.h>

LS_ENUM(Mood, calm, very_cross, veryCross);
LS_STRUCT(Corner, (u8, tag), (f64, weight));
LS_STRUCT(Mixed, (bool, on), (i8, a), (u8, b), (i16, c), (u16, d), (i32, e), (u32, f), (i64, g),
          (u64, h), (fixed, i, LS_DEFAULT(LS_FIXED(1.5))), (f32, j), (f64, k), (entity, who),
          (enum(Mood), mood), (vec2, at), (text(6), word), (array(f32, 3), floats),
          (array(bool, 2), flags), (list(enum(Mood), 3), moods), (list(entity, 2), friends),
          (list(nested(Corner), 2), corners));

LS_ORDER(Say, (nested(Mixed), what));
LS_ORDER(Clear);
LS_NOTICE(Said, (nested(Mixed), what));
LS_COMPONENT(Kept, (nested(Mixed), what));
LS_COMPONENT(Entity, (u8, entity), (u8, class), (u8, to_string), (u8, a_b), (u8, aB), (u8, _1st),
             (array(u8, 2), count), (u8, count_array));
LS_TAG(LS);
LS_TAG(Interop);
LS_TAG(ShapesGame);
LS_TAG(Bindings);

LS_TASK(echo, (send, Said)) {
    LS_FOR_EACH_ORDER(cx, Say, say, player) {
        ls_notify(cx, LS_VALUE(Said, .what = say->what));
        LS_SPAWN(cx, LS_VALUE(Kept, .what = say->what), LS_DEFAULTS(LS));
    }
}

LS_GAME(.name = "shapes", .rules_version = 1,
        LS_TYPES(Say, Clear, Said, Kept, Entity, LS, Interop, ShapesGame, Bindings),
        LS_SYSTEMS(echo));
