// What the client library does with NULL arguments, and with a poll from a callback.
#include "unit/local/rig.h"
#include <lockstep/bindings.h>

#define assert_invalid(call, cause)                                                                \
    do {                                                                                           \
        ls_error error = {0};                                                                      \
        assert_false(call);                                                                        \
        assert_int_equal(error.status, LS_ERROR_INVALID);                                          \
        assert_contains(error.message, cause);                                                     \
    } while (0)

// Each call has a NULL client, or else a NULL type.
static void read_nothing(ls_client *client, const ls_type *type, ls_entity entity) {
    Scout scout;
    ls_client_field field = {.type = type};
    ls_buffer text = {0};
    uint32_t count = 1;
    double xy[2];
    float number;
    assert_false(
        ls_client_has(client, entity, type) || ls_client_is_enabled(client, entity, type) ||
        ls_client_get(client, entity, type, &scout) ||
        ls_client_get_confirmed(client, entity, type, &scout) ||
        ls_client_singleton(client, type, &scout) || ls_client_data(client, type) ||
        ls_client_result(client, type, &scout) || ls_client_default_value(client, type, &scout) ||
        ls_client_pending_input(client, 0, type, &scout) ||
        ls_client_field_at(client, type, 0, &field) ||
        ls_client_find_field(client, type, "x", &field) ||
        ls_client_interpolate(client, entity, &field, xy) ||
        ls_client_interpolate_vec2(client, entity, type, "at", xy) ||
        ls_client_value_as(client, (ls_value){type, &scout}, type) ||
        ls_client_write_value_json(client, (ls_value){type, NULL}, &text) ||
        ls_client_entities_with(client, type, &count) || count);
    assert_invalid(ls_client_check_type(client, type, &error), "is NULL");
    assert_invalid(ls_client_hold(client, (ls_value){type, NULL}, &error), "is NULL");
    assert_invalid(ls_client_order(client, (ls_value){type, NULL}, &error), "is NULL");
    assert_invalid(ls_client_get_many(client, type, &entity, 1, &scout, &error), "is NULL");
    assert_invalid(ls_client_interpolate_many(client, &field, 1, &entity, 1, &number, &error),
                   "is NULL");
}

TEST(every_call_takes_a_null_client_match_or_module) {
    read_nothing(NULL, LS_TYPE(Scout), 1);
    uint32_t count = 1;
    ls_buffer text = {0};
    assert_invalid(ls_client_poll(NULL, &error), "`client` is NULL");
    assert_invalid(ls_client_choose_view(NULL, 0, &error), "`client` is NULL");
    assert_invalid(ls_client_connect(NULL, &error), "no address");
    assert_invalid(ls_client_module_open(NULL, &error), "`path` is NULL");
    assert_false(ls_client_entities(NULL, &count) || count || ls_client_timeout_ms(NULL) ||
                 ls_client_resume_token(NULL) || ls_client_player_name(NULL, 0) ||
                 ls_client_type_at(NULL, 0) || ls_client_type(NULL, "Scout") ||
                 ls_client_render_tick(NULL) != 0 || ls_client_world(NULL) ||
                 ls_client_is_predicted(NULL, 1) || ls_client_orders_applied(NULL) ||
                 ls_client_pending_count(NULL) || ls_client_module_game(NULL) ||
                 ls_client_get_stats(NULL).updates || ls_client_get_prediction(NULL).active);
    assert_int_equal(ls_client_get_status(NULL).state, LS_CLIENT_CLOSED);
    assert_int_equal(ls_client_descriptor(NULL), -1);
    assert_int_equal(ls_client_player_team(NULL, 0), -1);
    assert_int_equal(ls_client_server_entity(NULL, 1), 1);
    assert_invalid(ls_client_set_area(NULL, 0, 0, 1, 1, 0, &error), "`client` is NULL");
    assert_int_equal(ls_client_area_sampling(NULL), 0);
    ls_client_clear_area(NULL);
    ls_client_write_json(NULL, &text);
    ls_client_wait(NULL, 1000);
    ls_client_set_drawn_tick(NULL, 1);
    ls_client_replay_speed(NULL, 1);
    ls_client_replay_seek(NULL, 1);
    ls_client_close(NULL);
    ls_client_destroy(NULL);
    ls_client_module_close(NULL);

    assert_invalid(ls_local_create(NULL, &error), "needs the `game`");
    assert_invalid(ls_local_connect(NULL, NULL, NULL, &error), "`local` is NULL");
    assert_invalid(ls_local_step(NULL, 1, &error), "`local` is NULL");
    assert_invalid(ls_local_pause(NULL, true, &error), "`local` is NULL");
    assert_invalid(ls_local_set(NULL, "sight", "1", &error), "`local` is NULL");
    assert_invalid(ls_local_end(NULL, &error), "`local` is NULL");
    assert_int_equal(ls_local_get_status(NULL).state, LS_CLIENT_ENDED);
    assert_null(ls_local_world(NULL));
    ls_local_take_recording(NULL, &text);
    assert_int_equal(text.size, 0);
}

