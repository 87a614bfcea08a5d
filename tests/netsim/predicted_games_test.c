// What predicting clients show of the bundled games.
#include "games/bundled.h"
#include "netsim/expect.h"
#include "sim/prediction.h"

#include <math.h>

static netsim *start(const ls_game *game, const char *settings, uint64_t seed) {
    netsim *sim = netsim_create(seed, settings);
    sim->game = game;
    sim->options.allow_simulating = true;
    sim->backlog_bound = SIZE_MAX;
    netsim_start(sim);
    return sim;
}

static client *join(netsim *sim, bool simulates, uint32_t loss_percent) {
    client *who =
        netsim_add(sim, (client_plan){{.round_trip_ms = 150, .loss_percent = loss_percent},
                                      .simulate = simulates,
                                      .predict = true,
                                      .on_event = ignore_event});
    netsim_run(sim, 3000);
    return who;
}

static const ls_layout *type_of(const client *who, const char *name) {
    return ls_schema_find(ls_session_schema(who->session), name);
}

static bool shows(const client *who, ls_entity name, const char *type, uint8_t *packed) {
    ls_predictor *predictor = ls_session_predictor(who->session);
    return predictor->read(predictor, name, type_of(who, type), packed);
}

static ls_entity own_entity(const client *who) {
    ls_entity own = LS_NO_ENTITY;
    ls_world_list_own(ls_room_world(who->sim->room), (ls_player)who->status->player, &own, 1);
    return own;
}

// The ship stands still, and drones ram it and shoot at it.
TEST(a_thin_client_foresees_most_deaths_in_arena_to_the_tick) {
    netsim *sim = start(ls_bundled_game("arena"), "{\"drones\": 60}", 1);
    client *who = join(sim, false, 0);
    ls_entity ship = own_entity(who);
    uint64_t foreseen = 0, last = 0;
    uint32_t deaths = 0, exact = 0;
    for (int frame = 0; frame < 15000; frame++) {
        uint8_t packed[8]; // The tick of the respawn.
        netsim_run(sim, 8);
        if (ls_world_read(ls_room_world(sim->room), ship, type_of(who, "Wreck")->id, packed) &&
            ls_load_le(packed, 8) != last) {
            last = ls_load_le(packed, 8);
            deaths++;
            exact += foreseen == last;
        }
        foreseen = shows(who, ship, "Wreck", packed) ? ls_load_le(packed, 8) : 0;
    }
    print_message("%u of %u deaths were foreseen\n", exact, deaths);
    assert_true(deaths >= 10 && exact >= deaths * 2 / 3);
    assert_no_failure(sim);
}

typedef struct respawn_frames {
    uint32_t respawns;
    uint32_t waiting;   // The server has the ship in its new place, and the wreck is drawn.
    uint32_t misplaced; // It is drawn in neither the old place nor the new.
} respawn_frames;

// The ship stands still, so only a respawn moves it.
static respawn_frames watch_respawns(const ls_game *game) {
    enum { JUMP_LENGTH = 8 }; // A shorter move passes for a correction, and is smoothed.
    netsim *sim = start(game, "{\"drones\": 60}", 1);
    client *who = join(sim, false, 5);
    ls_predictor *predictor = ls_session_predictor(who->session);
    const ls_layout *position = type_of(who, "Position");
    ls_entity ship = own_entity(who);
    respawn_frames seen = {0};
    double old[2] = {0}, real[2] = {0}, drawn[2];
    for (int frame = 0; frame < 10000; frame++) {
        uint8_t packed[8];
        netsim_run(sim, 8);
        assert_true(ls_world_read(ls_room_world(sim->room), ship, position->id, packed));
        double now[] = {ls_column_number(&position->columns[0], packed),
                        ls_column_number(&position->columns[1], packed)};
        if (now[0] != real[0] || now[1] != real[1]) {
            memcpy(old, real, sizeof old);
            memcpy(real, now, sizeof real);
            seen.respawns += frame > 0;
        }
        assert_true(predictor->interpolate(predictor, &ship, 1,
                                           &(ls_blending){position, (uint32_t[]){0, 1}, 2, drawn}));
        bool is_old = drawn[0] == old[0] && drawn[1] == old[1];
        seen.waiting += is_old && shows(who, ship, "Wreck", NULL);
        seen.misplaced += !is_old && (drawn[0] != real[0] || drawn[1] != real[1]) &&
                          fabs(real[0] - old[0]) + fabs(real[1] - old[1]) > JUMP_LENGTH;
    }
    assert_no_failure(sim);
    return seen;
}

