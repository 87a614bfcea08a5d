#include "link.h"
#include "market.h"

#include "state_mirror/mirror_state.h"
#include "support/bytes.h"

// One player's link to a market, with what its callback has heard.
typedef struct fixture {
    market *town;
    state_link *link;
    uint32_t heard[3];
    int32_t last_x; // As read inside the callback.
} fixture;

static void hear(void *data, ls_entity entity, ls_presence presence) {
    fixture *f = ((state_link *)data)->data;
    Body body = {0};
    assert_true(market_read(f->town, f->link->mirror, entity, LS_TYPE(Body), &body));
    f->last_x = body.x;
    f->heard[presence]++;
}

static void start(fixture *f, uint32_t entity_count) {
    *f = (fixture){.town = market_create(7, entity_count)};
    f->link = link_create(f->town->stream, f->town->schema, 0, hear);
    f->link->data = f;
}

static void finish(fixture *f) {
    link_destroy(f->link);
    market_destroy(f->town);
}

static void play(fixture *f, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        market_tick(f->town);
        link_update(f->link, f->town->capture);
    }
}

static void place(fixture *f, ls_entity entity, int32_t x) {
    market_apply(f->town, LS_COMMAND_SET, entity, LS_VALUE(Body, .x = x));
}

#define assert_heard(f, ...) assert_memory_equal((f).heard, ((uint32_t[]){__VA_ARGS__}), 12)

TEST(leaving_is_told_from_dying_even_when_the_first_updates_are_lost) {
    fixture f;
    start(&f, 0);
    ls_entity scout = MARKET_SPAWN(f.town, LS_VALUE(Body, .x = 160), LS_VALUE(Fog, {2}));
    ls_entity victim = MARKET_SPAWN(f.town, LS_VALUE(Body, .x = 320), LS_VALUE(Fog, {2}));
    play(&f, 2);
    assert_heard(f, 2, 0, 0);
    f.link->loss_percent = 100;
    market_apply(f.town, LS_COMMAND_SET, scout, LS_VALUE(Fog, {0}));
    play(&f, 2);
    market_apply(f.town, LS_COMMAND_DESTROY, scout, (ls_value){0}); // Unseen, in the fog.
    play(&f, 100);
    f.link->loss_percent = 0;
    play(&f, 2);
    assert_heard(f, 2, 1, 0);
    assert_int_equal(f.last_x, 160);
    market_apply(f.town, LS_COMMAND_DESTROY, victim, (ls_value){0});
    ls_entity heir = MARKET_SPAWN(f.town, LS_VALUE(Body, .x = 480));
    assert_int_equal(ls_entity_index(heir), ls_entity_index(victim));
    play(&f, 1);
    assert_heard(f, 3, 1, 1);
    assert_false(ls_mirror_contains(f.link->mirror, victim));
    ls_mirror_reset(f.link->mirror);
    assert_heard(f, 3, 2, 1);
    assert_int_equal(f.last_x, 480);
    assert_false(ls_mirror_exact(f.link->mirror));
    finish(&f);
}

static void corrupt(fixture *f, ls_entity entity, uint32_t part) {
    const ls_mirror *mirror = f->link->mirror;
    ls_page_history *history = ls_mirror_page_history(mirror, &mirror->wire.sheets[0], 0);
    *ls_page_cells(history->now, part, ls_entity_index(entity)).first ^= 4;
}

TEST(a_corrupted_value_is_counted_and_repaired_whether_moving_or_at_rest) {
    for (uint32_t round = 0; round < 4; round++) {
        fixture f;
        start(&f, 0);
        ls_entity entity = MARKET_SPAWN(f.town, LS_DEFAULTS(Body));
        play(&f, 3);
        const ls_wire_layout *wire = &f.link->mirror->wire;
        uint32_t body = wire->types[ls_schema_find(f.town->schema, "Body")->id].parts[0];
        corrupt(&f, entity, round & 2 ? body : 0);
        if (round & 1)
            place(&f, entity, 64);
        play(&f, round & 1 ? 2 : 257);
        assert_int_equal(ls_mirror_statistics(f.link->mirror).mismatches, 1);
        assert_int_equal(ls_sender_statistics(f.link->sender).repairs, 1);
        market_assert_mirrored(f.town, 0, f.link->mirror);
        assert_true(ls_mirror_exact(f.link->mirror));
        finish(&f);
    }
}

