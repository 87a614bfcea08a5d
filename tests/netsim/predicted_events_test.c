// Predicted spawns and notices: each is told once, whatever rollbacks do to its id, tick and value.
#include "netsim/duel_player.h"
#include "netsim/expect.h"

static ls_entity server_id(const duel_player *player, ls_entity entity) {
    ls_predictor *predictor = duel_predictor(player);
    return predictor->server_entity(predictor, entity);
}

// The id that the predicted world gives to the player's last bolt.
static ls_entity predicted_id(const duel_player *player) {
    Pilot pilot;
    ls_predictor *predictor = duel_predictor(player);
    assert_true(LS_WORLD_GET(predictor->world(predictor), player->pilot, Pilot, &pilot));
    return pilot.last_bolt;
}

TEST(a_spawn_keeps_its_identity_when_a_rollback_crosses_spawns_and_deaths) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(1);
        duel_player *player = duel_add(sim, kind, 200), *other = duel_add(sim, PLAIN, 0);
        netsim_run(sim, 3000);
        // These die while the player's bolt is unconfirmed, so that their slots are used again.
        duel_order(other, LS_VALUE(Fire, 2));
        netsim_run(sim, 690);
        duel_order(other, LS_VALUE(Fire, 5));
        duel_order(player, LS_VALUE(Fire, 1));
        netsim_run(sim, 70);
        ls_entity bolt = player->own_bolt, first_id = predicted_id(player);
        assert_int_equal(player->own_entered, 1);
        assert_int_equal(server_id(player, bolt), LS_NO_ENTITY);
        netsim_run(sim, 300);

        Pilot real, own;
        assert_true(LS_WORLD_GET(ls_room_world(sim->room), player->pilot, Pilot, &real));
        assert_int_equal(server_id(player, bolt), real.last_bolt);
        assert_int_not_equal(first_id, real.last_bolt);
        assert_true(duel_read(player, player->pilot, LS_TYPE(Pilot), &own));
        assert_int_equal(own.last_bolt, bolt);

        // An order that names it reaches the server's entity.
        Bolt flying;
        assert_true(LS_WORLD_GET(ls_room_world(sim->room), real.last_bolt, Bolt, &flying));
        duel_order(player, LS_VALUE(Pop, bolt));
        netsim_run(sim, 200);
        assert_false(ls_world_alive(ls_room_world(sim->room), real.last_bolt));
        assert_true(room_status(sim).tick < flying.until);
        netsim_run(sim, 1000);
        assert_int_equal(player->bolts_entered, 8);
        assert_int_equal(player->bolts_destroyed, 8);
        assert_int_equal(player->bolts_left, 0);
        assert_duel_finishes(sim);
    }
}

TEST(a_late_input_moves_a_shot_and_does_not_double_it) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(2);
        duel_player *player = duel_add(sim, kind, 150);
        duel_hold(player, (Stick){.move = 8});
        netsim_run(sim, 3000);
        player->who->plan.link.round_trip_ms += 180;
        duel_order(player, LS_VALUE(Fire, 3));
        netsim_run(sim, 70);
        player->who->plan.link.round_trip_ms -= 180;
        Bolt early, late;
        ls_entity bolt = player->own_bolt;
        assert_true(duel_read(player, bolt, LS_TYPE(Bolt), &early));
        netsim_run(sim, 400);
        assert_true(duel_read(player, bolt, LS_TYPE(Bolt), &late));
        assert_true(late.until > early.until);
        assert_int_equal(late.barrel, early.barrel);
        netsim_run(sim, 2000);
        assert_int_equal(player->bolts_entered, 3);
        assert_int_equal(player->bangs[0], 1);
        assert_int_equal(player->stages[LS_NOTICE_IS_CONFIRMED], 1);
        assert_duel_finishes(sim);
    }
}

