// The flags and field options with which a game declares how it is predicted.
#include "schema/schema.h"
#include "support/test.h"
#include <lockstep/game.h>
#include <lockstep/world.h>

typedef struct one_type_game {
    ls_field field;
    ls_type type;
    const ls_type *types[2];
    ls_game game;
} one_type_game;

static const ls_game *game_of(one_type_game *self, ls_role role, uint32_t flags, ls_option option,
                              ls_option other) {
    self->field = (ls_field){"n", LS_KIND_U8, LS_SHAPE_SINGLE, 1, 0, 1, 0, NULL, {option, other}};
    self->type = (ls_type){"T", role, flags, 1, 1, &self->field};
    self->types[0] = &self->type;
    self->types[1] = NULL;
    self->game = (ls_game){LS_GAME_HEADER, .name = "one", .rules_version = 1, .types = self->types};
    return &self->game;
}

static bool same_schema(ls_role role, uint32_t flags, ls_option option) {
    one_type_game plain, marked;
    ls_schema *schemas[] = {
        ls_schema_create(game_of(&plain, role, 0, (ls_option){0}, (ls_option){0}), NULL),
        ls_schema_create(game_of(&marked, role, flags, option, (ls_option){0}), NULL)};
    ls_buffer bytes[2] = {{0}};
    for (int i = 0; i < 2; i++)
        ls_schema_encode(schemas[i], &bytes[i]);
    bool same = schemas[0]->fingerprint == schemas[1]->fingerprint &&
                bytes[0].size == bytes[1].size &&
                memcmp(bytes[0].data, bytes[1].data, bytes[0].size) == 0;
    for (int i = 0; i < 2; i++) {
        ls_buffer_free(&bytes[i]);
        ls_schema_destroy(schemas[i]);
    }
    return same;
}

TEST(the_declarations_for_prediction_change_no_schema) {
    assert_true(same_schema(LS_ROLE_NOTICE, LS_PREDICTED, (ls_option)LS_KEY));
    assert_true(same_schema(LS_ROLE_COMPONENT, LS_REWOUND, (ls_option)LS_KEY));
    assert_true(same_schema(LS_ROLE_INPUT, 0, (ls_option)LS_DECAYS(3)));
    assert_false(same_schema(LS_ROLE_INPUT, 0, (ls_option)LS_DEFAULT(3)));
}

static void assert_refused(ls_role role, uint32_t flags, ls_option option, ls_option other,
                           const char *words) {
    one_type_game game;
    ls_error error;
    assert_null(ls_world_create(game_of(&game, role, flags, option, other), NULL, &error));
    assert_contains(error.message, words);
}

TEST(a_misplaced_declaration_is_refused) {
    const ls_option none = {0}, key = LS_KEY;
    assert_refused(LS_ROLE_NOTICE, 0, key, none, "only for a component or an LS_PREDICTED_NOTICE");
    assert_refused(LS_ROLE_COMPONENT, 0, key, (ls_option)LS_SERVER_ONLY, "cannot be an LS_KEY");
    assert_refused(LS_ROLE_ORDER, 0, (ls_option)LS_RESETS, none, "only for the held input");
    assert_refused(LS_ROLE_INPUT, 0, (ls_option)LS_DECAYS(0), none, "1 to 65535 ticks");
    assert_refused(LS_ROLE_COMPONENT, LS_PREDICTED, none, none, "LS_PREDICTED for notices");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_declarations_for_prediction_change_no_schema),
        cmocka_unit_test(a_misplaced_declaration_is_refused),
    };
    return RUN_TESTS(tests);
}
