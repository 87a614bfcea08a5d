// The harnesses' game: a small state with every kind of field, and with commands, events and a job
// pending between ticks. Its rules hold for any values, so a fault under it is the engine's.
#include <lockstep/game.h>

LS_STRUCT(Stop, (u8, kind), (f64, when), (text(5), label), (list(entity, 2), crew));
LS_COMPONENT(Body, (u8, player, LS_OWNER), (i32, x, LS_STEP(4)), (u64, gold, LS_OWNER_ONLY),
             (u8, secret, LS_SERVER_ONLY));
LS_COMPONENT(Fog, (u8, teams, LS_SEEN_BY));
LS_COMPONENT_WITH(Route, LS_ENABLEABLE, (list(nested(Stop), 2), stops), (array(vec2, 2), ends),
                  (f32, pace), (bool, open), (i64, wide, LS_STEP(10)));
LS_TAG(Marked);
LS_SINGLETON(Tally, (u32, orders), (array(u16, 4), marks));
LS_SINGLETON_WITH(Storm, LS_OPTIONAL, (f32, strength, LS_DEFAULT(2)));
LS_SETTINGS(Rules, (u8, units, LS_RANGE(0, 200), LS_DEFAULT(3)), (text(8), map),
            (vec2, origin, LS_RANGE(LS_FIXED(-2), LS_FIXED(2))));
LS_INPUT(Stick, (i8, move, LS_RANGE(-1, 1)), (bool, fire), (f32, lean, LS_RANGE(-1, 1)));
LS_ORDER(March, (list(entity, 3), units), (fixed, pace, LS_RANGE(0, LS_FIXED(1.5))),
         (text(7), cry));
LS_EVENT(Hit, (u32, damage), (entity, from));
LS_NOTICE(Shout, (u8, teams, LS_SEEN_BY), (u32, number));
LS_RESULT(Outcome, (u32, orders));
LS_STRUCT(Errand, (entity, runner), (u32, goal));
LS_STRUCT(Wage, (u32, rate));

LS_QUERY(marked, (with, Marked));

static void start(ls_context *cx) {
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Rules)->units; i++) {
        ls_entity unit = LS_SPAWN(cx, LS_VALUE(Body, .x = (int32_t)i));
        if (i % 3 == 0)
            ls_add(cx, unit, LS_DEFAULTS(Marked));
        else if (i % 3 == 1)
            ls_add(cx, unit, LS_VALUE(Fog, .teams = 1));
        else
            ls_add(cx, unit, LS_VALUE(Route, .stops = {1, {{1, 0.5, "inn", {1, {unit}}}}}));
    }
}

static void join(ls_context *cx, ls_player player) {
    ls_set_team(cx, player, player % 2);
    LS_SPAWN(cx, LS_VALUE(Body, .player = player));
}

static void finish(ls_context *cx, void *result) {
    ((Outcome *)result)->orders = LS_READ_SINGLETON(cx, Tally)->orders;
}

LS_SYSTEM(suffer, (write, Body, body), (receive, Hit, hits)) {
    for (uint32_t i = 0; i < hits.count; i++)
        body->gold -= hits.items[i].damage;
}

LS_SYSTEM(walk, (write, Body, body)) {
    int move = LS_INPUT_OF(cx, Stick, body->player)->move;
    body->x = (int32_t)((uint32_t)body->x + (uint32_t)(5 + 4 * move));
}

LS_SYSTEM(drift, (write, Fog, fog)) { fog->teams = (uint8_t)(cx->tick / 2 % 4); }

LS_SYSTEM(breed, (with, Marked), (send, Hit), (playback, LS_BEGIN_SIMULATION)) {
    ls_send(cx, self, LS_VALUE(Hit, 1, self));
    if (cx->tick % 2) {
        ls_entity heir = LS_SPAWN(cx, LS_DEFAULTS(Marked), LS_DEFAULTS(Body), LS_DEFAULTS(Route));
        ls_disable(cx, heir, LS_TYPE(Route));
        ls_destroy(cx, self);
        ls_set_singleton(cx, LS_DEFAULTS(Storm));
    } else {
        ls_remove(cx, self, LS_TYPE(Route));
        ls_remove_singleton(cx, LS_TYPE(Storm));
    }
}

LS_TASK(obey, (write_singleton, Tally, tally), (send, Shout)) {
    LS_FOR_EACH_ORDER(cx, March, march, sender) {
        tally->marks[tally->orders++ % 4] = sender;
        ls_notify(cx, LS_VALUE(Shout, 3, tally->orders));
        for (uint32_t i = 0; i < march->units.count; i++)
            ls_add(cx, march->units.items[i], LS_VALUE(Fog, .teams = 2));
    }
}

static void list_errands(ls_context *cx) {
    LS_JOB_SHARED(cx, Wage)->rate = 3;
    LS_FOR_EACH(cx, marked, runner) {
        *LS_JOB_ITEM(cx, Errand) = (Errand){runner, (uint32_t)cx->tick};
    }
}

static void run_errands(const ls_chunk *chunk) {
    for (uint32_t i = 0; i < chunk->count; i++)
        ((Wage *)chunk->results)[i].rate =
            ((const Errand *)chunk->items)[i].goal * ((const Wage *)chunk->shared)->rate;
}

static void pay_runners(ls_context *cx, const ls_chunk *chunk) {
    for (uint32_t i = 0; i < chunk->count; i++) {
        Body body = {.gold = ((const Wage *)chunk->results)[i].rate};
        LS_PUT(cx, ((const Errand *)chunk->items)[i].runner, Body, &body);
    }
}

static const ls_job errand_job = {.item = LS_TYPE(Errand),
                                  .shared = LS_TYPE(Wage),
                                  .result = LS_TYPE(Wage),
                                  .extract = list_errands,
                                  .execute = run_errands,
                                  .merge = pay_runners,
                                  .max_age_ticks = 3};

LS_JOB(errands, &errand_job, (modify, Body));

LS_GAME(.name = "medley", .rules_version = 1, .max_players = 3, .start = start, .join = join,
        .finish = finish, LS_TYPES(Rules, Stick, March, Route, Storm, Outcome),
        LS_SYSTEMS(suffer, walk, drift, breed, obey, errands));
