// A game whose state comes from its data: a map, a table of units, and a hidden table.
#ifndef DEPOT_H
#define DEPOT_H

#include <lockstep/game.h>

LS_ENUM(Weapon, rifle, rocket, long_bow);
LS_ENUM(Ground, grass, water, rock);

LS_STRUCT(Marker, (text(15), name), (enum(Weapon), kind), (vec2, at), (vec2, size),
          (u8, team, LS_DEFAULT(9)), (list(vec2, 4), points));
LS_DATA(Map, (u16, width), (u16, height), (u8, tile_width),
        (fixed, gravity, LS_DEFAULT(LS_FIXED(1))),
        (span(bool), walls, LS_HINT("terrain colour=#102030,#c0a080")), (span(u16), floor),
        (span(enum(Ground)), ground), (span(nested(Marker)), markers));

LS_STRUCT(Kind, (text(23), name), (enum(Weapon), weapon), (i32, health, LS_RANGE(1, 2000000)),
          (fixed, speed), (f64, price), (bool, flies), (u8, armour, LS_DEFAULT(3)));
LS_DATA(Units, (span(nested(Kind)), kinds));
LS_DATA_WITH(Secrets, LS_HIDDEN | LS_OPTIONAL, (u32, bonus), (span(u64), codes));

LS_STRUCT(Boost, (enum(Weapon), weapon), (i32, damage, LS_DEFAULT(2)));
LS_SETTINGS(Setup, (enum(Weapon), favourite, LS_DEFAULT(Weapon_rocket)),
            (list(nested(Boost), 3), units), (array(u8, 2), pair));
LS_INPUT(Grip, (enum(Weapon), weapon));
LS_COMPONENT(Unit, (vec2, at, LS_HINT("position")), (enum(Weapon), weapon), (i32, health));
LS_SINGLETON(Totals, (u64, tiles), (u32, bonus), (enum(Weapon), held, LS_HINT("stat")));

#endif
