// A view of a grid of square tiles. The game owns the numbers, in a singleton or in its data.
#ifndef LOCKSTEP_KIT_TILEMAP_H
#define LOCKSTEP_KIT_TILEMAP_H

#include <lockstep/kit/shapes.h>

// The bit of a layer, from 0 to 31, in a mask of layers.
#define LS_LAYER(number) (UINT32_C(1) << ((number)&31))
#define LS_ALL_LAYERS UINT32_MAX

// A tile is a wall on each of its `layers`, so 0 is open ground. `cost` is that of a path across
// it, where 0 means 1.
LS_STRUCT(ls_tile_kind, (u32, layers), (u8, cost));

// All zeros is no map. Everything outside a map is a wall that nothing can ignore.
typedef struct ls_tilemap {
    const void *tiles;   // `width` numbers for each row, starting with the row of least y.
    uint32_t tile_bytes; // Of each number: 1, 2 or 4.
    uint32_t width, height;
    ls_fixed tile_size;
    ls_vec2 origin; // The corner of least x and y.
    // What each number means. With no table, 0 is open ground. Any other number that the table
    // lacks is a wall on all layers.
    const ls_tile_kind *kinds;
    uint32_t kind_count;
} ls_tilemap;

// A view of `count` integers of 1, 2 or 4 bytes, in rows of `width`. It has as many rows as they
// fill.
#define LS_TILEMAP(tiles, count, width, tile_size)                                                 \
    ls_pp_tilemap(tiles, LS_PP_TILE_BYTES(LS_PP_TYPEOF(*(tiles))), count, width, tile_size)

// clang-format off
// sizeof(T), where T can be a tile.
#define LS_PP_REQUIRE_TILE(T) LS_PP_REQUIRE(LS_PP_IS_INTEGER(T) && sizeof(T) <= 4, \
    "LS_TILEMAP needs a flat array of integers of 1, 2 or 4 bytes, such as u8, u16 or an enum")
#ifdef __cplusplus
extern "C++" {
template <typename T> struct ls_pp_tile { LS_PP_REQUIRE_TILE(T); static constexpr uint32_t bytes = sizeof(T); };
}
#define LS_PP_TILE_BYTES(T) ls_pp_tile<T>::bytes
#else
#define LS_PP_TILE_BYTES(T) sizeof(struct { LS_PP_REQUIRE_TILE(T); char bytes[sizeof(T)]; })
#endif
// clang-format on

LS_INLINE ls_tilemap ls_pp_tilemap(const void *tiles, uint32_t tile_bytes, uint32_t count,
                                   uint32_t width, ls_fixed tile_size) {
    ls_tilemap map = {tiles,     tile_bytes, width, width ? count / width : 0,
                      tile_size, {0, 0},     NULL,  0};
    return map;
}

LS_INLINE bool ls_pp_has_tiles(const ls_tilemap *map) { return map->width && map->height; }

LS_INLINE int64_t ls_pp_tile_size(const ls_tilemap *map) {
    return ls_clamp32(map->tile_size, 1, LS_MAX_EXTENT);
}

LS_INLINE bool ls_pp_in_map(const ls_tilemap *map, int64_t column, int64_t row) {
    return (uint64_t)column < map->width && (uint64_t)row < map->height;
}

LS_INLINE ls_tile_kind ls_tile_kind_at(const ls_tilemap *map, int64_t column, int64_t row) {
    ls_tile_kind kind = {LS_ALL_LAYERS, 0};
    if (!ls_pp_in_map(map, column, row))
        return kind;
    size_t at = (size_t)row * map->width + (size_t)column;
    uint32_t number = map->tile_bytes == 4   ? ((const uint32_t *)map->tiles)[at]
                      : map->tile_bytes == 2 ? ((const uint16_t *)map->tiles)[at]
                                             : ((const uint8_t *)map->tiles)[at];
    if (number < map->kind_count)
        return map->kinds[number];
    kind.layers = number ? LS_ALL_LAYERS : 0;
    return kind;
}

// The column and the row that hold a position, which may lie outside the map.
LS_INLINE int32_t ls_tile_column(const ls_tilemap *map, ls_fixed x) {
    return ls_pp_saturate(ls_pp_floor_divide((int64_t)x - map->origin.x, ls_pp_tile_size(map)));
}

LS_INLINE int32_t ls_tile_row(const ls_tilemap *map, ls_fixed y) {
    return ls_pp_saturate(ls_pp_floor_divide((int64_t)y - map->origin.y, ls_pp_tile_size(map)));
}

LS_INLINE ls_vec2 ls_tile_centre(const ls_tilemap *map, int32_t column, int32_t row) {
    int64_t size = ls_pp_tile_size(map);
    return ls_pp_moved_by(map->origin,
                          ls_pp_wide_of(column * size + size / 2, row * size + size / 2));
}

#endif
