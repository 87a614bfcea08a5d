#include "games/life/life.h"
#include "match.h"

enum { SIDE = 96, SOUP = 24, GENERATIONS = 30 };

LS_QUERY(cells, (read, Cell, cell));

typedef struct board {
    uint8_t at[SIDE][SIDE];
} board;

// Counts the entities on each cell of a square that has the origin at its centre.
static board board_of(match *game) {
    static ls_entity entities[SIDE * SIDE];
    board counts = {{{0}}};
    for (uint32_t i = match_entities(game, &cells, entities, SIDE * SIDE); i--;) {
        const Cell cell = *FETCH(game->world, entities[i], Cell);
        assert_true(ls_magnitude32(cell.x) < SIDE / 2 && ls_magnitude32(cell.y) < SIDE / 2);
        counts.at[cell.y + SIDE / 2][cell.x + SIDE / 2]++;
    }
    return counts;
}

static board next_generation(const board *now) {
    board next = {{{0}}};
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++) {
            int around = -now->at[y][x];
            for (int i = 0; i < 9; i++)
                around += now->at[y + i / 3 - 1][x + i % 3 - 1];
            next.at[y][x] = around == 3 || (around == 2 && now->at[y][x]);
        }
    return next;
}

// The orders land on live cells, dying cells, newborn cells and each other.
TEST(a_soup_with_orders_in_every_tick_follows_a_plain_grid) {
    for (uint64_t round = 0; round < 8; round++) {
        uint64_t seed = round;
        match game = match_open("life", 1, NULL);
        board expected = {{{0}}};
        match_join(&game, 0);
        for (int tick = 0; tick < GENERATIONS; tick++) {
            expected = next_generation(&expected);
            for (int order = 0; order < (tick ? 20 : 300); order++) {
                int32_t x = (int32_t)draw(&seed, SOUP) - SOUP / 2;
                int32_t y = (int32_t)draw(&seed, SOUP) - SOUP / 2;
                match_order(&game, 0, LS_VALUE(Place, x, y));
                expected.at[y + SIDE / 2][x + SIDE / 2] = 1;
            }
            match_step(&game, 1);
            board actual = board_of(&game);
            assert_memory_equal(&actual, &expected, sizeof actual);
        }
        match_close(&game);
    }
}

TEST(a_glider_flies_its_course) {
    static const Cell courses[] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    for (uint8_t course = 0; course < 4; course++) {
        match flown = match_open("life", 1, NULL), placed = match_open("life", 1, NULL);
        match_join(&flown, 0);
        match_join(&placed, 0);
        match_order(&flown, 0, LS_VALUE(Glider, 0, 0, course));
        match_order(&placed, 0,
                    LS_VALUE(Glider, 10 * courses[course].x, 10 * courses[course].y, course));
        match_step(&flown, 41);
        match_step(&placed, 1);
        board after = board_of(&flown), expected = board_of(&placed);
        assert_int_equal(ls_world_count(flown.world, NULL), 5);
        assert_memory_equal(&after, &expected, sizeof after);
        match_close(&flown);
        match_close(&placed);
    }
}

TEST(nothing_is_born_beyond_the_edge_of_the_plane) {
    match game = match_open("life", 1, NULL);
    match_join(&game, 0);
    for (int32_t i = 0; i < 3; i++) {
        match_order(&game, 0, LS_VALUE(Place, INT32_MAX, i));
        match_order(&game, 0, LS_VALUE(Place, i, INT32_MIN));
        match_order(&game, 0, LS_VALUE(Place, INT32_MIN + 1, INT32_MAX - 9 + i));
    }
    match_step(&game, 2);
    assert_int_equal(ls_world_count(game.world, NULL), 2 + 2 + 3);
    match_close(&game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_soup_with_orders_in_every_tick_follows_a_plain_grid),
        cmocka_unit_test(a_glider_flies_its_course),
        cmocka_unit_test(nothing_is_born_beyond_the_edge_of_the_plane),
    };
    return RUN_TESTS(tests);
}
