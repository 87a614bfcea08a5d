#include "match.h"

#include "base/memory.h"
#include "games/bundled.h"
#include "schema/json.h"
#include "sim/prediction.h"
#include "state_mirror/mirror.h"
#include <math.h>
#include <stdio.h>

enum { MEAN_HOLD_MS = 400, MEAN_REACTION_MS = 200, VALUE_BYTES = 256 };

static uint32_t draw(uint64_t *draws, uint32_t bound) {
    return (uint32_t)(ls_mix_in(0, ++*draws) % bound);
}

ls_predictor *player_predictor(const player *who) {
    return ls_session_predictor(who->who->session);
}

static const ls_layout *type_of(const player *who, const char *name) {
    return ls_schema_find(ls_session_schema(who->who->session), name);
}

static int64_t field_of(const ls_layout *type, const char *path, const uint8_t *packed) {
    const ls_column *column = type->columns;
    while (strcmp(column->path, path) != 0)
        column++;
    return ls_scalar_load(column->member->kind, packed + column->offset);
}

static point position_in(const player *who, const uint8_t *packed) {
    const ls_layout *type = type_of(who, "Position");
    return (point){(double)field_of(type, "at.x", packed) / LS_FIXED_ONE,
                   (double)field_of(type, "at.y", packed) / LS_FIXED_ONE};
}

static double distance(point a, point b) { return hypot(a.x - b.x, a.y - b.y); }

static bool read_shown(const player *who, ls_entity entity, const char *name, uint8_t *packed) {
    const ls_layout *type = type_of(who, name);
    ls_predictor *predictor = player_predictor(who);
    return type &&
           (predictor ? predictor->read(predictor, entity, type, packed)
                      : ls_mirror_read(ls_session_mirror(who->who->session), entity, type, packed));
}

static point shown_at(const player *who, ls_entity entity) {
    uint8_t packed[VALUE_BYTES] = {0};
    read_shown(who, entity, "Position", packed);
    return position_in(who, packed);
}

// In the mirror, where there is no world.
static point placed_at(const player *who, const ls_world *world, ls_entity entity) {
    uint8_t packed[VALUE_BYTES] = {0};
    if (world)
        ls_world_read(world, entity, type_of(who, "Position")->id, packed);
    else
        ls_mirror_read(ls_session_mirror(who->who->session), entity, type_of(who, "Position"),
                       packed);
    return position_in(who, packed);
}

point player_draws_self(const player *who) {
    double at[2];
    ls_predictor *predictor = player_predictor(who);
    LS_ASSERT(predictor->interpolate(
        predictor, &who->own, 1,
        &(ls_blending){type_of(who, "Position"), (uint32_t[]){0, 1}, 2, at}));
    return (point){at[0], at[1]};
}

uint32_t player_draws_all(const player *who, uint32_t group_size) {
    static ls_entity all[1 << 15];
    ls_predictor *predictor = player_predictor(who);
    ls_session *session = who->who->session;
    uint32_t count =
        predictor ? 0 : ls_mirror_list(ls_session_mirror(session), all, LS_COUNT_OF(all));
    for (uint32_t cursor = 0; predictor && count < LS_COUNT_OF(all); count++)
        if (!(all[count] = predictor->next_entity(predictor, &cursor)))
            break;
    double at[LS_GROUP_SIZE][2];
    const ls_blending what = {type_of(who, "Position"), (const uint32_t[]){0, 1}, 2, at[0]};
    for (uint32_t first = 0; first < count; first += group_size) {
        uint64_t set = ls_first_places(ls_min_u32(count - first, group_size));
        LS_ASSERT(set == (predictor ? predictor->interpolate(predictor, all + first, set, &what)
                                    : ls_interpolate(who->interpolator, ls_session_mirror(session),
                                                     all + first, set,
                                                     ls_session_render_tick(session), &what)));
    }
    return count;
}

void player_give(player *who, const char *type, const char *fields) {
    const ls_layout *layout = type_of(who, type);
    uint8_t packed[LS_MAX_INPUT_BYTES];
    json_t *json = json_loads(fields, 0, NULL);
    memcpy(packed, layout->defaults, layout->size);
    LS_ASSERT(ls_json_read_value(layout, json, LS_CHECK_RANGES, packed, NULL));
    json_decref(json);
    if (layout->role == LS_ROLE_INPUT)
        ls_session_hold(who->who->session, packed, NULL);
    else
        ls_session_order(who->who->session, layout, packed, NULL);
}

// ---- What a player is shown twice.

static void add_sighting(sightings *seen, sighting one) {
    LS_RESERVE(seen->items, seen->capacity, seen->count + 1);
    seen->items[seen->count++] = one;
}

