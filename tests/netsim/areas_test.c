// Interest areas, moved at random over bad links. What a mirror should hold is worked out here from
// the whole view, which comes by way of the pages that clients with no area are sent.
#include "netsim/expect.h"
#include "netsim/herd.h"
#include "sim/inspect.h"
#include "state_mirror/mirror.h"
#include "state_sender/sender.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 60, MAX_SLOTS = 8192 };

#define FUZZ 0.02 // A position is rounded to a 64th on its way.

typedef struct watcher {
    client *who;
    bool has_area, is_blind; // A blind one is checked as if it saw nothing.
    double edges[4];
    uint32_t most;
    ls_entity shown[MAX_SLOTS]; // By slot, from the events alone.
    uint32_t count, entered, left, destroyed, updates, exact_updates;
} watcher;

static bool read_from(const ls_mirror *mirror, const ls_schema *schema, const netsim *sim,
                      ls_entity entity, const char *name, void *value) {
    uint8_t packed[256];
    if (!ls_mirror_read(mirror, entity, ls_schema_find(schema, name), packed))
        return false;
    ls_value_unpack(ls_schema_find(sim->schema, name), packed, value);
    return true;
}

static void check_not_hidden(const watcher *self, ls_entity entity) {
    const client *who = self->who;
    int32_t player = who->status->player;
    Beast beast;
    Herder herder;
    if (player == LS_NO_SEAT && who->sim->options.allow_all_seeing)
        return;
    // A world that stands still keeps the fog of its first tick.
    bool is_moving = LS_WORLD_SINGLETON(ls_room_world(who->sim->room), Pasture)->moving;
    uint64_t tick = is_moving ? who->arriving_tick : 0;
    if (netsim_read(who, entity, "Beast", &beast) &&
        (self->is_blind || player == LS_NO_SEAT || beast.seen ||
         !herd_sees((uint32_t)player % HERD_TEAMS, beast.mark, tick)))
        netsim_fail(who->sim, "client %u was sent hidden beast %u", who->author, beast.mark);
    if (netsim_read(who, entity, "Herder", &herder) && herder.secret && herder.player != player)
        netsim_fail(who->sim, "client %u was sent another's secret", who->author);
}

static void on_event(void *user, const ls_session_event *event) {
    watcher *self = user;
    client *who = self->who;
    if (event->kind == LS_SESSION_MESSAGE || event->kind == LS_SESSION_WARNING)
        netsim_check_event(who, event);
    if (who->plan.predict) // Its events are those of the predicted world.
        return;
    ls_entity *shown = &self->shown[ls_entity_index(event->entity) % MAX_SLOTS];
    if (event->kind == LS_SESSION_ENTERED) {
        if (*shown)
            netsim_fail(who->sim, "client %u has a slot twice", who->author);
        check_not_hidden(self, event->entity);
        *shown = event->entity;
        self->count++;
        self->entered++;
    } else if (event->kind == LS_SESSION_LEFT || event->kind == LS_SESSION_DESTROYED) {
        if (*shown != event->entity || !ls_mirror_contains(ls_session_mirror(who->session), *shown))
            netsim_fail(who->sim, "client %u lost an entity that it did not have", who->author);
        *shown = LS_NO_ENTITY;
        self->count--;
        *(event->kind == LS_SESSION_LEFT ? &self->left : &self->destroyed) += 1;
    } else if (event->kind == LS_SESSION_UPDATED) {
        self->updates++;
        self->exact_updates += ls_mirror_exact(ls_session_mirror(who->session));
    }
}

static void look_at(watcher *self, double left, double top, double width, double height,
                    uint32_t most) {
    memcpy(self->edges, (double[]){left, top, left + width, top + height}, sizeof self->edges);
    self->has_area = true;
    self->most = most;
    assert_true(ls_session_set_area(self->who->session, self->edges, most, NULL));
}

static void look_everywhere(watcher *self) {
    self->has_area = false;
    ls_session_clear_area(self->who->session);
}

static netsim *create(uint64_t seed, const char *settings) {
    netsim *sim = netsim_create(seed, settings);
    sim->game = &ls_game_herd;
    return sim;
}

