#include "gallery.h"

LS_STRUCT(Pose, (vec2, at), (u8, jumps));
LS_HISTORY(Past, Pose, GALLERY_REWIND_TICKS);

enum { MEAN_RUN_TICKS = 12 };
#define LINE_END LS_FIXED(12)

static void start(ls_context *cx) {
    LS_SPAWN(cx, LS_VALUE(Runner, .at = {GALLERY_JUMP_X, GALLERY_DISTANCE}), LS_DEFAULTS(Past),
             LS_VALUE(ls_collider, .shape = ls_circle(LS_READ_SINGLETON(cx, Gallery)->radius)));
}

static void shoot(ls_context *cx, ls_vec2 aim, ls_fixed rewind, Shots *shots) {
    ls_scene scene = {0};
    LS_SCENE_USE_HISTORY(&scene, cx, Past,
                         LS_READ_SINGLETON(cx, Gallery)->compensates ? rewind : 0);
    shots->fired++;
    shots->hits += ls_ray_cast(&scene, ls_vec2_of(0, 0), ls_vec2_add(aim, aim)).kind != LS_HIT_NONE;
}

LS_TASK(take_shots, (write_singleton, Shots, shots), (lookup, Past), (lookup, ls_collider),
        (predicted)) {
    const Trigger *trigger = LS_INPUT_OF(cx, Trigger, 0);
    if (trigger->fire && !shots->firing)
        shoot(cx, trigger->aim, trigger->rewind, shots);
    shots->firing = trigger->fire;
    LS_FOR_EACH_ORDER(cx, Snipe, snipe, sender)
        shoot(cx, snipe->aim, snipe->rewind, shots);
}

LS_SYSTEM(run, (write, Runner, runner), (read_singleton, Gallery, gallery)) {
    if (gallery->jump_ticks) {
        if (cx->tick % gallery->jump_ticks == 0) {
            runner->at.x = -runner->at.x;
            runner->jumps = (uint8_t)(runner->jumps + gallery->marks_jumps);
        }
        return;
    }
    if (gallery->steered)
        runner->left = LS_INPUT_OF(cx, Trigger, 1)->left;
    else if (!ls_random_below(cx, self, 0, MEAN_RUN_TICKS))
        runner->left = !runner->left;
    if (runner->at.x > LINE_END || runner->at.x < -LINE_END)
        runner->left = runner->at.x > 0;
    runner->at.x += runner->left ? -gallery->speed : gallery->speed;
}

LS_SYSTEM(remember, (write, Past, past), (read, Runner, runner)) {
    LS_REMEMBER(cx, Past, past, runner->at, runner->jumps);
}

LS_GAME(.name = "gallery", .rules_version = 1, .max_players = 2, .start = start,
        LS_TYPES(Trigger, Snipe), LS_SYSTEMS(take_shots, run, remember));