// The next tick's datagrams, as blobs.
static ls_buffer intercept(fixture *f, uint32_t *count) {
    ls_buffer datagrams = {0};
    market_tick(f->town);
    *count = link_intercept(f->link, f->town->capture, &datagrams);
    return datagrams;
}

static ls_bytes nth(const ls_buffer *datagrams, uint32_t place) {
    ls_reader reader = ls_reader_of(datagrams->data, datagrams->size);
    for (; place > 0; place--)
        ls_read_blob(&reader, SIZE_MAX);
    return ls_read_blob(&reader, SIZE_MAX);
}

TEST(datagrams_apply_alone_in_any_order_and_older_never_overwrites_newer) {
    fixture f;
    start(&f, 1000);
    f.link->options.datagram_bytes = LS_MIN_STATE_DATAGRAM_BYTES;
    play(&f, 2);
    uint32_t counts[2];
    ls_buffer updates[2];
    for (size_t i = 0; i < 2; i++) {
        market_mutate(f.town, 100);
        updates[i] = intercept(&f, &counts[i]);
        assert_true(counts[i] > 2);
    }
    ls_mirror *mirror = f.link->mirror;
    for (uint32_t i = counts[1]; i-- > 0;) {
        assert_int_equal(ls_mirror_apply(mirror, nth(&updates[1], i)), LS_MIRROR_APPLIED);
        assert_int_equal(ls_mirror_apply(mirror, nth(&updates[1], i)), LS_MIRROR_IGNORED);
        assert_true(ls_mirror_update_finished(mirror));
        assert_true(i == 0 || !ls_mirror_exact(mirror));
    }
    assert_int_equal(ls_mirror_statistics(mirror).missing, counts[0]);
    for (uint32_t i = 0; i < counts[0]; i++)
        assert_int_equal(ls_mirror_apply(mirror, nth(&updates[0], i)), LS_MIRROR_APPLIED);
    assert_int_equal(ls_mirror_statistics(mirror).missing, 0);
    assert_true(ls_mirror_exact(mirror));
    market_assert_mirrored(f.town, 0, mirror);
    ls_buffer_free(&updates[0]);
    ls_buffer_free(&updates[1]);
    finish(&f);
}

TEST(no_flipped_bit_or_cut_shows_a_wrong_value) {
    fixture f;
    start(&f, 60);
    play(&f, 3);
    market_mutate(f.town, 100);
    uint32_t count;
    ls_buffer update = intercept(&f, &count);
    assert_int_equal(count, 1);
    ls_bytes datagram = nth(&update, 0);
    uint8_t *bytes = update.data + (datagram.data - update.data);
    for (size_t bit = 0; bit < (datagram.size - 1) * 8; bit++) {
        flip_bit(bytes, bit);
        ls_mirror_result result = ls_mirror_apply(f.link->mirror, datagram);
        flip_bit(bytes, bit);
        // Some flips, such as of a predictor that adds nothing, spell the same values.
        if (result == LS_MIRROR_APPLIED) {
            market_assert_mirrored(f.town, 0, f.link->mirror);
            f.link->mirror->ack_window = (ls_ack_window){0};
        }
        assert_int_not_equal(ls_mirror_apply(f.link->mirror, (ls_bytes){bytes, bit / 8}),
                             LS_MIRROR_APPLIED);
    }
    assert_true(ls_mirror_statistics(f.link->mirror).mismatches > datagram.size * 7);
    assert_int_equal(ls_mirror_apply(f.link->mirror, datagram), LS_MIRROR_APPLIED);
    market_assert_mirrored(f.town, 0, f.link->mirror);
    ls_buffer_free(&update);
    finish(&f);
}