static watcher *add_watcher(netsim *sim, client_plan plan) {
    watcher *self = calloc(1, sizeof *self);
    plan.on_event = on_event;
    plan.user = self;
    self->who = netsim_add(sim, plan);
    return self;
}

static void destroy(netsim *sim) {
    void *watchers[NETSIM_CLIENTS] = {0};
    for (uint32_t i = 0; i < sim->client_count; i++)
        watchers[i] = sim->clients[i].plan.user;
    netsim_destroy(sim);
    for (uint32_t i = 0; i < NETSIM_CLIENTS; i++)
        free(watchers[i]);
}

static void finish(netsim *sim) {
    assert_string_equal(sim->failure, "");
    destroy(sim);
}

// ---- What a mirror should hold.

static void apply(void *mirror, ls_bytes datagram) {
    assert_int_equal(ls_mirror_apply(mirror, datagram), LS_MIRROR_APPLIED);
}

static ls_mirror *whole_view(const client *who) {
    netsim *sim = who->sim;
    ls_world *world = ls_room_world(sim->room);
    const ls_schema *schema = ls_world_schema(world);
    uint8_t unrounded[4] = {0};
    uint16_t place = ls_schema_find(schema, "Place")->id;
    unrounded[place / 8] = (uint8_t)((ls_session_predictor(who->session) != NULL) << place % 8);
    ls_stream *stream = ls_stream_create(schema);
    ls_mirror *mirror = ls_mirror_create(sim->schema, NULL, NULL);
    ls_stream_set_unrounded(stream, (ls_bytes){unrounded, sizeof unrounded});
    ls_mirror_set_unrounded(mirror, (ls_bytes){unrounded, sizeof unrounded});
    ls_sender *sender = ls_sender_create(stream);
    ls_capture *capture = ls_stream_capture(stream, ls_world_frame(world));
    ls_viewer viewer = who->status->player != LS_NO_SEAT ? (ls_viewer)who->status->player
                       : sim->options.allow_all_seeing   ? LS_VIEWER_ALL
                                                         : LS_VIEWER_PUBLIC;
    ls_sender_update(sender, capture,
                     &(ls_send_options){viewer, 16000, 0, 1 << 30, .emit = apply, .data = mirror});
    ls_sender_destroy(sender);
    ls_capture_release(capture);
    ls_stream_destroy(stream);
    return mirror;
}

// How far outside the capped box an entity lies, in sides of that box. It is negative inside, and
// -INFINITY for one that comes wherever it is.
static double outside(const watcher *self, const ls_mirror *whole, ls_entity entity, double fuzz) {
    const netsim *sim = self->who->sim;
    Place place;
    Post post;
    Herder herder;
    double at[2], most = -INFINITY;
    if (!self->has_area || (read_from(whole, sim->schema, sim, entity, "Herder", &herder) &&
                            herder.player == self->who->status->player))
        return most;
    if (read_from(whole, sim->schema, sim, entity, "Place", &place))
        memcpy(at, (double[]){place.at.x / 65536.0, place.at.y / 65536.0}, sizeof at);
    else if (read_from(whole, sim->schema, sim, entity, "Post", &post))
        memcpy(at, (double[]){post.x / 10.0, (double)post.y / 10}, sizeof at);
    else
        return most;
    for (int axis = 0; axis < 2; axis++) {
        double side = fmin(self->edges[axis + 2] - self->edges[axis], HERD_MAX_AREA);
        double middle = (self->edges[axis] + self->edges[axis + 2]) / 2;
        most = fmax(most, (fabs(at[axis] - middle) + fuzz) / side - 0.5);
    }
    return most;
}

static bool has_same_values(const client *who, const ls_mirror *whole, ls_entity entity) {
    const ls_mirror *mirror = ls_session_mirror(who->session);
    for (uint32_t id = 0; id < who->sim->schema->type_count; id++) {
        const ls_layout *type = &who->sim->schema->types[id];
        const ls_layout *own = &ls_session_schema(who->session)->types[id];
        uint8_t wanted[256] = {0}, got[256] = {0};
        if (type->role == LS_ROLE_COMPONENT &&
            (ls_mirror_read(whole, entity, type, wanted) !=
                 ls_mirror_read(mirror, entity, own, got) ||
             ls_mirror_enabled(whole, entity, type) != ls_mirror_enabled(mirror, entity, own) ||
             memcmp(wanted, got, sizeof got) != 0))
            return false;
    }
    return true;
}