// The place comes from the secret seed, so marking `respawn` would make the client guess it.
TEST(a_thin_client_draws_its_wreck_until_the_server_says_where_it_respawns) {
    const ls_game *arena = ls_bundled_game("arena");
    respawn_frames seen = watch_respawns(arena);
    assert_true(seen.respawns >= 8 && seen.waiting >= 8 * seen.respawns);
    assert_int_equal(seen.misplaced, 0);

    ls_game guessing = *arena;
    ls_system respawn;
    ls_term terms[LS_MAX_TERMS];
    const ls_system *listed[LS_MAX_SYSTEMS + 1] = {0};
    for (uint32_t i = 0; (listed[i] = arena->systems[i]); i++) {
        if (strcmp(listed[i]->name, "respawn") != 0)
            continue;
        respawn = *listed[i];
        respawn.terms = memcpy(terms, respawn.terms, respawn.term_count * sizeof *terms);
        terms[respawn.term_count++] = (ls_term){.kind = LS_TERM_PREDICTED};
        listed[i] = &respawn;
    }
    guessing.systems = listed;
    assert_true(watch_respawns(&guessing).misplaced >= 8 * seen.respawns);
}

// Bots play the other heroes, and minions come and go.
TEST(a_simulating_client_shows_the_targets_of_skirmish_as_the_server_had_them) {
    enum { TICKS = 64, SLOTS = 64, POSITION_BYTES = 9 };
    static struct {
        ls_entity id;
        uint8_t position[POSITION_BYTES];
    } real[TICKS][SLOTS];
    netsim *sim = start(ls_bundled_game("skirmish"), "{\"goals\": 0}", 2);
    client *who = join(sim, true, 5);
    ls_predictor *predictor = ls_session_predictor(who->session);
    ls_world *truth = ls_room_world(sim->room);
    const ls_layout *position = type_of(who, "Position");
    assert_int_equal(position->size, POSITION_BYTES);
    uint32_t blended = 0, late_comers = 0;
    for (int frame = 0; frame < 5000; frame++) {
        netsim_run(sim, 8);
        for (uint32_t slot = 0; slot < SLOTS; slot++) {
            ls_entity id = ls_world_entity_in(truth, slot);
            real[ls_world_tick(truth) % TICKS][slot].id = id;
            ls_world_read(truth, id, position->id,
                          real[ls_world_tick(truth) % TICKS][slot].position);
        }
        double moment = ls_session_others_tick(who->session), x;
        uint64_t tick = (uint64_t)moment;
        assert_true(moment <= (double)who->status->tick);
        uint32_t cursor = 0;
        for (ls_entity name; frame > 200 && (name = predictor->next_entity(predictor, &cursor));) {
            ls_entity id = predictor->server_entity(predictor, name);
            bool is_target = shows(who, name, "Unit", NULL) && id != own_entity(who);
            assert_int_equal(predictor->is_predicted(predictor, name), !is_target);
            if (!is_target)
                continue;
            uint32_t slot = ls_entity_index(id);
            uint8_t newest[POSITION_BYTES];
            assert_true(id && slot < SLOTS && shows(who, name, "Position", newest));
            assert_memory_equal(newest, real[who->status->tick % TICKS][slot].position,
                                POSITION_BYTES);
            assert_true(predictor->interpolate(predictor, &name, 1,
                                               &(ls_blending){position, (uint32_t[]){0}, 1, &x}));
            late_comers += id != name;
            if (real[tick % TICKS][slot].id != id)
                continue;
            const uint8_t *before = real[tick % TICKS][slot].position;
            const uint8_t *after = real[(tick + 1) % TICKS][slot].position;
            double from = ls_column_number(position->columns, before);
            double to = before[8] == after[8] ? ls_column_number(position->columns, after) : from;
            assert_true(x == from + (to - from) * (moment - (double)tick));
            blended += x != from;
        }
    }
    assert_true(blended > 10000 && late_comers > 0);
    assert_no_failure(sim);
}

