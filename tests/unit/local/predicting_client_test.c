// Prediction as client.h gives it, over a local link with lag.
#include "games/bundled.h"
#include "netsim/duel.h"
#include "support/test.h"
#include <lockstep/local.h>
#include <lockstep/world.h>

typedef struct match {
    ls_local *local;
    ls_client *client;
    ls_entity pilot, bolt;
    int present; // Entities that have entered and not gone.
    uint32_t bangs, stages[LS_NOTICE_CANCELLED + 1];
    uint64_t notice_id;
} match;

static void on_entered(void *user, ls_client *client, ls_entity entity) {
    match *self = user;
    self->present++;
    if (ls_client_has(client, entity, LS_TYPE(Pilot)))
        self->pilot = entity;
    if (ls_client_has(client, entity, LS_TYPE(Bolt)))
        self->bolt = entity;
}

static void on_gone(void *user, ls_client *client LS_UNUSED, ls_entity entity LS_UNUSED) {
    ((match *)user)->present--;
}

static void on_notice(void *user, ls_client *client, uint64_t tick LS_UNUSED, ls_value notice) {
    ((match *)user)->bangs += LS_CLIENT_VALUE_AS(client, notice, Bang) != NULL;
}

static void on_stage(void *user, ls_client *client LS_UNUSED, uint64_t id, ls_notice_stage stage,
                     uint64_t tick LS_UNUSED, ls_value notice LS_UNUSED) {
    match *self = user;
    self->stages[stage]++;
    self->notice_id = id;
}

static void step(match *self, uint32_t ticks) {
    ls_error error;
    assert_ok(ls_local_step(self->local, ticks, &error), error);
}

static ls_client_options predicting(const ls_game *game, bool simulates) {
    ls_client_options options = ls_client_defaults();
    options.game = game;
    options.predictor = LS_PREDICT;
    options.simulator = simulates ? LS_SIMULATE : NULL;
    options.impairment.lag_ms = 150;
    return options;
}

static void start(match *self, ls_client_options options, uint32_t bots) {
    ls_error error;
    ls_local_options local = ls_local_defaults();
    local.game = options.game;
    local.stepped = true;
    local.bots = bots;
    *self = (match){.local = ls_local_create(&local, &error)};
    assert_ok(self->local, error);
    options.callbacks = (ls_client_callbacks){
        .entered = on_entered, .left = on_gone, .destroyed = on_gone, .notice = on_notice};
    options.predicted_notice = on_stage;
    options.user = self;
    self->client = ls_local_connect(self->local, &options, NULL, &error);
    assert_ok(self->client, error);
    step(self, 90);
}

static void finish(match *self) {
    ls_client_destroy(self->client);
    ls_local_destroy(self->local);
}

TEST(the_reading_calls_give_the_present_and_the_others_what_is_confirmed) {
    for (int simulates = 0; simulates < 2; simulates++) {
        match self;
        start(&self, predicting(&ls_game_duel, simulates), 0);
        assert_true(ls_client_hold(self.client, LS_VALUE(Stick, .move = 8), NULL));
        step(&self, 3);
        Spot spot;
        double xy[2];
        assert_true(LS_CLIENT_GET(self.client, self.pilot, Spot, &spot));
        assert_true(ls_client_interpolate_vec2(self.client, self.pilot, LS_TYPE(Spot), "at", xy));
        assert_true(xy[0] > 0 && xy[0] * LS_FIXED_ONE <= spot.at.x);
        assert_true(ls_client_is_predicted(self.client, self.pilot));
        assert_true(LS_CLIENT_GET_CONFIRMED(self.client, self.pilot, Spot, &spot));
        assert_int_equal(spot.at.x, 0);
        ls_client_prediction prediction = ls_client_get_prediction(self.client);
        assert_true(prediction.active && prediction.steps > 0);
        assert_in_range(prediction.tick - ls_client_get_status(self.client).tick, 4, 8);
        assert_int_equal(prediction.window_ticks, 15);
        finish(&self);
    }
}

TEST(a_predicted_spawn_has_one_id_in_callbacks_fields_and_orders) {
    for (int simulates = 0; simulates < 2; simulates++) {
        match self;
        start(&self, predicting(&ls_game_duel, simulates), 0);
        assert_true(ls_client_order(self.client, LS_VALUE(Fire, 1), NULL));
        step(&self, 3);
        ls_entity bolt = self.bolt;
        uint64_t notice_id = self.notice_id;
        Pilot pilot;
        Bolt value;
        assert_true(LS_CLIENT_GET(self.client, self.pilot, Pilot, &pilot));
        assert_true(bolt && pilot.last_bolt == bolt);
        assert_false(LS_CLIENT_GET_CONFIRMED(self.client, bolt, Bolt, &value));
        assert_true(self.bangs == 1 && self.stages[LS_NOTICE_CONFIRMED] == 0);

        step(&self, 8);
        ls_entity real = ls_client_server_entity(self.client, bolt);
        assert_true(LS_WORLD_GET(ls_local_world(self.local), real, Bolt, &value));
        assert_true(LS_CLIENT_GET_CONFIRMED(self.client, self.pilot, Pilot, &pilot));
        assert_true(self.bolt == bolt && pilot.last_bolt == bolt);
        assert_true(self.bangs == 1 && self.stages[LS_NOTICE_CONFIRMED] == 1);
        assert_true(notice_id && self.notice_id == notice_id);

        assert_true(ls_client_order(self.client, LS_VALUE(Pop, bolt), NULL));
        step(&self, 6);
        assert_false(ls_world_alive(ls_local_world(self.local), real));
        assert_true(ls_local_get_status(self.local).tick < value.until);
        finish(&self);
    }
}