// "" if the mirror is the client's area of the present world.
static const char *difference(const watcher *self) {
    const client *who = self->who;
    const ls_mirror *mirror = ls_session_mirror(who->session);
    if (!mirror || !ls_mirror_exact(mirror) || who->status->tick != room_status(who->sim).tick)
        return "it is not exact";
    ls_mirror *whole = whole_view(who);
    const char *fault = "";
    uint32_t count = 0, optional = 0, missing = 0, sampling = who->status->area_sampling;
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(whole, entity));) {
        bool has = ls_mirror_contains(mirror, entity);
        double at_most = outside(self, whole, entity, FUZZ);
        count += has;
        optional += has && isfinite(at_most);
        missing += !has && at_most < 0;
        if (!has && (isinf(at_most) || (at_most < 0 && sampling <= 1)))
            fault = "it lacks an entity";
        else if (has && outside(self, whole, entity, -FUZZ) > 1.0 / 16)
            fault = "it has an entity from outside its area";
        else if (has && !has_same_values(who, whole, entity))
            fault = "it has a wrong value";
    }
    ls_mirror_destroy(whole);
    uint32_t walked = 0;
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(mirror, entity));)
        walked++;
    if (count != walked || count != ls_mirror_entity_count(mirror) ||
        (!who->plan.predict && count != self->count))
        return "it has an entity that is not in its view";
    ls_predictor *predictor = ls_session_predictor(who->session);
    ls_world *shown = predictor ? predictor->world(predictor) : NULL;
    if (shown && ls_world_count(shown, NULL) != count)
        return "its predicted world is not its view";
    if (self->has_area != (sampling > 0) || (sampling > 1 && !self->most))
        return "it was told a wrong sampling";
    if (self->has_area && self->most &&
        (optional > self->most || (self->most > 30 && missing && optional < self->most / 4)))
        return "its sample has the wrong size";
    return ls_session_get_stats(who->session).view_mismatches ? "it had a mismatch" : fault;
}

static void check_convergence(netsim *sim) {
    for (int waits = 0; room_status(sim).phase == LS_PHASE_WAITING && waits < 60; waits++)
        netsim_run(sim, 1000);
    netsim_pause(sim, true);
    for (uint32_t i = 0; i < sim->client_count; i++) {
        const watcher *self = sim->clients[i].plan.user;
        for (uint32_t waits = 0; *difference(self) && waits < 60; waits++)
            netsim_run(sim, 1000);
        if (*difference(self))
            netsim_fail(sim,
                        "client %u did not converge at tick %" PRIu64 " of %" PRIu64
                        ", with %u entities: %s",
                        i, self->who->status->tick, room_status(sim).tick, self->count,
                        difference(self));
    }
    netsim_pause(sim, false);
}

// ---- Random runs.

// As the front process does it: the connections stay open.
static void restart_room(netsim *sim) {
    ls_buffer handover = {0};
    ls_room_save_handover(sim->room, &handover);
    sim->saved.size = 0;
    ls_world_save(ls_room_world(sim->room), &sim->saved);
    ls_room_destroy(sim->room);
    netsim_resume_server(sim);
    assert_true(ls_room_take_over(sim->room, ls_buffer_bytes(&handover), NULL, 0, NULL));
    ls_buffer_free(&handover);
}

static void move_area(watcher *self, uint64_t *seed) {
    const double *edges = self->edges;
    uint32_t choice = draw(seed, 40);
    if (choice == 0)
        look_everywhere(self);
    else if (choice == 1)
        look_at(self, -300.0 - draw(seed, 300), -400, 1000, 1000, draw(seed, 2) * draw(seed, 100));
    else if (choice < 6 || !self->has_area)
        look_at(self, draw(seed, HERD_SIDE) - 40.0, draw(seed, HERD_SIDE) - 40.0,
                1 + draw(seed, 150), 1 + draw(seed, 150), draw(seed, 4) ? 0 : draw(seed, 60));
    else
        look_at(self, edges[0] + draw(seed, 11) - 5, edges[1] + draw(seed, 11) - 5,
                edges[2] - edges[0], edges[3] - edges[1], self->most);
}