uint32_t count_doubles(const sightings *seen, uint64_t ticks) {
    uint32_t doubles = 0;
    for (const sighting *later = seen->items; later < seen->items + seen->count; later++)
        for (const sighting *earlier = seen->items; earlier < later; earlier++)
            doubles += earlier->key == later->key && later->tick + ticks >= earlier->tick &&
                       earlier->tick + ticks >= later->tick;
    return doubles;
}

static void note_bullet(player *who, ls_entity name) {
    uint8_t packed[VALUE_BYTES];
    if (!read_shown(who, name, "Bullet", packed) ||
        (ls_entity)field_of(type_of(who, "Bullet"), "shooter", packed) != who->own)
        return;
    for (uint32_t i = 0; i < who->bullets.count; i++)
        if (who->bullets.items[i].name == name) {
            who->revived_bullets++;
            return;
        }
    sighting bullet = {.name = name};
    LS_ASSERT(read_shown(who, name, "Facing", packed));
    bullet.key = packed[0];
    LS_ASSERT(read_shown(who, name, "Lifetime", packed));
    bullet.tick = ls_load_le(packed, 8);
    add_sighting(&who->bullets, bullet);
}

static void take_event(void *user, const ls_session_event *event) {
    player *who = user;
    if (event->kind == LS_SESSION_ENTERED && who->own)
        note_bullet(who, event->entity);
    if (event->kind == LS_SESSION_NOTICE && !strcmp(event->layout->name, "Shot"))
        add_sighting(&who->shots,
                     (sighting){.key = (uint64_t)field_of(event->layout, "by", event->packed),
                                .tick = event->tick});
}

// ---- Errors.

static void find_entities(player *who, ls_world *world) {
    const ls_frame *frame = ls_world_frame(world);
    for (const ls_frame_table *table = frame->tables; table < frame->tables + frame->table_count;
         table++)
        for (uint32_t i = 0; i < table->component_count; i++) {
            const ls_frame_component *component = &table->components[i];
            const char *name = component->layout->name;
            for (uint32_t row = 0; row < table->rows; row++) {
                if (!strcmp(name, "Ball"))
                    who->ball = ls_frame_u64(frame, table->entities, row);
                if ((!strcmp(name, "Ship") || !strcmp(name, "Hero")) &&
                    ((const uint8_t *)component->columns[0])[row] == who->who->status->player)
                    who->own = ls_frame_u64(frame, table->entities, row);
            }
        }
}

// As it is shown, where there is no world.
static uint64_t respawn_tick_in(const player *who, const ls_world *world) {
    uint8_t packed[VALUE_BYTES] = {0};
    const ls_layout *wreck = type_of(who, "Wreck");
    if (world && wreck)
        ls_world_read(world, who->own, wreck->id, packed);
    else
        read_shown(who, who->own, "Wreck", packed);
    return ls_load_le(packed, 8);
}

static cause cause_of(const places *shown, const places *real) {
    if (shown->respawn_tick && shown->respawn_tick <= shown->tick)
        return RESPAWN;
    if (shown->respawn_tick == real->respawn_tick)
        return OTHER_CAUSE;
    return !shown->respawn_tick ? MISSED_DEATH : real->respawn_tick ? MISTIMED_DEATH : FALSE_DEATH;
}

// Each tick is judged by its first prediction, which is the one that the player acted on.
static void measure(player *who, const ls_world *truth) {
    const ls_predictor *predictor = player_predictor(who);
    if (!predictor || !who->own)
        return;
    uint64_t tick = predictor->stats.tick, real_tick = ls_world_tick(truth);
    if (who->shown[tick % TICK_RING].tick != tick)
        who->shown[tick % TICK_RING] =
            (places){tick, shown_at(who, who->own), shown_at(who, who->ball),
                     placed_at(who, ls_session_world(who->who->session), who->ball),
                     respawn_tick_in(who, NULL)};
    who->real[real_tick % TICK_RING] = (places){real_tick, placed_at(who, truth, who->own),
                                                .ball = placed_at(who, truth, who->ball),
                                                .respawn_tick = respawn_tick_in(who, truth)};
    while (who->judged_tick < ls_min_u64(tick, real_tick)) {
        const places *shown = &who->shown[++who->judged_tick % TICK_RING];
        const places *real = &who->real[who->judged_tick % TICK_RING];
        if (shown->tick != who->judged_tick || real->tick != who->judged_tick)
            continue;
        who->ticks++;
        who->exact_ticks += distance(shown->own, real->own) == 0;
        who->wrong_ticks[cause_of(shown, real)] += distance(shown->own, real->own) != 0;
        who->own_error += distance(shown->own, real->own);
        who->ball_error += distance(shown->ball, real->ball);
        who->unpredicted_ball_error += distance(shown->unpredicted_ball, real->ball);
    }
}