TEST(each_bundled_game_is_predicted_from_either_source) {
    for (size_t i = 0; ls_bundled_game_at(i); i++)
        for (int simulates = 0; simulates < 2; simulates++) {
            const ls_game *game = ls_bundled_game_at(i);
            match self;
            ls_client_options options = predicting(game, simulates);
            options.impairment.loss = 0.05;
            start(&self, options, 1);
            bool is_marked = !strcmp(game->name, "arena") || !strcmp(game->name, "skirmish");
            ls_client_prediction prediction = ls_client_get_prediction(self.client);
            assert_int_equal(prediction.active, simulates || is_marked);
            assert_int_equal(prediction.tick > ls_client_get_status(self.client).tick,
                             prediction.active);
            uint32_t count;
            ls_client_entities(self.client, &count);
            assert_int_equal(count, self.present);
            assert_int_equal(ls_client_get_stats(self.client).desyncs, 0);
            finish(&self);
        }
}

TEST(with_no_lag_an_input_shows_in_the_next_tick) {
    match self;
    ls_client_options options = predicting(&ls_game_duel, false);
    options.impairment.lag_ms = 0;
    start(&self, options, 0);
    assert_true(ls_client_hold(self.client, LS_VALUE(Stick, .move = 8), NULL));
    step(&self, 1);
    Spot spot;
    assert_true(LS_CLIENT_GET(self.client, self.pilot, Spot, &spot));
    assert_int_equal(spot.at.x, LS_FIXED_ONE);
    finish(&self);
}

TEST(a_client_without_the_predictor_can_apply_its_pending_inputs_by_hand) {
    match self;
    ls_client_options options = predicting(&ls_game_duel, false);
    options.predictor = NULL;
    start(&self, options, 0);
    assert_false(ls_client_get_prediction(self.client).active);
    assert_true(ls_client_hold(self.client, LS_VALUE(Stick, .move = 8), NULL));
    step(&self, 3);
    Spot spot;
    Stick stick;
    uint32_t pending = 0;
    assert_true(LS_CLIENT_GET(self.client, self.pilot, Spot, &spot));
    assert_int_equal(spot.at.x, 0);
    ls_fixed x = 0;
    for (; LS_CLIENT_PENDING_INPUT(self.client, pending, Stick, &stick); pending++)
        x += stick.move * LS_FIXED(0.125);
    step(&self, pending);
    assert_true(LS_CLIENT_GET(self.client, self.pilot, Spot, &spot));
    assert_true(x > 0 && spot.at.x == x);
    finish(&self);
}

TEST(a_predictor_needs_the_game) {
    ls_error error;
    ls_client_options options = predicting(NULL, false);
    options.address = "127.0.0.1";
    assert_null(ls_client_connect(&options, &error));
    assert_contains(error.message, "predicts needs the `game`");
}

LS_NOTICE_WITH(Tip, LS_PRIVATE | LS_PREDICTED, (u8, seat, LS_OWNER));

LS_TASK(give_tips, (send, Tip), (predicted)) {
    for (uint8_t seat = 0; cx->tick == 60 && seat < 3; seat++)
        ls_notify(cx, LS_VALUE(Tip, seat));
}

TEST(a_private_notice_is_predicted_only_for_its_owner) {
    const ls_game game = {LS_GAME_HEADER, .name = "tips", LS_SYSTEMS(give_tips)};
    match tipped;
    start(&tipped, predicting(&game, false), 0);
    step(&tipped, 60);
    assert_memory_equal(tipped.stages, ((uint32_t[]){1, 1, 0}), sizeof tipped.stages);
    finish(&tipped);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reading_calls_give_the_present_and_the_others_what_is_confirmed),
        cmocka_unit_test(a_predicted_spawn_has_one_id_in_callbacks_fields_and_orders),
        cmocka_unit_test(each_bundled_game_is_predicted_from_either_source),
        cmocka_unit_test(with_no_lag_an_input_shows_in_the_next_tick),
        cmocka_unit_test(a_client_without_the_predictor_can_apply_its_pending_inputs_by_hand),
        cmocka_unit_test(a_predictor_needs_the_game),
        cmocka_unit_test(a_private_notice_is_predicted_only_for_its_owner),
    };
    return RUN_TESTS(tests);
}
