// Seat 1 slides one entity by a unit a tick. Its position is two fields, in hundredths.
#include <lockstep/game.h>

LS_INPUT(Pad, (bool, push));
LS_SETTINGS(Rules, (u8, slope));
LS_COMPONENT(Slider, (i32, x, LS_HINT("x per=100")), (i32, y, LS_HINT("y per=100")), (i32, wear));

static void start(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Slider)); }

LS_SYSTEM(slide, (write, Slider, slider), (predicted)) {
    slider->x += 100 * LS_INPUT_OF(cx, Pad, 1)->push;
    slider->wear += 5000 * LS_INPUT_OF(cx, Pad, 1)->push;
}

// No thin client foresees this.
LS_SYSTEM(slip, (write, Slider, slider), (read_singleton, Rules, rules)) {
    slider->y += rules->slope;
}

LS_GAME(.name = "slider", .rules_version = 1, .start = start, LS_TYPES(Pad),
        LS_SYSTEMS(slide, slip));
