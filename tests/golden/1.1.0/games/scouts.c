#include "scouts.h"

#include <stdlib.h>

LS_QUERY(scouts, (read, Scout, scout));

static void join(ls_context *cx, ls_player seat) {
    uint8_t team = ls_seat_of(cx, seat)->team;
    LS_SPAWN(cx, LS_VALUE(Scout, seat, team, seat * LS_READ_SINGLETON(cx, Course)->gap,
                          LS_JOIN_VALUE(cx, Kit)->password, (uint8_t)(1 << team)));
}

static void leave(ls_context *cx, ls_player seat) {
    Scout scout;
    LS_FOR_EACH(cx, scouts, entity) {
        if (LS_GET(cx, entity, Scout, &scout) && scout.seat == seat)
            ls_destroy(cx, entity);
    }
}

LS_SYSTEM(walk, (write, Scout, scout), (predicted)) {
    scout->x += LS_INPUT_OF(cx, Pad, scout->seat)->move;
}

LS_TASK(look, (read_singleton, Rules, rules), (modify, Scout)) {
    Scout seen, seer;
    LS_FOR_EACH(cx, scouts, entity) {
        LS_GET(cx, entity, Scout, &seen);
        seen.teams = 0;
        LS_FOR_EACH(cx, scouts, other) {
            if (LS_GET(cx, other, Scout, &seer) && abs(seer.x - seen.x) <= rules->sight)
                seen.teams |= (uint8_t)(1 << seer.team);
        }
        LS_PUT(cx, entity, Scout, &seen);
    }
    if (cx->tick == rules->fail_at)
        (void)LS_JOIN_VALUE(cx, Kit); // Only the join hook may.
}

LS_TASK(listen, (write_singleton, Tally, tally), (send, Heard)) {
    LS_FOR_EACH_ORDER(cx, Shout, shout, sender) {
        tally->shouts++;
        ls_notify(cx, LS_VALUE(Heard, shout->word));
    }
}

static void finish(ls_context *cx, void *result) {
    ((Outcome *)result)->shouts = LS_READ_SINGLETON(cx, Tally)->shouts;
}

LS_GAME(.name = "scouts", .rules_version = 1, .max_players = 4, .teams = 2, .join = join,
        .leave = leave, .finish = finish, .join_type = &Kit_type,
        LS_TYPES(Course, Pad, Shout, Outcome), LS_SYSTEMS(walk, look, listen));
