// Lists, text and floats as state: which of their bytes count, and that any can be saved.
#include "unit/engine/trial.h"

LS_COMPONENT(Satchel, (list(u32, 4), items), (text(8), label), (f32, weight));
LS_SINGLETON(Terrain, (array(u8, 40000), heights), (list(u16, 4), trail));

static void start_satchel(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Satchel)); }

// What lies past a list's count or a text's end, and which NaN it is, depend on `litter`.
static void pack_satchel(Satchel *satchel, Terrain *terrain, uint32_t litter) {
    *satchel = (Satchel){{1, {5, litter}}, {'a', 0, (char)litter}, 0};
    memcpy(&satchel->weight, &(uint32_t){0x7fc00000 | litter}, sizeof(float));
    terrain->heights[39999]++;
    terrain->trail.items[3] = (uint16_t)litter;
}

LS_SYSTEM(pack_neatly, (write, Satchel, satchel), (write_singleton, Terrain, terrain)) {
    pack_satchel(satchel, terrain, 0);
}

LS_SYSTEM(pack_untidily, (write, Satchel, satchel), (write_singleton, Terrain, terrain)) {
    pack_satchel(satchel, terrain, 77);
}

TEST(unused_tails_and_the_kind_of_nan_are_no_state) {
    const ls_game *neat = GAME(.start = start_satchel, LS_SYSTEMS(pack_neatly));
    const ls_game *untidy = GAME(.start = start_satchel, LS_SYSTEMS(pack_untidily));
    ls_world *first = run_everywhere(neat, 2, NULL), *second = run_everywhere(untidy, 2, NULL);
    assert_int_equal(ls_world_hash(first), ls_world_hash(second));
    assert_int_equal(LS_WORLD_SINGLETON(second, Terrain)->heights[39999], 2);
    ls_world_destroy(first);
    ls_world_destroy(second);
}

LS_SINGLETON(Shelf, (list(u32, 4), items), (u32, recovered));

// A restored world has zeros there, so the running one must have too.
LS_SYSTEM(hide_and_seek, (write, Satchel, satchel), (write_singleton, Shelf, shelf)) {
    shelf->recovered += satchel->items.items[3]++ + shelf->items.items[3]++;
}

TEST(a_game_cannot_keep_a_value_in_an_unused_tail) {
    const ls_game *game = GAME(.start = start_satchel, LS_SYSTEMS(hide_and_seek));
    ls_world *world = run_everywhere(game, 3, NULL);
    assert_int_equal(LS_WORLD_SINGLETON(world, Shelf)->recovered, 0);
    ls_world_destroy(world);
}

LS_STRUCT(Scrap, (text(3), word), (f32, real));
LS_COMPONENT(Junk, (text(5), label), (u8, level, LS_RANGE(1, 3)), (entity, other), (f32, single),
             (f64, wide), (fixed, part), (list(nested(Scrap), 2), scraps));
LS_SINGLETON(Heap, (array(nested(Scrap), 3), scraps));
LS_EVENT(Litter, (nested(Scrap), scrap));

static void start_junk(ls_context *cx) {
    for (int i = 0; i < 200; i++)
        LS_SPAWN(cx, LS_DEFAULTS(Junk));
}

static void scribble(void *value, size_t size, uint64_t seed) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)value)[i] = (uint8_t)(draw(&seed, 4) ? draw(&seed, 256) : 0xff);
}

LS_TASK(sweep_up, (receive, Litter, litter)) {}

LS_SYSTEM(make_junk, (write, Junk, junk), (write_singleton, Heap, heap), (send, Litter),
          (playback, LS_BEGIN_INITIALIZATION)) {
    Litter litter;
    scribble(junk, sizeof *junk, ls_random(cx, self, 0));
    scribble(heap, sizeof *heap, ls_random(cx, self, 1));
    scribble(&litter, sizeof litter, ls_random(cx, self, 2));
    junk->scraps.count %= 3;
    junk->other &= ~LS_PROVISIONAL_BIT;
    ls_send(cx, self, (ls_value){LS_TYPE(Litter), &litter});
    ls_set(cx, self, (ls_value){LS_TYPE(Junk), junk});
}

// Text cut inside a character or with no end, values out of range, and every kind of float.
TEST(whatever_a_game_may_store_can_be_saved_and_restored) {
    const ls_game *game = GAME(.start = start_junk, LS_SYSTEMS(sweep_up, make_junk));
    ls_world *world = run_everywhere(game, 3, NULL);
    assert_true(strlen(FETCH(world, nth(0), Junk)->label) <= 5);
    ls_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unused_tails_and_the_kind_of_nan_are_no_state),
        cmocka_unit_test(a_game_cannot_keep_a_value_in_an_unused_tail),
        cmocka_unit_test(whatever_a_game_may_store_can_be_saved_and_restored),
    };
    return RUN_TESTS(tests);
}
