// Reductions, events and notices from parallel systems.
#include "unit/engine/trial.h"

#define UNITS 3000

LS_COMPONENT(Unit, (u32, number));
LS_COMPONENT(Mail, (u32, letters), (u64, order), (u64, tick));
LS_SINGLETON(Totals, (u32, count, LS_SUM), (u8, wrapped, LS_SUM), (i32, least, LS_MIN),
             (i64, most, LS_MAX), (u64, bits, LS_OR), (f32, weight, LS_SUM),
             (f64, lightest, LS_MIN), (array(u16, 3), thirds, LS_SUM));
LS_SINGLETON(Span, (u32, first), (u32, end), (bool, broken));
LS_SINGLETON(Sorted, (u32, count), (bool, broken));
LS_EVENT(Letter, (u32, number));
LS_NOTICE(Shout, (u32, number));

static void populate(ls_context *cx) {
    for (uint32_t number = 0; number < UNITS; number++)
        LS_SPAWN(cx, LS_VALUE(Unit, number), LS_DEFAULTS(Mail));
}

#define POPULATED(...) GAME(.start = populate, LS_TYPES(Unit, Mail), LS_SYSTEMS(__VA_ARGS__))

LS_SYSTEM(total, (read, Unit, unit), (reduce, Totals, totals), (batch, 64)) {
    totals->count++;
    totals->wrapped++;
    if ((int32_t)unit->number + 5 < totals->least)
        totals->least = (int32_t)unit->number + 5;
    if ((int64_t)unit->number - 9000 > totals->most)
        totals->most = (int64_t)unit->number - 9000;
    totals->bits |= UINT64_C(1) << unit->number / 50;
    totals->weight += 1 / (float)(unit->number + 1);
    if (unit->number + 0.5 < totals->lightest)
        totals->lightest = unit->number + 0.5;
    totals->thirds[unit->number % 3]++;
}

TEST(reductions_start_from_their_identity_and_replace_the_singleton) {
    const ls_game *game = POPULATED(total);
    ls_world *world = run_everywhere(game, 2, NULL);
    const Totals *totals = LS_WORLD_SINGLETON(world, Totals);
    assert_int_equal(totals->count, UNITS);
    assert_int_equal(totals->wrapped, UNITS % 256);
    assert_int_equal(totals->least, 5);
    assert_true(totals->most == UNITS - 1 - 9000);
    assert_int_equal(totals->bits, (UINT64_C(1) << 60) - 1);
    assert_true(totals->weight > 8.58F && totals->weight < 8.59F);
    assert_true(totals->lightest == 0.5);
    assert_int_equal(totals->thirds[2], UNITS / 3);
    ls_world_clear(world);
    step(world);
    totals = LS_WORLD_SINGLETON(world, Totals);
    assert_int_equal(totals->count, 0);
    assert_int_equal(totals->least, INT32_MAX);
    ls_world_destroy(world);
}

// Holds only if each part begins where the last one ended.
static void join_spans(void *total_span, const void *part_span) {
    Span *whole = total_span;
    const Span *part = part_span;
    whole->broken |= part->first != whole->end;
    whole->end = part->end;
}

LS_BATCH_SYSTEM(span, (read, Unit, unit), (reduce_with, Span, part, join_spans), (batch, 64)) {
    *part = (Span){unit.number[0], unit.number[count - 1] + 1, false};
}

TEST(a_custom_reduction_is_merged_in_key_order) {
    const ls_game *game = POPULATED(span);
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Span)->end, UNITS);
    assert_false(LS_WORLD_SINGLETON(world, Span)->broken);
    ls_world_destroy(world);
}

static ls_entity addressee(uint32_t number) { return nth(number % 7 * 400); }

LS_SYSTEM(post, (read, Unit, unit), (send, Letter), (batch, 64)) {
    if (cx->tick == 1)
        ls_send(cx, addressee(unit->number), LS_VALUE(Letter, unit->number));
}

LS_SYSTEM(post_again, (read, Unit, unit), (send, Letter)) {
    if (cx->tick == 1)
        ls_send(cx, addressee(unit->number), LS_VALUE(Letter, UNITS + unit->number));
}

LS_SYSTEM(open_mail, (write, Mail, mail), (receive, Letter, letters)) {
    mail->tick = cx->tick;
    mail->letters += letters.count;
    for (uint32_t i = 0; i < letters.count; i++)
        mail->order = ls_mix_in(mail->order, letters.items[i].number);
}

