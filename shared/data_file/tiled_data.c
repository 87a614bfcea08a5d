// Data from a map that Tiled saved as JSON. Each span takes the layer of its name: one of scalars a
// tile layer, and one of structs an object layer. Other fields take the map's properties. What the
// type does not name is left out, since a map also holds what only its artists need.
#include "data_file/draft.h"
#include <inttypes.h>

#define TILE_ID_BITS 0x0fffffff // The rest say how the tile is flipped or turned.

typedef struct point {
    double x, y;
} point;

typedef struct layer {
    const json_t *json;
    point offset; // In pixels, with that of its groups.
} layer;

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

// Tiled 1.9 calls it `class`, and other releases `type`.
static const char *class_of(const json_t *object) {
    return text_of(object, *text_of(object, "class") ? "class" : "type");
}

bool ls_is_tiled_map(const json_t *root) {
    return json_object_get(root, "layers") && json_object_get(root, "tilesets") &&
           json_object_get(root, "orientation");
}

// ---- Fields.

// `json` is a new reference.
static bool set_field(const ls_member *member, json_t *json, uint8_t *packed, ls_error *error) {
    if (member->name_count && json_is_string(json)) {
        json_t *spelt = json_string(ls_enum_spelling(member, json_string_value(json)));
        json_decref(json);
        json = spelt;
    }
    bool read = ls_json_read_member(member, json, LS_CHECK_RANGES, packed + member->offset, error);
    json_decref(json);
    return read || REFUSE(error, "%s%s", member->name, error->message);
}

static bool has_field(const ls_layout *layout, const char *name) {
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (ls_same_name(layout->members[i].name, name))
            return true;
    return false;
}

// Where a field's value may come from, in this order.
typedef struct sources {
    const json_t *owner, *tile; // Their custom properties. A tile object inherits its tile's.
    json_t *built_in;
    // Objects of many classes share one struct, so each may leave out all but its class.
    bool is_object;
} sources;

static json_t *find_property(const ls_layout *layout, const ls_member *member, const json_t *owner,
                             const char **misspelt) {
    const json_t *properties = json_object_get(owner, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *name = text_of(property, "name");
        json_t *value = json_object_get(property, "value");
        if (ls_same_name(name, member->name))
            return value ? value : json_null();
        if (ls_is_misspelling(name, member->name) && !has_field(layout, name))
            *misspelt = name;
    }
    return NULL;
}

static bool check_absent_field(const ls_member *member, bool is_object, ls_error *error) {
    if (member->has_default || member->shape > LS_SHAPE_ARRAY)
        return true;
    if (member->nested)
        return !is_object || strcmp(member->nested->name, "ls_vec2") != 0 ||
               REFUSE(error, "it has no `%s`; Tiled's own are named `at` and `size`", member->name);
    if (!is_object)
        return REFUSE(error, "the map has no property `%s`, and the field has no LS_DEFAULT",
                      member->name);
    return !(ls_same_name(member->name, "kind") || ls_same_name(member->name, "type")) ||
           REFUSE(error, "it has no class, and the field `%s` has no LS_DEFAULT", member->name);
}

static bool read_field(const ls_layout *layout, const ls_member *member, const sources *from,
                       uint8_t *packed, ls_error *error) {
    const char *misspelt = NULL, *key;
    json_t *value = find_property(layout, member, from->owner, &misspelt);
    if (value || (value = find_property(layout, member, from->tile, &misspelt)))
        return set_field(member, json_incref(value), packed, error);
    json_object_foreach(from->built_in, key, value) {
        if (ls_same_name(key, member->name))
            return set_field(member, json_incref(value), packed, error);
    }
    if (misspelt)
        return REFUSE(error, "the property `%.64s` is no field; did you mean `%s`?", misspelt,
                      member->name);
    return check_absent_field(member, from->is_object, error);
}

// `from.built_in` is a new reference.
static bool read_fields(const ls_layout *layout, sources from, uint8_t *packed, ls_error *error) {
    bool read = true;
    for (uint32_t i = 0; read && i < layout->member_count; i++)
        read = layout->members[i].shape == LS_SHAPE_SPAN ||
               read_field(layout, &layout->members[i], &from, packed, error);
    json_decref(from.built_in);
    return read;
}

// A new object with those of the keys that `from` has. The list ends with NULL.
static json_t *pick(const json_t *from, const char *const *keys) {
    json_t *picked = json_object();
    for (; *keys; keys++)
        json_object_set(picked, *keys, json_object_get(from, *keys));
    return picked;
}

// ---- Tilesets.

typedef struct map_tile {
    json_int_t id;       // Global, or 0 for none.
    const json_t *set;   // NULL for none.
    const json_t *entry; // NULL for a tile that has neither a class nor properties.
} map_tile;