TEST(a_shot_that_never_happens_is_withdrawn_and_its_notice_cancelled) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(3);
        duel_player *player = duel_add(sim, kind, 200), *other = duel_add(sim, PLAIN, 0);
        netsim_run(sim, 3000);
        duel_order(other, LS_VALUE(Stun, .victim = 0));
        duel_order(player, LS_VALUE(Fire, 1));
        netsim_run(sim, 70);
        assert_int_equal(player->bolts_entered, 1);
        assert_int_equal(player->bangs[0], 1);
        netsim_run(sim, 2000);
        assert_int_equal(player->bolts_left, 1);
        assert_int_equal(player->bolts_destroyed, 0);
        assert_int_equal(player->echoes[0], 0);
        assert_int_equal(player->stages[LS_NOTICE_IS_CANCELLED], 1);
        assert_int_equal(duel_predictor(player)->stats.withdrawn_spawns, 1);
        assert_int_equal(duel_predictor(player)->stats.cancelled_notices, 1);
        assert_duel_finishes(sim);
    }
}

TEST(another_players_shot_does_not_confirm_ones_own) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(4);
        duel_player *player = duel_add(sim, kind, 100), *other = duel_add(sim, PLAIN, 100);
        netsim_run(sim, 3000);
        duel_order(other, LS_VALUE(Stun, .victim = 0));
        netsim_run(sim, 30);
        duel_order(other, LS_VALUE(Fire, 1));
        duel_order(player, LS_VALUE(Fire, 1));
        netsim_run(sim, 2000);
        assert_int_equal(player->bangs[0], 1);
        assert_int_equal(player->bangs[1], 1);
        assert_int_equal(player->stages[LS_NOTICE_IS_CONFIRMED], 0);
        assert_int_equal(player->bolts_left, 1);
        assert_int_equal(player->bolts_destroyed, 1);
        assert_duel_finishes(sim);
    }
}

TEST(one_action_through_fifty_rollbacks_is_predicted_once_and_confirmed_once) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(5);
        duel_player *player = duel_add_planned(
            sim, kind,
            (client_plan){.link.round_trip_ms = 1800, .prediction.max_prediction_ms = 3000});
        duel_player *other = duel_add(sim, PLAIN, 0);
        netsim_run(sim, 8000);
        uint64_t rollbacks = 0;
        for (int i = 0; !player->echoes[0]; i++) {
            assert_true(i < 300);
            if (i == 60) {
                duel_order(player, LS_VALUE(Fire, 1));
                rollbacks = duel_predictor(player)->stats.rollbacks;
            }
            // Each shove also changes where the shot is fired.
            duel_order(other, LS_VALUE(Shove, .victim = 0, .by = 1));
            netsim_run(sim, 20);
            assert_int_equal(player->bangs[0], player->stages[LS_NOTICE_IS_PREDICTED]);
            assert_true(i < 64 || player->bangs[0] == 1);
        }
        assert_true(duel_predictor(player)->stats.rollbacks >= rollbacks + 50);
        netsim_run(sim, 3000);
        assert_int_equal(player->bangs[0], 1);
        assert_int_equal(player->echoes[0], 1);
        assert_int_equal(player->stages[LS_NOTICE_IS_CONFIRMED], 1);
        assert_int_equal(player->bolts_entered, 1);
        assert_duel_finishes(sim);
    }
}

TEST(a_late_joiner_converges_through_rollbacks_of_any_depth_and_hears_nothing_old) {
    FOR_BOTH_SOURCES(kind) {
        netsim *sim = duel_start(6);
        duel_player *other = duel_add(sim, PLAIN, 20);
        duel_hold(other, (Stick){.burst = true});
        netsim_run(sim, 5000);
        uint64_t joined_at = room_status(sim).tick;
        duel_player *player = duel_add(sim, kind, 150);
        // The first rollbacks are shallow, since the clock has only just started.
        for (int i = 0; i < 10; i++) {
            duel_order(other, LS_VALUE(Shove, .victim = 1, .by = 1));
            netsim_run(sim, 40);
        }
        player->who->plan.link.outages[0] = (span){netsim_now_ms(sim), netsim_now_ms(sim) + 300};
        duel_order(other, LS_VALUE(Shove, .victim = 1, .by = 1));
        duel_hold(other, (Stick){0});
        const ls_prediction_stats *stats = &duel_predictor(player)->stats;
        uint64_t deepest = 0;
        for (int ms = 0; ms < 3000; ms++) {
            ls_prediction_stats before = *stats;
            netsim_run(sim, 1);
            if (stats->rollbacks > before.rollbacks)
                deepest = ls_max_u64(deepest, stats->steps - before.steps);
        }
        // While it still predicts, since the end of a match reloads the world in any case.
        Spot spot;
        assert_true(deepest >= 6 && stats->tick > player->who->status->tick);
        assert_true(duel_read(player, player->pilot, LS_TYPE(Spot), &spot));
        assert_int_equal(spot.at.x, LS_FIXED(11));
        assert_true(player->echoes[0] > 5 && player->oldest_notice_tick > joined_at);
        assert_int_equal(player->bangs[0],
                         player->echoes[0] + player->stages[LS_NOTICE_IS_CANCELLED]);
        assert_duel_finishes(sim);
    }
}

