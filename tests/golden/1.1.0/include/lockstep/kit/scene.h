// A scene is what a query runs against: a tile map, a list of shapes, and the entities of a spatial
// index. Each part is optional. A scene only points at them, so make one wherever you need it.
#ifndef LOCKSTEP_KIT_SCENE_H
#define LOCKSTEP_KIT_SCENE_H

#include <lockstep/kit/tilemap.h>
#include <lockstep/spatial.h>

// An entity's shape and layer, from 0 to 31. `ignores` matters only to a body: it passes through
// those layers. Disable the collider to take the entity out of all queries and contacts.
LS_COMPONENT_WITH(ls_collider, LS_ENABLEABLE, (nested(ls_convex), shape), (u8, layer),
                  (u32, ignores));

// A shape in a list, such as a pillar of the level or a player's past position. Hits give back its
// `entity`, which may be LS_NO_ENTITY.
LS_STRUCT(ls_obstacle, (entity, entity), (vec2, at), (nested(ls_convex), shape), (u8, layer));

typedef struct ls_scene {
    ls_tilemap map;
    const ls_obstacle *obstacles; // A query tests each of them, so keep the list short.
    uint32_t obstacle_count;
    uint32_t ignores;         // Layers that queries pass through.
    ls_entity ignored_entity; // Usually the one that asks.
    ls_context *cx;           // These two are set by LS_SCENE_USE_INDEX.
    const ls_index *index;
} ls_scene;

// Adds the entities of an LS_INDEX that has (with, ls_collider), at their positions in the index.
// The system needs (near, Name) and (lookup, ls_collider). No collider may reach farther from its
// position, along x or y, than the index's cell size.
#define LS_SCENE_USE_INDEX(scene, context, Name)                                                   \
    ((scene)->cx = (context), (scene)->index = ls_index_of(context, LS_SYSTEM_OF(Name)))

// Of hits that tie, the one whose kind comes first here wins. Then it is the first tile by row and
// column, the first obstacle in the list, or the entity with the lowest ls_entity_index.
typedef enum ls_hit_kind { LS_HIT_NONE, LS_HIT_TILE, LS_HIT_OBSTACLE, LS_HIT_ENTITY } ls_hit_kind;

typedef struct ls_hit {
    ls_hit_kind kind;
    ls_entity entity;    // Of an entity or an obstacle.
    int32_t column, row; // Of a tile, which may lie just outside the map.
    uint32_t obstacle;   // An obstacle's place in the list.
    ls_vec2 at;          // Where a cast stops, which is its end if it hits nothing.
    ls_vec2 normal;      // Of length one, pointing out of what was hit.
    ls_fixed distance;   // How far a cast went.
    ls_fixed depth;      // Of an overlap: how far to move along the normal to end it.
} ls_hit;

#endif