static client_plan random_plan(uint64_t *seed, bool may_watch) {
    client_plan plan = {0};
    plan.link = (link_model){draw(seed, 300), draw(seed, 150), draw(seed, 25), draw(seed, 10)};
    plan.link.datagram_bytes = draw(seed, 3) ? 0 : LS_MIN_DATAGRAM_BYTES;
    uint32_t from_ms = draw(seed, 6000);
    plan.link.outages[0] = (span){from_ms, from_ms + draw(seed, 2) * draw(seed, 6000)};
    plan.spectate = may_watch && !draw(seed, 4);
    plan.predict = !plan.spectate && !draw(seed, 4);
    plan.busy = !plan.spectate;
    return plan;
}

static netsim *play(uint64_t number) {
    uint64_t seed = ls_mix64(number);
    char settings[32];
    snprintf(settings, sizeof settings, "{\"beasts\": %u}",
             draw(&seed, draw(&seed, 8) ? 500 : 2500));
    netsim *sim = create(number, settings);
    sim->options.allow_all_seeing = draw(&seed, 2);
    sim->options.bytes_per_second = draw(&seed, 3) ? 250000 : 12000;
    netsim_start(sim);
    for (uint32_t count = 1 + draw(&seed, 3), i = 0; i < count; i++) {
        watcher *self = add_watcher(sim, random_plan(&seed, i > 0));
        if (draw(&seed, 3))
            move_area(self, &seed);
    }
    for (int round = 0; round < 2; round++) {
        for (int move = 0; move < 30; move++) {
            netsim_run(sim, draw(&seed, 250));
            for (uint32_t i = 0; i < sim->client_count; i++)
                move_area(sim->clients[i].plan.user, &seed);
            if (!draw(&seed, 60) && room_status(sim).tick)
                restart_room(sim);
        }
        check_convergence(sim);
    }
    return sim;
}

TEST(areas_that_move_at_random_converge_and_show_nothing_hidden) {
    seed_range seeds = chosen_seeds(SEEDS);
    uint32_t failures = 0, left = 0, destroyed = 0, restarts = 0;
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        netsim *sim = play(seed);
        if (*sim->failure)
            print_error("NETSIM_SEED=%" PRIu64 " fails %s\n", seed, sim->failure);
        failures += *sim->failure != 0;
        left += ((watcher *)sim->clients[0].plan.user)->left;
        destroyed += ((watcher *)sim->clients[0].plan.user)->destroyed;
        restarts += sim->options.epoch;
        destroy(sim);
    }
    assert_int_equal(failures, 0);
    assert_true(seeds.count < SEEDS || (left > 10000 && destroyed > 300 && restarts > 20));
}

// ---- Single rules.

static watcher *start_one(const char *settings, uint32_t bytes_per_second, client_plan plan) {
    netsim *sim = create(1, settings);
    sim->options.bytes_per_second = bytes_per_second;
    sim->options.allow_all_seeing = true;
    netsim_start(sim);
    if (plan.spectate) // A room with no player waits.
        add_watcher(sim, IDLER);
    return add_watcher(sim, plan);
}

TEST(each_check_notices_its_fault) {
    watcher *self = start_one("{\"moving\": false}", 250000, IDLER);
    netsim *sim = self->who->sim;
    look_at(self, 50, 50, 80, 80, 0);
    netsim_run(sim, 1000);
    check_convergence(sim);
    assert_string_equal(difference(self), "");
    self->edges[2] += 40;
    assert_string_equal(difference(self), "it lacks an entity");
    self->edges[2] -= 80;
    assert_string_equal(difference(self), "it has an entity from outside its area");
    assert_string_equal(sim->failure, "");
    self->is_blind = true;
    look_at(self, 0, 0, 200, 200, 0);
    netsim_run(sim, 500);
    assert_contains(sim->failure, "was sent hidden");
    destroy(sim);
}

static void run_with_salt(const char *settings, bool has_area, uint64_t *sent, uint64_t *hash) {
    watcher *self = start_one(settings, 9000, IDLER);
    for (int move = 0; move < 40; move++) {
        if (has_area)
            look_at(self, move * 2, 30, 150, 150, move < 20 ? 0 : 50);
        netsim_run(self->who->sim, 100);
    }
    *sent = self->who->datagram_hash;
    *hash = room_status(self->who->sim).hash;
    finish(self->who->sim);
}

