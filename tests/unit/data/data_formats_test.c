// JSON, CSV and Tiled files, as people save them.
#include "support/test.h"

#include "base/memory.h"
#include "default_data.h"
#include "games/depot/depot.h"
#include "schema/data.h"

extern const ls_game ls_game_module;

static ls_error error;
static ls_buffer printed;

// The value as JSON, or else the error's message.
static const char *load_in(const ls_game *game, const char *type, const char *text) {
    ls_data *data =
        ls_data_load(game, &(ls_data_file){type, "file", text, strlen(text)}, 1, NULL, &error);
    if (!data)
        return error.message;
    ls_schema *schema = ls_schema_create(game, NULL);
    printed.size = 0;
    ls_data_write_json(data, ls_schema_find(schema, type), &printed);
    ls_schema_destroy(schema);
    ls_data_release(data);
    return (const char *)printed.data;
}

static const char *load(const char *type, const char *text) {
    return load_in(&ls_game_module, type, text);
}

static const char units[] =
    "{\"kinds\":[{\"name\":\"Scout\",\"weapon\":\"rifle\",\"health\":80,\"speed\":2.5,"
    "\"price\":1250.75,\"flies\":false,\"armour\":1},{\"name\":\"Tank; \\\"big\\\"\","
    "\"weapon\":\"long_bow\",\"health\":12000,\"speed\":-1.125,\"price\":0.5,\"flies\":true,"
    "\"armour\":3}]}";

TEST(a_sheet_as_any_spreadsheet_saves_it_gives_the_clean_files_result) {
    const char *const sheets[] = {
        "name,weapon,health,speed,price,flies,armour\n"
        "Scout,rifle,80,2.5,1250.75,false,1\n"
        "\"Tank; \"\"big\"\"\",long_bow,12000,-1.125,0.5,true,3\n",

        "\xef\xbb\xbfUnits, by name;;;;;;\r\n;;;;;;\r\n"
        "NAME;Weapon;Health;Speed;Price;Flies;Armour\r\n"
        "Scout;Rifle;80;2,5;1.250,75;FALSE;1\r\n\r\n;;;;;;\r\n"
        "\"Tank; \"\"big\"\"\";Long Bow;12.000;-1,125;,5;TRUE;\r\n",

        "sep=\t\r\tarmour\tNotes\tflies\tprice\tspeed\thealth\tweapon\tname\t\t\r"
        "\t1\tcheap\tno\t1\xc2\xa0"
        "250,75\t+2,50\t080\t0\t Scout\xc2\xa0\r"
        "\t3\t\tYes\t5E-01\t\xe2\x88\x92"
        "1,125\t12 000\tLONG-BOW\t\"Tank; \"\"big\"\"\"",

        "\"name\", \"weapon\", \"health\", \"speed\", \"price\", \"flies\", \"armour\"\n"
        "Scout, rifle, 80.0, 2.5, \"1,250.75\", 0, 1\n"
        "\"Tank; \"\"big\"\"\", long_bow, \"12,000\", -1.125, .5, 1",

        units,
        units + strlen("{\"kinds\":")};
    for (size_t i = 0; i < LS_COUNT_OF(sheets); i++) {
        char *text = ls_copy_text(sheets[i]);
        if (*text == '[')
            text[strlen(text) - 1] = 0;
        assert_string_equal(load("Units", text), units);
        ls_free(text);
    }
}

#define HEAD "name,weapon,health,speed,price,flies\n"