static void assert_delivered(ls_world *world, uint64_t tick) {
    Mail expected[UNITS] = {0};
    for (uint32_t number = 0; number < 2 * UNITS; number++) {
        Mail *mail = &expected[ls_entity_index(addressee(number % UNITS))];
        *mail = (Mail){mail->letters + 1, ls_mix_in(mail->order, number), tick};
    }
    for (uint32_t number = 0; number < UNITS; number++) {
        const Mail *mail = FETCH(world, nth(number), Mail);
        assert_int_equal(mail->letters, expected[number].letters);
        assert_int_equal(mail->order, expected[number].order);
        assert_int_equal(mail->tick, expected[number].tick);
    }
    ls_world_destroy(world);
}

TEST(events_reach_only_their_targets_once_and_in_key_order) {
    assert_delivered(run_everywhere(POPULATED(post, post_again, open_mail), 2, NULL), 1);
}

TEST(events_sent_after_their_receiver_ran_arrive_in_the_next_tick) {
    assert_delivered(run_everywhere(POPULATED(open_mail, post, post_again), 3, NULL), 2);
}

LS_TASK(read_all, (receive, Letter, letters), (write_singleton, Sorted, sorted)) {
    for (uint32_t i = 0; i < letters.count; i++, sorted->count++)
        sorted->broken |= letters.items[i].number != sorted->count ||
                          letters.targets[i] != addressee(sorted->count % UNITS);
}

TEST(a_task_receives_all_that_was_sent) {
    const ls_game *game = POPULATED(post, read_all, post_again);
    ls_world *world = run_everywhere(game, 3, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Sorted)->count, 2 * UNITS);
    assert_false(LS_WORLD_SINGLETON(world, Sorted)->broken);
    ls_world_destroy(world);
}

LS_TASK(replace_addressee, (send, Letter)) {
    if (cx->tick > 1)
        return;
    ls_send(cx, nth(0), LS_VALUE(Letter, 1));
    ls_send(cx, nth(1), LS_VALUE(Letter, 1));
    ls_send(cx, LS_NO_ENTITY, LS_VALUE(Letter, 1));
    ls_send(cx, nth(1000000), LS_VALUE(Letter, 1));
    ls_destroy(cx, nth(0));
    LS_SPAWN(cx, LS_DEFAULTS(Mail));
}

TEST(an_event_for_a_dead_entity_does_not_reach_the_next_in_its_slot) {
    const ls_game *game = POPULATED(open_mail, replace_addressee);
    ls_world *world = run_everywhere(game, 2, NULL);
    assert_int_equal(FETCH(world, UINT64_C(2) << 32, Mail)->letters, 0);
    assert_int_equal(FETCH(world, nth(1), Mail)->letters, 1);
    ls_world_destroy(world);
}

LS_SYSTEM(shout, (read, Unit, unit), (send, Shout), (batch, 64), (group, LS_PRESENTATION)) {
    if (cx->tick == 1 && unit->number % 10 == 0)
        ls_notify(cx, LS_VALUE(Shout, unit->number));
}

LS_SYSTEM(keep_quiet, (read, Unit, unit), (send, Shout)) {}

TEST(notices_come_in_key_order_last_one_tick_and_are_no_state) {
    const ls_game *loud = POPULATED(shout), *quiet = POPULATED(keep_quiet);
    shuffler shuffled;
    ls_world *world = open_world(loud, start_shuffler(&shuffled, 8, 1));
    ls_world *silent = open_world(quiet, NULL);
    step(world);
    step(silent);
    uint32_t count = 0;
    const ls_value *notices = ls_world_notices(world, &count);
    assert_int_equal(count, UNITS / 10);
    for (uint32_t i = 0; i < count; i++) {
        assert_string_equal(notices[i].type->name, "Shout");
        assert_int_equal(((const Shout *)notices[i].data)->number, 10 * i);
    }
    assert_int_equal(ls_world_hash(world), ls_world_hash(silent));
    step(world);
    ls_world_notices(world, &count);
    assert_int_equal(count, 0);
    ls_world_destroy(world);
    ls_world_destroy(silent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_start_from_their_identity_and_replace_the_singleton),
        cmocka_unit_test(a_custom_reduction_is_merged_in_key_order),
        cmocka_unit_test(events_reach_only_their_targets_once_and_in_key_order),
        cmocka_unit_test(events_sent_after_their_receiver_ran_arrive_in_the_next_tick),
        cmocka_unit_test(a_task_receives_all_that_was_sent),
        cmocka_unit_test(an_event_for_a_dead_entity_does_not_reach_the_next_in_its_slot),
        cmocka_unit_test(notices_come_in_key_order_last_one_tick_and_are_no_state),
    };
    return RUN_TESTS(tests);
}