TEST(an_ack_that_is_malformed_or_names_an_unsent_datagram_is_refused) {
    fixture f;
    start(&f, 0);
    play(&f, 2);
    const ls_bytes acks[] = {{(uint8_t[]){3, 0}, 2},
                             {(uint8_t[]){1, 2, 0}, 3},
                             {(uint8_t[]){1, 0, 0x80}, 3},
                             {(uint8_t[]){1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1}, 11},
                             {NULL, 0}};
    for (size_t i = 0; i < LS_COUNT_OF(acks); i++) {
        ls_error error;
        assert_false(ls_sender_acknowledge(f.link->sender, acks[i], &error));
        assert_contains(error.message, "acknowledgement");
    }
    assert_true(ls_sender_acknowledge(f.link->sender, (ls_bytes){(uint8_t[]){2, 1, 255}, 3}, NULL));
    assert_true(ls_sender_settled(f.link->sender));
    finish(&f);
}

static double x_at(fixture *f, ls_entity entity, double ticks_ago) {
    const ls_layout *layout = ls_schema_find(f->town->schema, "Body");
    uint8_t before[sizeof(Body)], after[sizeof(Body)];
    ls_bracket bracket;
    double tick = (double)ls_world_tick(f->town->world) - ticks_ago;
    assert_true(ls_mirror_bracket(f->link->mirror, entity, layout, tick, before, after, &bracket));
    return (double)ls_scalar_load(LS_KIND_I32, before) * (1 - bracket.fraction) +
           (double)ls_scalar_load(LS_KIND_I32, after) * bracket.fraction;
}

TEST(interpolation_spans_losses_and_does_not_creep_after_a_rest) {
    fixture f;
    start(&f, 0);
    ls_entity entity = MARKET_SPAWN(f.town, LS_VALUE(Body, .x = 1600));
    play(&f, 50);
    for (int32_t step = 1; step <= 20; step++) {
        f.link->loss_percent = step >= 10 && step < 13 ? 100 : 0;
        place(&f, entity, 1600 + step * 16);
        play(&f, 1);
    }
    for (int half_ticks = -4; half_ticks < 160; half_ticks++) {
        int moved = half_ticks < 0 ? 40 : half_ticks > 40 ? 0 : 40 - half_ticks;
        assert_int_equal((int)(x_at(&f, entity, half_ticks / 2.0) + 0.5), 1600 + moved * 8);
    }
    finish(&f);
}

// Returns how many of the values were between two versions.
static uint32_t compare_samples(const ls_mirror *mirror, const ls_entity *group, uint64_t set,
                                double tick, const ls_sampling *what) {
    static uint8_t scratch[2 * sizeof(Cargo)], before[sizeof(Cargo)], after[sizeof(Cargo)];
    ls_scalars got[2];
    ls_samples samples = {&got[0], &got[1], .scratch = scratch};
    const ls_layout *type = what->component;
    uint64_t found = ls_mirror_sample(mirror, group, set, tick, what, &samples);
    uint32_t between = 0;
    assert_int_equal(found & ~set, 0);
    LS_FOR_EACH_PLACE(place, set) {
        ls_bracket bracket;
        bool has = ls_mirror_bracket(mirror, group[place], type, what->newest_enabled ? 1e9 : tick,
                                     before, after, &bracket) &&
                   (!what->newest_enabled || ls_mirror_enabled(mirror, group[place], type));
        assert_int_equal(found >> place & 1, has);
        if (!has || !what->column_count)
            continue;
        const ls_column *column = &type->columns[*what->columns];
        ls_kind kind = column->member->kind;
        assert_int_equal(got[0][place], ls_scalar_load(kind, before + column->offset));
        assert_int_equal(got[1][place], ls_scalar_load(kind, after + column->offset));
        assert_true(samples.brackets[place].fraction == bracket.fraction &&
                    samples.brackets[place].ticks == bracket.ticks);
        between += bracket.fraction > 0;
    }
    return between;
}