TEST(every_call_takes_null_for_its_other_pointers) {
    ls_local *local = create(stepped(1));
    ls_client *client = join(local, NULL);
    step(local, 3);
    ls_entity entity = *ls_client_entities(client, NULL);
    read_nothing(client, NULL, entity);
    const ls_type *type = LS_TYPE(Scout);
    ls_client_field fields[] = {field_of(client, "Scout", "x"), field_of(client, "Pad", "move")};
    Scout scout = {.x = 7};
    float numbers[2];
    assert_false(ls_client_get(client, entity, type, NULL) ||
                 ls_client_get_confirmed(client, entity, type, NULL) ||
                 ls_client_singleton(client, LS_TYPE(Tally), NULL) ||
                 ls_client_default_value(client, type, NULL) || ls_client_type(client, NULL) ||
                 ls_client_field_at(client, type, 0, NULL) ||
                 ls_client_find_field(client, type, NULL, fields) ||
                 ls_client_interpolate(client, entity, NULL, NULL) ||
                 ls_client_interpolate(client, entity, fields, NULL) ||
                 ls_client_interpolate_vec2(client, entity, type, NULL, NULL) ||
                 ls_client_entities_with(client, type, NULL) ||
                 ls_client_write_value_json(client, (ls_value){type, NULL}, NULL) ||
                 ls_field_length(NULL, &scout) || ls_field_entity(NULL, &scout, 0) ||
                 ls_field_number(NULL, &scout, 0) != 0 || ls_field_number(fields, NULL, 0) != 0);
    ls_field_set_number(NULL, &scout, 0, 1);
    ls_field_set_number(fields, NULL, 0, 1);
    ls_field_set_entity(NULL, &scout, 0, 1);
    assert_int_equal(scout.x, 7);
    ls_client_read_defaults(NULL);
    ls_client_read_status(client, NULL);
    ls_client_read_stats(client, NULL);
    ls_client_read_prediction(client, NULL);
    ls_client_write_json(client, NULL);
    ls_local_read_defaults(NULL);
    ls_local_read_status(local, NULL);
    ls_local_take_recording(local, NULL);
    ls_buffer_free(NULL);

    assert_invalid(ls_client_get_many(client, type, NULL, 1, &scout, &error), "`entities`");
    assert_invalid(ls_client_get_many(client, type, &entity, 1, NULL, &error), "`values`");
    assert_invalid(ls_client_get_many(client, LS_TYPE(Pad), &entity, 1, &scout, &error),
                   "not as component");
    assert_invalid(ls_client_interpolate_many(client, NULL, 1, &entity, 1, numbers, &error),
                   "`fields`");
    assert_invalid(ls_client_interpolate_many(client, fields, 1, &entity, 1, NULL, &error),
                   "`numbers`");
    assert_invalid(ls_client_interpolate_many(client, fields, 5, &entity, 1, numbers, &error),
                   "from 1 to 4");
    assert_invalid(ls_client_interpolate_many(client, fields, 2, &entity, 1, numbers, &error),
                   "field 1 is not one of `Scout`");
    assert_true(ls_client_interpolate_many(client, fields, 1, NULL, 0, NULL, NULL));
    ls_client_destroy(client);
    ls_local_destroy(local);
}

static void poll_again(void *refusals, ls_client *client) {
    assert_invalid(ls_client_poll(client, &error), "may not poll");
    ++*(int *)refusals;
}

TEST(a_poll_from_a_callback_is_refused_and_the_client_goes_on) {
    int refusals = 0;
    ls_client_options options = ls_client_defaults();
    options.callbacks.joined = poll_again;
    options.user = &refusals;
    ls_local *local = create(stepped(1));
    ls_client *client = join(local, &options);
    step(local, 3);
    assert_int_equal(refusals, 1);
    assert_int_equal(ls_client_get_status(client).state, LS_CLIENT_RUNNING);
    ls_client_destroy(client);
    ls_local_destroy(local);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_takes_a_null_client_match_or_module),
        cmocka_unit_test(every_call_takes_null_for_its_other_pointers),
        cmocka_unit_test(a_poll_from_a_callback_is_refused_and_the_client_goes_on),
    };
    return RUN_TESTS(tests);
}