TEST(a_sheet_that_is_wrong_or_ambiguous_is_refused_with_its_row_and_column) {
    static const char *const cases[][2] = {
        {"Title\r\n\r\n" HEAD "\"a\nb\",rifle,1,1,1,no\n\nc,rifle,1,fast,1,no",
         "file: row 6, column D (`speed`): `fast` is not a number"},
        {HEAD "a,sword,1,1,1,no",
         "row 2, column B (`weapon`): `sword` is unknown; expected one of `rifle`, `rocket`"},
        {HEAD "a,3,1,1,1,no", "row 2, column B (`weapon`): 3 is outside its range"},
        {HEAD "a,rifle,0,1,1,no", "row 2, column C (`health`): 0 is outside its range"},
        {HEAD "a,rifle,1.5,1,1,no", "column C (`health`): expected a whole number"},
        {HEAD "a,rifle,1.2E+05,1,1,no", "`1.2E+05` may have lost digits"},
        {HEAD "a,rifle,1,,1,no", "column D (`speed`): the cell is empty"},
        {HEAD "a,rifle,1,1", "column E (`price`): the cell is empty"},
        {HEAD "a,rifle,1,1,1,WAHR", "column F (`flies`): `WAHR` is none of"},
        {HEAD "a,rifle,1,2,5,1,no", "row 2, column G: `no` lies past the header's last column"},
        {HEAD "a,rifle,1,\"1,250\",1,no", "column D (`speed`): in `1,250`, the `,` may mark"},
        {HEAD "a,rifle,1,1.125,\"2,5\",no", "column D (`speed`): in `1.125`, the `.` may mark"},
        {"name;weapon;health;speed;price;flies\na;rifle;1.000;1;1;no",
         "column C (`health`): in `1.000`"},
        {HEAD "a,rifle,1,\"1,25,0\",1,no", "`1,25,0` is not a number"},
        {HEAD "a,rifle,1,1,1,no\n\"b,rifle,1,1,1,no\n", "row 3, column A: a quotation mark"},
        {HEAD "caf\xe9,rifle,1,1,1,no", "row 2, column A (`name`): the cell is not UTF-8"},
        {HEAD "a name of over 23 bytes!,rifle,1,1,1,no", "at most 23 bytes"},
        {"name,weapon,health,speed,price,flies,armor",
         "row 1, column G: `armor` is no field; did you mean `armour`?"},
        {"name,weapon,health,speed,price,flies,Armour (mm)", "`Armour (mm)` is no field; did you"},
        {"name,weapon,health,speed,price", "row 1: the header has no column `flies`"},
        {"name,weapon,health,speed,price,flies,Speed", "columns D and G are both `speed`"},
        {"a,rifle,1,1,1,no", "no row is a header with the columns `name`, `weapon`"},
        {"", "the file is empty"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++)
        assert_contains(load("Units", cases[i][0]), cases[i][1]);
    assert_contains(load("Map", HEAD), "a CSV file fills a type that has one span");
}

LS_STRUCT(Recipe, (vec2, at), (list(enum(Weapon), 3), needs), (array(fixed, 2), costs), (u64, id));
LS_DATA(Recipes, (span(nested(Recipe)), rows));

TEST(a_column_may_be_a_nested_field_or_hold_a_list) {
    ls_game game = {LS_GAME_HEADER, .name = "cook", LS_TYPES(Recipes)};
    assert_string_equal(
        load_in(
            &game, "Recipes",
            "At X;at.y;needs;costs;ID\n1;2;rocket Rifle;0,5 3;18446744073709551615\n0;0;;1 1;0"),
        "{\"rows\":[{\"at\":{\"x\":1,\"y\":2},\"needs\":[\"rocket\",\"rifle\"],\"costs\":[0.5,3],"
        "\"id\":\"18446744073709551615\"},{\"at\":{\"x\":0,\"y\":0},\"needs\":[],\"costs\":[1,1],"
        "\"id\":\"0\"}]}");
}

LS_DATA(Tuning, (fixed, run_speed), (vec2, wind), (enum(Weapon), weapon),
        (u8, lives, LS_DEFAULT(3)));
static const ls_game tuned = {LS_GAME_HEADER, .name = "tuned", LS_TYPES(Tuning)};

TEST(a_type_with_no_span_takes_named_values_or_one_row) {
    static const char *const sheets[] = {
        "run_speed,1.125\nwind.x,-2\nwind.y,0.5\nweapon,rocket\nlives,3\n",
        "Weapon,Rocket,the default\nRun speed,1.125,tiles a second\nWind X,-2\nWind Y,.5",
        ("Tuning;;;\r\n;;;\r\n;Name;Old;Value;Notes\r\nMoving;;;;\r\n;Run speed;7;1,125;\r\n"
         "Weather;Wind x;0;-2;\r\n;Wind y;0;0,5;\r\n;Weapon;rifle;rocket;lives\r\n;Lives;1;;\r\n"),
        "Value,Name\n1.125,Run\xc2\xa0speed\n-2,wind.x\n0.5,wind.y\nrocket,weapon",
        "weapon\twind.y\twind.x\trun speed\nrocket\t0,5\t-2\t1,125\n"};
    for (size_t i = 0; i < LS_COUNT_OF(sheets); i++)
        assert_string_equal(load_in(&tuned, "Tuning", sheets[i]),
                            "{\"run_speed\":1.125,\"wind\":{\"x\":-2,\"y\":0.5},"
                            "\"weapon\":\"rocket\",\"lives\":3}");
}

#define WIND "wind.x,0\nwind.y,0\nweapon,rifle\n"

TEST(named_values_that_are_wrong_or_ambiguous_are_refused_with_their_place) {
    static const char *const cases[][2] = {
        {WIND "run speed,fast", "row 4, column B (`run_speed`): `fast` is not a number"},
        {WIND "run speed", "row 4, column B (`run_speed`): the cell is empty"},
        {WIND, "column A has no row `run_speed`"},
        {WIND "Run sped,1", "row 4, column A: `Run sped` is no field; did you mean `run_speed`?"},
        {WIND "run_speed,1\nlifes,1", "`lifes` is no field; did you mean `lives`?"},
        {WIND "run_speed,1\nWind X,1", "rows 1 and 5 are both `wind.x`"},
        {WIND "run_speed,2,5", "row 4, column C: `5` is a second value"},
        {"name,value\n" WIND "run_speed,2,5", "row 5, column C: `5` lies past the header's last"},
        {"run_speed,wind.x,wind.y,weapon\n1,1,1,rifle\n2,2,2,rifle", "one row below the header"},
        {"run_speed = 1", "no cell names any of the fields `run_speed`, `wind.x`"},
        {"{\"layers\":[],\"tilesets\":[],\"orientation\":\"orthogonal\",\"tilewidth\":8,"
         "\"tileheight\":8}",
         "the map has no property `run_speed`, and the field has no LS_DEFAULT"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++)
        assert_contains(load_in(&tuned, "Tuning", cases[i][0]), cases[i][1]);
}

TEST(json_is_refused_with_the_path_to_the_fault) {
    assert_contains(load("Units", "[{}, {\"health\": 0}]"),
                    "Units.kinds[1].health: 0 is outside its range");
    assert_contains(load("Units", "{\"kind\": []}"),
                    "Units has no field `kind`; did you mean `kinds`?");
    assert_contains(load("Units", "{\"kinds\": 3}"), "Units.kinds: expected an array");
    assert_contains(load("Units", "{\n\"kinds\": [,]}"), "line 2, column 11");
    assert_contains(load("Map", "[]"), "Map: expected an object");
    assert_contains(load("Maps", "{}"),
                    "no data type named `Maps`; it has `Map`, `Units`, `Secrets`");
    assert_contains(load(NULL, "{}"),
                    "no data type named `file`; it has `Map`, `Units`, `Secrets`; name the");
    assert_contains(load("Map", "<?xml version"), "export the map as JSON");
}

// The game's own map, with one piece of its text replaced.
static const char *load_map(const char *from, const char *to) {
    const char *text = default_data[0].bytes, *at = strstr(text, from);
    assert_non_null(at);
    ls_buffer changed = {0};
    ls_write_format(&changed, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
    const char *outcome = load("Map", (const char *)changed.data);
    ls_buffer_free(&changed);
    return outcome;
}

TEST(a_tiled_map_fills_spans_from_layers_and_fields_from_properties) {
    static const char map[] =
        "{\"width\":3,\"height\":2,\"tile_width\":16,\"gravity\":9.5,"
        "\"walls\":[true,false,false,false,true,true],\"floor\":[1,2,300,4,5,6],"
        "\"ground\":[\"grass\",\"water\",\"water\",\"rock\",\"grass\",\"rock\"],\"markers\":["
        "{\"name\":\"west\",\"kind\":\"rifle\",\"at\":{\"x\":0.5,\"y\":0.5},"
        "\"size\":{\"x\":0,\"y\":0},\"team\":1,\"points\":[]},"
        "{\"name\":\"crate\",\"kind\":\"long_bow\",\"at\":{\"x\":2,\"y\":1.5},"
        "\"size\":{\"x\":1,\"y\":0.5},\"team\":9,\"points\":[]},"
        "{\"name\":\"route\",\"kind\":\"rifle\",\"at\":{\"x\":1,\"y\":0},\"size\":{\"x\":0,\"y\":0}"
        ","
        "\"team\":9,\"points\":[{\"x\":1,\"y\":0},{\"x\":2,\"y\":0.25}]}]}";
    assert_string_equal(load_map("", ""), map);
    assert_string_equal(load_map("\"gid\":2,", "\"gid\":2147483650.0,"), map);
    assert_string_equal(load_map("\"type\":\"Long Bow\"", "\"class\":\"long_bow\""), map);
    assert_string_equal(load("Map", map), map);
}

// A map of one tile object, which is 2 by 4 tiles and has its x and y at (10, 10).
static const char *load_tile_object(const char *tileset, const char *object) {
    ls_buffer text = {0};
    ls_write_format(
        &text,
        "{\"orientation\":\"orthogonal\",\"width\":0,\"height\":0,\"tilewidth\":1,\"tileheight\":1,"
        "\"tilesets\":[{\"firstgid\":1,\"source\":\"art.tsx\"},{%s\"firstgid\":5,\"tiles\":[{"
        "\"id\":1,"
        "\"type\":\"rocket\",\"properties\":[{\"name\":\"team\",\"value\":4}]}]}],\"layers\":["
        "{\"name\":\"walls\",\"data\":[]},{\"name\":\"floor\",\"data\":[]},"
        "{\"name\":\"ground\",\"data\":[]},{\"name\":\"markers\",\"objects\":["
        "{%s,\"id\":1,\"x\":10,\"y\":10,\"width\":2,\"height\":4}]}]}",
        tileset, object);
    const char *outcome = load("Map", (const char *)text.data);
    ls_buffer_free(&text);
    return outcome;
}

TEST(a_tile_object_has_the_class_properties_and_alignment_that_tiled_shows) {
    static const char *const cases[][3] = {
        {"", "\"gid\":6,\"type\":\"\"", "\"kind\":\"rocket\",\"at\":{\"x\":10,\"y\":6}"},
        {"", "\"gid\":6", "\"team\":4"},
        {"", "\"gid\":6,\"type\":\"long_bow\"", "\"kind\":\"long_bow\""},
        {"", "\"gid\":6,\"properties\":[{\"name\":\"team\",\"value\":2}]", "\"team\":2"},
        {"\"objectalignment\":\"center\",", "\"gid\":6", "\"at\":{\"x\":9,\"y\":8}"},
        {"\"objectalignment\":\"topright\",", "\"gid\":6", "\"at\":{\"x\":8,\"y\":10}"},
        {"\"objectalignment\":\"bottom\",", "\"gid\":6", "\"at\":{\"x\":9,\"y\":6}"},
        {"\"objectalignment\":\"center\",", "\"type\":\"rifle\"", "\"at\":{\"x\":10,\"y\":10}"},
        {"", "\"gid\":5", "object 1: it has no class, and the field `kind` has no LS_DEFAULT"},
        {"", "\"gid\":4,\"type\":\"rifle\"", "described in `art.tsx`; embed that tileset"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++)
        assert_contains(load_tile_object(cases[i][0], cases[i][1]), cases[i][2]);
}

LS_STRUCT(Misnamed, (vec2, position));
LS_DATA(Places, (span(nested(Misnamed)), markers));

TEST(a_place_that_no_object_fills_is_refused) {
    ls_game game = {LS_GAME_HEADER, .name = "lost", LS_TYPES(Places)};
    const char *outcome = load_in(&game, "Places", default_data[0].bytes);
    assert_contains(outcome, "object 1: it has no `position`; Tiled's own are named `at` and");
}

TEST(a_map_that_would_be_misread_is_refused_with_the_cure) {
    static const char *const cases[][3] = {
        {"\"Walls\"", "\"Wall\"", "one layer named `walls`, and it has `Floor`, `Wall`, `Ground`"},
        {"\"Sky\"", "\"walls\"", "one layer named `walls`"},
        {"[7, 0, 0, 0, 7, 7]", "\"AAAA\"", "layer `Walls`: its tiles are in Base64"},
        {"[7, 0, 0, 0, 7, 7]", "[7]", "it has 1 tiles, and the map is 3 by 2"},
        {"\"infinite\":false", "\"infinite\":true", "turn off \"Infinite\""},
        {"orthogonal", "isometric", "the map is isometric"},
        {"300", "70000", "layer `Floor`: tile 70000 at x 2, y 0: expected a whole number"},
        {"\"type\":\"rock\"", "\"type\":\"\"", "tile 2 at x 0, y 1: the tile has no class"},
        {"\"tiles\":[", "\"source\":\"t.tsx\",\"other\":[", "embed that tileset"},
        {"Long Bow\", \"gid\":2", "\"", "layer `Markers`: object 2: it has no class"},
        {"Long Bow", "Sling", "layer `Markers`: object 2: kind: `Sling` is unknown"},
        {"\"Gravity\"", "\"gravty\"", "`gravty` is no field; did you mean `gravity`?"},
        {"\"height\":8, \"rotation\":0", "\"rotation\":90", "object 2: it is rotated"},
        {"\"x\":24", "\"x\":\"24\"", "object 2: its `x` is not a number"},
        {"\"gid\":2", "\"template\":\"a.tx\"", "Detach templates"}};
    for (size_t i = 0; i < LS_COUNT_OF(cases); i++)
        assert_contains(load_map(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(a_damaged_file_is_refused_or_gives_a_value_that_reads_back) {
    uint64_t seed = 1;
    uint32_t accepted = 0, runs = 1000;
    for (uint32_t run = 0; run < runs; run++) {
        static const char letters[] = "\",;.:-\n\r 019eE[]{}\xc2\xff";
        const char *type = run % 2 ? "Units" : "Map";
        char *text = ls_copy_text(default_data[run % 2].bytes);
        for (uint32_t changes = draw(&seed, 3) + 1; changes--;)
            text[draw(&seed, (uint32_t)default_data[run % 2].size)] =
                letters[draw(&seed, sizeof letters)];
        if (load(type, text) != error.message) {
            char *once = ls_copy_text((const char *)printed.data);
            assert_string_equal(load(type, once), once);
            ls_free(once);
            accepted++;
        }
        ls_free(text);
    }
    assert_in_range(accepted, 30, runs - 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sheet_as_any_spreadsheet_saves_it_gives_the_clean_files_result),
        cmocka_unit_test(a_sheet_that_is_wrong_or_ambiguous_is_refused_with_its_row_and_column),
        cmocka_unit_test(a_column_may_be_a_nested_field_or_hold_a_list),
        cmocka_unit_test(a_type_with_no_span_takes_named_values_or_one_row),
        cmocka_unit_test(named_values_that_are_wrong_or_ambiguous_are_refused_with_their_place),
        cmocka_unit_test(json_is_refused_with_the_path_to_the_fault),
        cmocka_unit_test(a_tiled_map_fills_spans_from_layers_and_fields_from_properties),
        cmocka_unit_test(a_tile_object_has_the_class_properties_and_alignment_that_tiled_shows),
        cmocka_unit_test(a_place_that_no_object_fills_is_refused),
        cmocka_unit_test(a_map_that_would_be_misread_is_refused_with_the_cure),
        cmocka_unit_test(a_damaged_file_is_refused_or_gives_a_value_that_reads_back)};
    int status = RUN_TESTS(tests);
    ls_buffer_free(&printed);
    return status;
}