static bool find_tile(const json_t *map, json_int_t id, map_tile *tile, ls_error *error) {
    const json_t *sets = json_object_get(map, "tilesets");
    *tile = (map_tile){.id = id};
    for (size_t i = 0; i < json_array_size(sets); i++) {
        double first = number_of(json_array_get(sets, i), "firstgid");
        if (first <= (double)id && first > number_of(tile->set, "firstgid"))
            tile->set = json_array_get(sets, i);
    }
    const json_t *entries = json_object_get(tile->set, "tiles");
    double local_id = (double)id - number_of(tile->set, "firstgid");
    for (size_t i = 0; !tile->entry && i < json_array_size(entries); i++)
        if (number_of(json_array_get(entries, i), "id") == local_id)
            tile->entry = json_array_get(entries, i);
    return !*text_of(tile->set, "source") ||
           REFUSE(error, "the tile is described in `%.64s`; embed that tileset in the map",
                  text_of(tile->set, "source"));
}

// The point of a tile object that its x and y give, from 0 to 1 across it.
static point anchor_of(const map_tile *tile) {
    const char *word = text_of(tile->set, "objectalignment");
    if (!*word || !strcmp(word, "unspecified"))
        return (point){0, tile->id != 0};
    return (point){strstr(word, "left")    ? 0
                   : strstr(word, "right") ? 1
                                           : 0.5,
                   strstr(word, "top")      ? 0
                   : strstr(word, "bottom") ? 1
                                            : 0.5};
}

// ---- Object layers.

static json_t *in_tiles(const json_t *map, double x, double y) {
    json_t *pair = json_pack("{sf sf}", "x", x / number_of(map, "tilewidth"), "y",
                             y / number_of(map, "tileheight"));
    return pair ? pair : json_null(); // A sum has overflowed, and the field will refuse this.
}

static json_t *describe_object(const json_t *map, point offset, const json_t *object,
                               const map_tile *tile) {
    json_t *values = pick(object, (const char *const[]){"id", "name", "rotation", "visible", NULL});
    point at = {offset.x + number_of(object, "x"), offset.y + number_of(object, "y")};
    point size = {number_of(object, "width"), number_of(object, "height")};
    point anchor = anchor_of(tile);
    json_object_set_new(values, "at",
                        in_tiles(map, at.x - anchor.x * size.x, at.y - anchor.y * size.y));
    json_object_set_new(values, "size", in_tiles(map, size.x, size.y));
    json_object_update_new(values, json_pack("{sI sf sf sf sf}", "tile", tile->id, "x", at.x, "y",
                                             at.y, "width", size.x, "height", size.y));
    const char *kind = class_of(*class_of(object) ? object : tile->entry);
    if (*kind)
        json_object_update_new(values, json_pack("{ss ss}", "kind", kind, "type", kind));
    const json_t *corners = json_object_get(object, "polygon");
    corners = corners ? corners : json_object_get(object, "polyline");
    json_t *points = json_array();
    for (size_t i = 0; i < json_array_size(corners); i++) {
        const json_t *corner = json_array_get(corners, i);
        json_array_append_new(
            points, in_tiles(map, at.x + number_of(corner, "x"), at.y + number_of(corner, "y")));
    }
    json_object_set_new(values, "points", points);
    return values;
}

static bool read_object(const ls_layout *layout, const json_t *map, point offset,
                        const json_t *object, uint8_t *item, ls_error *error) {
    if (json_object_get(object, "template"))
        return REFUSE(error, "it needs a template's file; turn on \"Detach templates\" among "
                             "Tiled's export options, and export the map");
    static const char *const numbers[] = {"x", "y", "width", "height", "rotation"};
    for (size_t i = 0; i < LS_COUNT_OF(numbers); i++) {
        const json_t *number = json_object_get(object, numbers[i]);
        if (number && !json_is_number(number))
            return REFUSE(error, "its `%s` is not a number", numbers[i]);
    }
    uint64_t id;
    map_tile tile;
    if (!ls_json_read_count(object, "gid", UINT32_MAX, &id, error) ||
        !find_tile(map, id & TILE_ID_BITS, &tile, error))
        return false;
    bool has_shape =
        has_field(layout, "size") || has_field(layout, "width") || has_field(layout, "points");
    if (number_of(object, "rotation") != 0 && has_shape && !has_field(layout, "rotation"))
        return REFUSE(error, "it is rotated, and `%s` has no field `rotation`", layout->name);
    sources from = {object, tile.entry, describe_object(map, offset, object, &tile), true};
    return read_fields(layout, from, item, error);
}

static bool read_objects(ls_draft *draft, const ls_member *span, const json_t *map, layer from,
                         ls_error *error) {
    const json_t *objects = json_object_get(from.json, "objects");
    if (!json_is_array(objects))
        return REFUSE(error, "a span of structs needs an object layer");
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        uint8_t *item = ls_draft_append(draft, span, error);
        if (!item || !read_object(span->nested, map, from.offset, object, item, error))
            return LS_FAIL_WITHIN(error, "object %.0f", number_of(object, "id"));
    }
    return true;
}

// ---- Tile layers.