// Loss and small datagrams leave the rows of one page with different versions.
TEST(a_group_is_sampled_as_its_entities_are_one_by_one) {
    fixture f;
    start(&f, 300);
    f.link->loss_percent = 25;
    f.link->jitter = 2;
    f.link->options.datagram_bytes = 512;
    const ls_schema *schema = f.town->schema;
    uint32_t between = 0;
    for (uint64_t turn = 0; turn < 150; turn++) {
        market_mutate(f.town, 40);
        play(&f, 1);
        ls_entity listed[MARKET_CAPACITY], group[LS_GROUP_SIZE], walked = LS_NO_ENTITY;
        uint32_t count = ls_mirror_list(f.link->mirror, listed, MARKET_CAPACITY);
        for (uint32_t i = 0; i <= count; i++)
            assert_int_equal(walked = ls_mirror_next(f.link->mirror, walked),
                             i < count ? listed[i] : 0);
        // Mostly neighbours, among which are strangers, repeats and ids of another generation.
        for (uint32_t i = 0; i < LS_GROUP_SIZE; i++) {
            uint64_t bits = ls_mix_in(turn, i);
            group[i] = count ? listed[(bits % 8 ? turn * 37 + i : bits >> 8) % count] : 0;
            group[i] += (uint64_t)(bits % 31 == 0) << 32;
        }
        double tick = (double)ls_world_tick(f.town->world) - (double)(turn % 23) / 4;
        for (const ls_layout *type = schema->types; type < schema->types + schema->type_count;
             type++)
            for (uint32_t i = 0; type->role == LS_ROLE_COMPONENT && i <= type->column_count; i++) {
                bool is_single =
                    i < type->column_count && type->columns[i].member->shape == LS_SHAPE_SINGLE;
                between +=
                    compare_samples(f.link->mirror, group, turn % 3 ? UINT64_MAX : ls_mix64(turn),
                                    tick, &(ls_sampling){type, &i, is_single, turn % 5 == 0});
            }
    }
    assert_true(between > 5000);
    finish(&f);
}

TEST(a_seek_back_and_a_change_of_viewer_need_no_reset) {
    fixture f;
    start(&f, 200);
    ls_buffer saved = {0};
    ls_world_save(f.town->world, &saved);
    market earlier = *f.town;
    for (int tick = 0; tick < 20; tick++) {
        market_mutate(f.town, 50);
        play(&f, 1);
    }
    assert_true(ls_world_restore(f.town->world, saved.data, saved.size, NULL));
    earlier.capture = f.town->capture;
    *f.town = earlier;
    for (ls_viewer viewer = 0; viewer < MARKET_SEATS; viewer++) {
        f.link->options.viewer = viewer;
        play(&f, 1);
        assert_int_equal(ls_mirror_tick(f.link->mirror), viewer + 2);
        market_assert_mirrored(f.town, viewer, f.link->mirror);
    }
    ls_buffer_free(&saved);
    finish(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaving_is_told_from_dying_even_when_the_first_updates_are_lost),
        cmocka_unit_test(a_corrupted_value_is_counted_and_repaired_whether_moving_or_at_rest),
        cmocka_unit_test(datagrams_apply_alone_in_any_order_and_older_never_overwrites_newer),
        cmocka_unit_test(no_flipped_bit_or_cut_shows_a_wrong_value),
        cmocka_unit_test(an_ack_that_is_malformed_or_names_an_unsent_datagram_is_refused),
        cmocka_unit_test(interpolation_spans_losses_and_does_not_creep_after_a_rest),
        cmocka_unit_test(a_group_is_sampled_as_its_entities_are_one_by_one),
        cmocka_unit_test(a_seek_back_and_a_change_of_viewer_need_no_reset),
    };
    return RUN_TESTS(tests);
}