TEST(under_loss_no_shot_is_drawn_or_heard_twice) {
    FOR_BOTH_SOURCES(kind)
    for (uint64_t seed = 1; seed <= 4; seed++) {
        netsim *sim = duel_start(seed);
        link_model link = {.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5};
        duel_player *player = duel_add_planned(sim, kind, (client_plan){.link = link});
        duel_player *other = duel_add(sim, PLAIN, 20);
        netsim_run(sim, 3000);
        for (uint32_t shot = 0; shot < 100; shot++) {
            duel_hold(player, (Stick){.move = (int8_t)network_draw(&sim->net, 8)});
            duel_order(player, LS_VALUE(Fire, 2));
            duel_order(other, LS_VALUE(Fire, (uint8_t)network_draw(&sim->net, 4)));
            netsim_run(sim, 200);
        }
        netsim_run(sim, 2000);
        assert_int_equal(player->echoes[0], 100);
        assert_int_equal(player->bangs[0], 100);
        assert_int_equal(player->own_entered, 200);
        assert_int_equal(player->bolts_left, 0);
        assert_duel_finishes(sim);
    }
}

// A shot that is fired by a held button depends on a reload, which changes in that one tick.
TEST(a_thin_view_that_has_lost_a_reload_does_not_fire_again) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        netsim *sim = duel_start(seed);
        link_model link = {.round_trip_ms = 150, .loss_percent = 10};
        duel_player *player = duel_add_planned(sim, THIN, (client_plan){.link = link});
        // Its bolts keep their pages in every update, so a lost shot comes before its reload.
        duel_hold(duel_add(sim, PLAIN, 20), (Stick){.burst = true});
        netsim_run(sim, 3000);
        duel_hold(player, (Stick){.move = 1, .salvo = true});
        netsim_run(sim, 60000);
        assert_true(player->echoes[0] > 100);
        // Rarely the repeat and the repair are lost too, and a shot is then withdrawn.
        assert_in_range(player->bolts_left, 0, 1);
        duel_hold(player, (Stick){0});
        netsim_run(sim, 8000);
        // Some of these notices are retransmitted for so long that they are cancelled first.
        assert_int_equal(player->bangs[0], player->echoes[0] + player->bolts_left);
        assert_duel_finishes(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spawn_keeps_its_identity_when_a_rollback_crosses_spawns_and_deaths),
        cmocka_unit_test(a_late_input_moves_a_shot_and_does_not_double_it),
        cmocka_unit_test(a_shot_that_never_happens_is_withdrawn_and_its_notice_cancelled),
        cmocka_unit_test(another_players_shot_does_not_confirm_ones_own),
        cmocka_unit_test(one_action_through_fifty_rollbacks_is_predicted_once_and_confirmed_once),
        cmocka_unit_test(
            a_late_joiner_converges_through_rollbacks_of_any_depth_and_hears_nothing_old),
        cmocka_unit_test(under_loss_no_shot_is_drawn_or_heard_twice),
        cmocka_unit_test(a_thin_view_that_has_lost_a_reload_does_not_fire_again),
    };
    return RUN_TESTS(tests);
}