static bool read_tile(const ls_member *element, const json_t *map, json_int_t id, uint8_t *item,
                      ls_error *error) {
    map_tile tile = {0};
    if (element->name_count && !find_tile(map, id, &tile, error))
        return REFUSE(error, ": %s", error->message);
    const char *name = class_of(tile.entry);
    if (tile.id && !*name)
        return REFUSE(error, ": the tile has no class, which an enum needs");
    json_t *json = *name                           ? json_string(ls_enum_spelling(element, name))
                   : element->kind == LS_KIND_BOOL ? json_boolean(id)
                                                   : json_integer(id);
    bool read = ls_json_read_member(element, json, LS_CHECK_RANGES, item, error);
    json_decref(json);
    return read;
}

static bool read_tiles(ls_draft *draft, const ls_member *span, const json_t *map, layer from,
                       ls_error *error) {
    const json_t *tiles = json_object_get(from.json, "data");
    uint64_t width = 0, height = 0;
    if (json_is_true(json_object_get(map, "infinite")))
        return REFUSE(error, "the map has no size; turn off \"Infinite\" in its properties");
    if (json_is_string(tiles))
        return REFUSE(error, "its tiles are in Base64; set \"Tile Layer Format\" to CSV in the "
                             "map's properties");
    if (!json_is_array(tiles))
        return REFUSE(error, "a span of numbers, bools or enums needs a tile layer");
    if (!ls_json_read_count(map, "width", UINT32_MAX, &width, error) ||
        !ls_json_read_count(map, "height", UINT32_MAX, &height, error))
        return false;
    if (json_array_size(tiles) != width * height)
        return REFUSE(error, "it has %zu tiles, and the map is %" PRIu64 " by %" PRIu64,
                      json_array_size(tiles), width, height);
    ls_member element = ls_member_element(span);
    uint64_t last = UINT64_MAX, id;
    for (size_t i = 0; i < json_array_size(tiles); i++, last = id) {
        uint8_t *item = ls_draft_append(draft, span, error);
        if (!item || !ls_json_read_unsigned(json_array_get(tiles, i), UINT32_MAX, &id, error))
            return false;
        if (id == last)
            memcpy(item, item - element.size, element.size);
        else if (!read_tile(&element, map, id & TILE_ID_BITS, item, error))
            return REFUSE(error, "tile %" PRIu64 " at x %" PRIu64 ", y %" PRIu64 "%s",
                          id & TILE_ID_BITS, i % width, i / width, error->message);
    }
    return true;
}

// ---- The map.

// Counts the layers of that name within a group, and lists all their names in `seen`.
static uint32_t find_layer(layer group, const char *name, layer *found, ls_buffer *seen) {
    const json_t *layers = json_object_get(group.json, "layers");
    uint32_t count = 0;
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *json = json_array_get(layers, i);
        layer child = {json,
                       {group.offset.x + number_of(json, "offsetx"),
                        group.offset.y + number_of(json, "offsety")}};
        if (json_object_get(json, "layers")) {
            count += find_layer(child, name, found, seen);
            continue;
        }
        ls_write_format(seen, "%s`%.64s`", seen->size ? ", " : "", text_of(json, "name"));
        if (ls_same_name(text_of(json, "name"), name)) {
            *found = child;
            count++;
        }
    }
    return count;
}

static bool read_layer(ls_draft *draft, const ls_member *span, const json_t *map, ls_error *error) {
    layer found = {0};
    ls_buffer seen = {0};
    uint32_t count = find_layer((layer){.json = map}, span->name, &found, &seen);
    if (count != 1)
        ls_error_set(error, LS_ERROR_INVALID, "the map needs one layer named `%s`, and it has %s",
                     span->name, seen.size ? (const char *)seen.data : "no layers");
    ls_buffer_free(&seen);
    return count == 1 &&
           ((span->nested ? read_objects : read_tiles)(draft, span, map, found, error) ||
            LS_FAIL_WITHIN(error, "layer `%s`", text_of(found.json, "name")));
}

bool ls_read_tiled_data(ls_draft *draft, const json_t *map, ls_error *error) {
    static const char *const keys[] = {"width",      "height",      "tilewidth",
                                       "tileheight", "orientation", NULL};
    const ls_layout *layout = draft->layout;
    if (number_of(map, "tilewidth") < 1 || number_of(map, "tileheight") < 1)
        return REFUSE(error, "the map's `tilewidth` and `tileheight` must be numbers from 1");
    if (strcmp(text_of(map, "orientation"), "orthogonal") != 0 && !has_field(layout, "orientation"))
        return REFUSE(error,
                      "the map is %.64s, not orthogonal, and `%s` has no field `orientation`",
                      text_of(map, "orientation"), layout->name);
    if (!read_fields(layout, (sources){map, .built_in = pick(map, keys)}, draft->fields, error))
        return false;
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (layout->members[i].shape == LS_SHAPE_SPAN &&
            !read_layer(draft, &layout->members[i], map, error))
            return false;
    return true;
}