// The list is kept from one rollback to the next, so a slot that is passed over would show here.
TEST(the_listed_entities_are_those_of_the_predicted_world_after_every_rollback) {
    for (int simulates = 0; simulates < 2; simulates++) {
        netsim *sim = start(ls_bundled_game("arena"), NULL, 3);
        client *players[] = {join(sim, simulates, 10), join(sim, false, 10), join(sim, false, 10)};
        ls_predictor *predictor = ls_session_predictor(players[0]->session);
        uint64_t draws = 1;
        for (int frame = 0; frame < 1500; frame++) {
            uint8_t pad[LS_MAX_HELD_BYTES];
            ls_value_random(sim->schema->input, &draws, NULL, 0, pad);
            if (frame % 4 == 0)
                assert_true(ls_session_hold(players[frame % 3]->session, pad, NULL));
            netsim_run(sim, 16);
            ls_world *world = predictor->world(predictor);
            uint32_t cursor = 0, count = 0;
            uint64_t shown_sum = 0, world_sum = 0;
            for (ls_entity name; (name = predictor->next_entity(predictor, &cursor)); count++) {
                uint8_t at[8];
                assert_true(shows(players[0], name, "Position", at));
                shown_sum +=
                    shows(players[0], name, "Ship", NULL) ? 0 : ls_mix64(ls_load_le(at, 8));
            }
            for (uint32_t slot = 0; slot < ls_world_slot_count(world); slot++) {
                uint8_t at[8];
                ls_entity id = ls_world_entity_in(world, slot);
                if (ls_world_read(world, id, type_of(players[0], "Position")->id, at) &&
                    !ls_world_read(world, id, type_of(players[0], "Ship")->id, NULL))
                    world_sum += ls_mix64(ls_load_le(at, 8));
            }
            // After a loss, a thin client's mirror is ahead of the view that it predicts from.
            if (simulates || ls_mirror_exact(ls_session_mirror(players[0]->session))) {
                assert_int_equal(count, ls_world_count(world, NULL));
                assert_int_equal(shown_sum, world_sum);
            }
        }
        assert_true(predictor->stats.rollbacks > 100 && predictor->stats.withdrawn_spawns > 0);
        assert_no_failure(sim);
    }
}

static void note_warning(void *user, const ls_session_event *event) {
    if (event->kind == LS_SESSION_WARNING)
        ls_write_text(user, event->text);
}

// The server's copy of the game is like a 1.0.0 server's, which grants no prediction.
TEST(a_player_who_cannot_predict_is_told_why_once) {
    const ls_game *arena = ls_bundled_game("arena");
    ls_game unmarked = *arena;
    ls_system systems[LS_MAX_SYSTEMS];
    const ls_system *listed[LS_MAX_SYSTEMS + 1] = {0};
    for (uint32_t i = 0; arena->systems[i]; i++) {
        systems[i] = *arena->systems[i];
        // Those that have the mark end with it, and no other system names them.
        bool is_marked = systems[i].terms[systems[i].term_count - 1].kind == LS_TERM_PREDICTED;
        systems[i].term_count -= is_marked;
        listed[i] = is_marked ? &systems[i] : arena->systems[i];
    }
    unmarked.systems = listed;
    netsim *sim = netsim_create(4, NULL);
    sim->game = &unmarked;
    netsim_start(sim);
    static const char *const causes[] = {"the server is of release 1.0.0",
                                         "the game marks no system", NULL};
    ls_buffer heard[3] = {{0}};
    for (int i = 0; i < 3; i++)
        netsim_add(sim, (client_plan){{.outages = {{2000, 8000}}},
                                      .spectate = !causes[i],
                                      .predict = true,
                                      .predicted_game = i == 1 ? &unmarked : arena,
                                      .on_event = note_warning,
                                      .user = &heard[i]});
    netsim_run(sim, 12000);
    for (int i = 0; i < 3; i++) {
        const client *who = &sim->clients[i];
        const char *refusal = ls_session_prediction_refusal(who->session);
        assert_null(ls_session_predictor(who->session));
        assert_int_equal(ls_session_get_stats(who->session).reconnects, 1);
        assert_true(who->status->tick > 300);
        assert_int_equal(heard[i].size, causes[i] ? strlen(refusal) : 0);
        if (causes[i])
            assert_contains((const char *)heard[i].data, causes[i]);
        ls_buffer_free(&heard[i]);
    }
    assert_no_failure(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thin_client_foresees_most_deaths_in_arena_to_the_tick),
        cmocka_unit_test(a_thin_client_draws_its_wreck_until_the_server_says_where_it_respawns),
        cmocka_unit_test(a_simulating_client_shows_the_targets_of_skirmish_as_the_server_had_them),
        cmocka_unit_test(the_listed_entities_are_those_of_the_predicted_world_after_every_rollback),
        cmocka_unit_test(a_player_who_cannot_predict_is_told_why_once),
    };
    return RUN_TESTS(tests);
}