TEST(hidden_entities_change_no_byte_and_an_area_changes_no_hash) {
    uint64_t sent[3], hash[3];
    run_with_salt("{\"beasts\": 900, \"salt\": 1}", true, &sent[0], &hash[0]);
    run_with_salt("{\"beasts\": 900, \"salt\": 2}", true, &sent[1], &hash[1]);
    run_with_salt("{\"beasts\": 900, \"salt\": 1}", false, &sent[2], &hash[2]);
    assert_true(hash[0] != hash[1] && sent[0] == sent[1]);
    assert_true(hash[0] == hash[2] && sent[0] != sent[2]);
}

TEST(a_box_that_trembles_loses_nothing_and_one_that_moves_destroys_nothing) {
    watcher *self = start_one("{\"beasts\": 2000, \"moving\": false}", 250000, IDLER);
    for (int move = 0; move < 30; move++) {
        look_at(self, 50 + move % 2 * 4, 50, 80, 80, 0);
        netsim_run(self->who->sim, 100);
    }
    uint32_t before = self->count;
    assert_true(before > 150 && self->entered == before);
    look_at(self, 1000, 1000, 80, 80, 0);
    netsim_run(self->who->sim, 300);
    assert_in_range(self->count, 2, 10); // Its herder, and the beasts with no position.
    assert_int_equal(self->left, before - self->count);
    assert_int_equal(self->destroyed, 0);
    check_convergence(self->who->sim);
    finish(self->who->sim);
}

TEST(a_short_budget_goes_to_the_nearest) {
    watcher *self = start_one("{\"beasts\": 4000}", 60000, SPECTATOR);
    netsim *sim = self->who->sim;
    look_at(self, 0, 0, HERD_SIDE, HERD_SIDE, 0);
    netsim_run(sim, 4000);
    assert_int_equal(self->exact_updates, 0);
    ls_mirror *whole = whole_view(self->who);
    uint32_t near = 0, near_and_fresh = 0, far = 0;
    for (ls_entity entity = LS_NO_ENTITY; (entity = ls_mirror_next(whole, entity));) {
        Place real, shown;
        double distance = outside(self, whole, entity, 0) + 0.5;
        bool has = netsim_read(self->who, entity, "Place", &shown);
        if (!read_from(whole, sim->schema, sim, entity, "Place", &real))
            continue;
        near += distance < 0.1;
        near_and_fresh += distance < 0.1 && has && abs(real.at.y - shown.at.y) <= 3 * 13024;
        far += distance > 0.35 && has;
    }
    ls_mirror_destroy(whole);
    assert_true(near > 100 && near_and_fresh >= near * 95 / 100 && far < 5);
    assert_true(self->who->bytes < 4 * 60000);
    check_convergence(sim); // Once the world stands still, the budget reaches the rest.
    assert_true(self->count > 3500);
    finish(sim);
}