// ---- Scripts.

static bool decides(const match *self, player *who, uint32_t mean_ms) {
    if (!who->own || self->sim->net.now_ns < who->decide_ns)
        return false;
    who->decide_ns = self->sim->net.now_ns + ls_ms_to_ns(mean_ms / 2 + draw(&who->draws, mean_ms));
    return true;
}

static const char *chance(player *who, uint32_t one_in) {
    return draw(&who->draws, one_in) ? "false" : "true";
}

void fly_at_random(match *self, player *who) {
    char pad[128];
    if (!decides(self, who, MEAN_HOLD_MS))
        return;
    int x = (int)draw(&who->draws, 3) - 1, y = (int)draw(&who->draws, 3) - 1;
    uint32_t aim = draw(&who->draws, 256);
    (void)snprintf(pad, sizeof pad, "{\"move_x\":%d,\"move_y\":%d,\"aim\":%u,\"fire\":%s}", x, y,
                   aim, chance(who, 2));
    player_give(who, "Pad", pad);
}

static int key_toward(double offset, double length) {
    return offset > 0.38 * length ? 1 : offset < -0.38 * length ? -1 : 0;
}

// It runs at the ball, or aside now and then to get round a wall, and kicks toward the far goal.
void chase_the_ball(match *self, player *who) {
    char pad[192];
    if (!decides(self, who, MEAN_REACTION_MS))
        return;
    point own = shown_at(who, who->own), ball = shown_at(who, who->ball);
    double length = distance(own, ball);
    int x = key_toward(ball.x - own.x, length), y = key_toward(ball.y - own.y, length);
    if (!draw(&who->draws, 4))
        y = (int)draw(&who->draws, 3) - 1;
    uint32_t aim =
        (who->who->status->player % 2 * 32768u + 57344 + draw(&who->draws, 16384)) % 65536;
    const char *fire = chance(who, 4), *rocket = chance(who, 20), *dash = chance(who, 20);
    (void)snprintf(pad, sizeof pad,
                   "{\"move_x\":%d,\"move_y\":%d,\"aim\":%u,\"fire\":%s,\"rocket\":%s,\"dash\":%s,"
                   "\"kick\":%s}",
                   x, y, aim, fire, rocket, dash, length < 2 ? chance(who, 2) : "false");
    player_give(who, "Pad", pad);
}

// ---- The match.

match *match_create(const char *game, const char *settings, uint64_t seed) {
    match *self = LS_NEW(match);
    self->sim = netsim_create(seed, settings);
    self->sim->game = ls_bundled_game(game);
    self->sim->options.allow_simulating = true;
    self->sim->backlog_bound = SIZE_MAX;
    netsim_start(self->sim);
    return self;
}

void match_destroy(match *self) {
    if (*self->sim->failure)
        ls_abort(__FILE__, __LINE__, self->sim->failure);
    for (player *who = self->players; who < self->players + self->player_count; who++) {
        ls_free(who->bullets.items);
        ls_free(who->shots.items);
        ls_interpolator_destroy(who->interpolator);
    }
    netsim_destroy(self->sim);
    ls_free(self);
}

player *match_add(match *self, client_kind kind, link_model link) {
    player *who = &self->players[self->player_count++];
    who->draws = ls_mix_in(self->sim->world.seed, self->player_count);
    who->who = netsim_add(self->sim, (client_plan){link, .simulate = kind == SIMULATING,
                                                   .predict = kind != PLAIN, .on_event = take_event,
                                                   .user = who});
    // Seats then follow the order of these calls.
    while (!who->who->status->tick || !who->who->status->resume.size)
        netsim_run(self->sim, 100);
    find_entities(who, ls_room_world(self->sim->room));
    who->interpolator = ls_interpolator_create(ls_session_schema(who->who->session));
    return who;
}

void match_play(match *self, uint32_t milliseconds) {
    for (uint32_t done = 0; done < milliseconds; done += FRAME_MS) {
        for (player *who = self->players; self->script && who < self->players + self->player_count;
             who++)
            self->script(self, who);
        netsim_run(self->sim, FRAME_MS);
        for (player *who = self->players; who < self->players + self->player_count; who++)
            measure(who, ls_room_world(self->sim->room));
    }
}

void match_warm(match *self, uint32_t seconds) {
    match_play(self, seconds * 1000);
    for (player *who = self->players; who < self->players + self->player_count; who++) {
        who->ticks = who->exact_ticks = who->who->bytes = 0;
        memset(who->wrong_ticks, 0, sizeof who->wrong_ticks);
        who->own_error = who->ball_error = who->unpredicted_ball_error = 0;
    }
}