TEST(a_crowded_box_gives_an_even_sample) {
    watcher *self = start_one("{\"beasts\": 4000}", 250000, SPECTATOR);
    netsim *sim = self->who->sim;
    look_at(self, -100, -100, 400, 400, 400);
    netsim_run(sim, 1000);
    assert_int_equal(self->who->status->area_sampling, 16);
    uint32_t quarters[4] = {0};
    for (uint32_t slot = 0; slot < MAX_SLOTS; slot++) {
        Place place;
        if (self->shown[slot] && netsim_read(self->who, self->shown[slot], "Place", &place))
            quarters[(place.at.x > LS_FIXED(100)) + 2 * (place.at.y > LS_FIXED(100))]++;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(quarters[i], 40, 90);
    look_at(self, 50, 50, 30, 30, 400);
    netsim_run(sim, 500);
    assert_int_equal(self->who->status->area_sampling, 1);
    check_convergence(sim);
    finish(sim);
}

TEST(a_predicting_client_moves_at_once_outside_its_area) {
    watcher *self = start_one(NULL, 250000, (client_plan){.link = {200}, .predict = true});
    client *who = self->who;
    look_at(self, 0, 100, 50, 50, 0);
    netsim_run(who->sim, 2000);
    ls_predictor *predictor = ls_session_predictor(who->session);
    const ls_mirror *mirror = ls_session_mirror(who->session);
    Herder herder;
    ls_entity own = LS_NO_ENTITY;
    while ((own = ls_mirror_next(mirror, own)) && !netsim_read(who, own, "Herder", &herder))
        continue;
    netsim_hold(who, 5);
    netsim_run(who->sim, 100);
    Place confirmed = {0}, predicted = {0};
    assert_true(netsim_read(who, own, "Place", &confirmed));
    assert_true(ls_world_get(predictor->world(predictor), own, LS_TYPE(Place), &predicted));
    assert_true(predicted.at.x > confirmed.at.x);
    netsim_run(who->sim, 1000);
    assert_true(netsim_read(who, own, "Place", &confirmed));
    assert_int_equal((confirmed.at.x - LS_FIXED(100)) % 4099, 0); // It is not rounded.
    assert_true(confirmed.at.x > LS_FIXED(100));
    assert_int_equal(predictor->stats.corrections, 0);
    finish(who->sim);
}

static void watch_large_herd(const ls_executor *executor, uint64_t *sent) {
    netsim *sim = create(1, "{\"beasts\": 8000, \"moving\": false}");
    ls_tuning tuning = ls_tuning_defaults();
    tuning.executor = executor;
    tuning.parallel_threshold = 1;
    sim->world.tuning = &tuning;
    sim->options.allow_all_seeing = true;
    netsim_start(sim);
    for (int i = 0; i < 5; i++) // Enough for the search to use its grid.
        look_at(add_watcher(sim, i % 2 ? SPECTATOR : IDLER), i * 35, 20, 50, 50, 0);
    netsim_run(sim, 500);
    check_convergence(sim);
    // The search keeps its bounds of blocks whose hashes are unchanged, and these now change.
    assert_true(ls_room_set(sim->room, "moving", "true", NULL));
    for (uint32_t i = 0; i < sim->client_count; i++)
        look_at(sim->clients[i].plan.user, 200.5, i * 40, 20, 50, 0);
    netsim_run(sim, 700);
    check_convergence(sim);
    *sent = 0;
    for (uint32_t i = 0; i < sim->client_count; i++)
        *sent += sim->clients[i].datagram_hash;
    assert_true(((watcher *)sim->clients[1].plan.user)->count > 15);
    finish(sim);
}

TEST(threads_send_the_same_bytes) {
    ls_pool *pool = ls_pool_create(3, NULL);
    uint64_t alone, together;
    watch_large_herd(NULL, &alone);
    watch_large_herd(ls_pool_executor(pool), &together);
    assert_int_equal(alone, together);
    ls_pool_destroy(pool);
}

TEST(a_box_that_is_inside_out_is_refused) {
    watcher *self = start_one(NULL, 250000, IDLER);
    ls_error error;
    assert_false(ls_session_set_area(self->who->session, (double[]){5, 0, 4, 1}, 0, &error));
    assert_contains(error.message, "left <= right");
    assert_false(ls_session_set_area(self->who->session, (double[]){0, NAN, 4, 1}, 0, &error));
    netsim_run(self->who->sim, 500);
    netsim_inject_message(self->who,
                          &(ls_message){.kind = LS_MESSAGE_AREA, .area = {true, .left = 1}});
    check_convergence(self->who->sim);
    netsim_run(self->who->sim, 500);
    assert_string_equal(self->who->warning, "area");
    finish(self->who->sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_check_notices_its_fault),
        cmocka_unit_test(hidden_entities_change_no_byte_and_an_area_changes_no_hash),
        cmocka_unit_test(a_box_that_trembles_loses_nothing_and_one_that_moves_destroys_nothing),
        cmocka_unit_test(a_short_budget_goes_to_the_nearest),
        cmocka_unit_test(a_crowded_box_gives_an_even_sample),
        cmocka_unit_test(a_predicting_client_moves_at_once_outside_its_area),
        cmocka_unit_test(threads_send_the_same_bytes),
        cmocka_unit_test(a_box_that_is_inside_out_is_refused),
        cmocka_unit_test(areas_that_move_at_random_converge_and_show_nothing_hidden),
    };
    return RUN_TESTS(tests);
}
