// One step of the bodies. Nothing here is for games to use.
//
// It has three passes, each parallel: move against the walls, count contacts, and resolve them. A
// body writes only itself, and reads its neighbours from an index that is built before the pass.
// All contacts are therefore resolved at once (the Jacobi method), and a body sums what they do to
// it. A sum has no order, so the result does not depend on the order of rows, which differs on a
// client that has only a view. Resolving contacts at once would overshoot, so each contact gets
// only its share of a body's mass (mass splitting). That keeps momentum, and adds no energy.
//
// One such pass carries a push only from neighbour to neighbour, so a crowd that keeps pressing
// would sink into itself. The overlap that earlier steps left therefore brakes a body that moves
// against it. Unlike a spring, that never throws apart bodies that were spawned in a heap.
#ifndef LOCKSTEP_DETAIL_KIT_SOLVER_H
#define LOCKSTEP_DETAIL_KIT_SOLVER_H

#include <lockstep/kit/body.h>
#include <lockstep/kit/mover.h>

// What the two indexes carry, in the order of their columns. The first has only the first five.
#define LS_PP_COUNTING_CARRIES                                                                     \
    (carry, ls_body, solver_x), (carry, ls_body, solver_y), (carry, ls_body, solver_reach),        \
        (carry, ls_body, solver_ignores), (carry, ls_body, solver_bits)
#define LS_PP_SOLVING_CARRIES                                                                      \
    LS_PP_COUNTING_CARRIES, (carry, ls_body, mass), (carry, ls_body, bounce),                      \
        (carry, ls_body, friction)
enum {
    LS_PP_AT_X,
    LS_PP_AT_Y,
    LS_PP_VELOCITY_X,
    LS_PP_VELOCITY_Y,
    LS_PP_REACH,
    LS_PP_IGNORES,
    LS_PP_BITS,
    LS_PP_MASS,
    LS_PP_BOUNCE,
    LS_PP_FRICTION
};

// `solver_bits` has the layer, this flag, and a byte for each of two counts of contacts.
enum { LS_PP_HAS_VERTICES = 32, LS_PP_TOUCHING_SHIFT = 8, LS_PP_CLOSING_SHIFT = 16 };

// One batch of bodies.
typedef struct ls_pp_bodies {
    ls_context *cx;
    size_t count;
    const ls_entity *entities;
    ls_vec2_columns at;
    ls_body_columns body;
    ls_collider_const_columns collider;
    ls_fixed max_reach;
} ls_pp_bodies;

// Visits the contacts of one body.
typedef struct ls_pp_contacts {
    const ls_pp_bodies *bodies;
    size_t row, slot; // This body's row, and the other's slot in the index.
    ls_search search;
    ls_entity other;
    ls_pp_wide apart;    // Along the normal, of any length.
    ls_pp_wide velocity; // Relative to the other.
    ls_pp_touch touch;   // An amount of 0 means two circles, whose touch is not worked out yet.
} ls_pp_contacts;

LS_INLINE int32_t ls_pp_carried(const ls_pp_contacts *all, int column) {
    return ((const int32_t *)all->search.index->columns[column])[all->slot];
}

LS_INLINE int32_t ls_pp_fraction(ls_fixed value) { return ls_clamp32(value, 0, LS_FIXED_ONE); }

LS_INLINE void ls_pp_body_probe(const ls_pp_bodies *bodies, size_t row, ls_scene *walls,
                                uint32_t ignores, ls_pp_probe *probe) {
    ls_convex shape;
    ls_convex_load(&bodies->collider.shape, row, &shape);
    walls->ignores = ignores | bodies->collider.ignores[row];
    walls->ignored_entity = bodies->entities[row];
    ls_pp_probe_of(walls, &shape, ls_vec2_of(bodies->at.x[row], bodies->at.y[row]), probe);
}

LS_KIT void ls_pp_report(const ls_pp_bodies *bodies, size_t row, ls_entity other, ls_vec2 normal,
                         int64_t speed) {
    const ls_contact contact = {other, normal, ls_pp_saturate(ls_pp_max(speed, 0))};
    ls_send(bodies->cx, bodies->entities[row], LS_VALUE_AT(ls_contact, &contact));
}

LS_KIT void ls_pp_move_bodies(const ls_pp_bodies *bodies, ls_scene walls) {
    const ls_body_columns *body = &bodies->body;
    const uint32_t ignores = walls.ignores;
    for (size_t row = 0; row < bodies->count; row++) {
        ls_pp_probe probe;
        ls_pp_body_probe(bodies, row, &walls, ignores, &probe);
        int64_t reach = ls_pp_reach_of(&probe.mirror);
        if (reach > bodies->max_reach)
            ls_fail_tick(bodies->cx, "a body's ls_collider reaches farther than the `max_reach` of "
                                     "LS_PHYSICS, so contacts could be missed; raise `max_reach`");
        const ls_vec2 velocity = {ls_pp_extent(body->velocity.x[row]),
                                  ls_pp_extent(body->velocity.y[row])};
        ls_moved moved;
        moved.at = ls_pp_moved_by(probe.at, ls_pp_widen(velocity));
        moved.velocity = velocity, moved.hit_count = 0;
        if (body->mass[row] > 0)
            ls_pp_move(&probe, velocity, ls_pp_fraction(body->bounce[row]),
                       ls_pp_fraction(body->friction[row]), &moved);
        for (uint32_t i = 0; body->reports[row] && i < moved.hit_count; i++)
            ls_pp_report(bodies, row, moved.hits[i].entity, moved.hits[i].normal,
                         -ls_vec2_dot(velocity, moved.hits[i].normal) >> 16);
        // This rounds toward zero, so that any drag brings a body to rest.
        const int64_t kept = LS_FIXED_ONE - ls_pp_fraction(body->drag[row]);
        bodies->at.x[row] = moved.at.x, bodies->at.y[row] = moved.at.y;
        body->solver_x[row] = (int32_t)(moved.velocity.x * kept / LS_FIXED_ONE);
        body->solver_y[row] = (int32_t)(moved.velocity.y * kept / LS_FIXED_ONE);
        body->solver_reach[row] = (int32_t)reach;
        body->solver_ignores[row] = bodies->collider.ignores[row];
        body->solver_bits[row] =
            (bodies->collider.layer[row] & 31U) |
            (bodies->collider.shape.vertices[row].count ? (uint32_t)LS_PP_HAS_VERTICES : 0U);
    }
}

// Both bodies of a pair work it out from the side of the same one, so they agree to the bit.
LS_KIT bool ls_pp_polygons_touch(ls_pp_contacts *all, bool is_first) {
    ls_collider other;
    ls_convex own;
    ls_pp_hull mirror, hull, sum;
    if (!LS_GET(all->bodies->cx, all->other, ls_collider, &other))
        return false;
    ls_convex_load(&all->bodies->collider.shape, all->row, &own);
    const int64_t sign = is_first ? 1 : -1;
    ls_pp_hull_of(is_first ? &own : &other.shape, -1, &mirror);
    ls_pp_hull_of(is_first ? &other.shape : &own, 1, &hull);
    ls_pp_sum(&hull, &mirror, ls_pp_wide_of(-sign * all->apart.x, -sign * all->apart.y), &sum);
    all->touch = ls_pp_depth(&sum);
    all->apart = ls_pp_wide_of(sign * all->touch.normal.x, sign * all->touch.normal.y);
    all->touch.normal = all->apart;
    return all->touch.amount > 0;
}

LS_INLINE void ls_pp_find_contacts(const ls_pp_bodies *bodies, size_t row, const ls_index *index,
                                   ls_pp_contacts *all) {
    const int64_t x = bodies->at.x[row], y = bodies->at.y[row];
    const int64_t reach = (int64_t)bodies->body.solver_reach[row] + bodies->max_reach;
    all->bodies = bodies, all->row = row;
    all->search = ls_search_box(index, x - reach, y - reach, x + reach, y + reach);
}

LS_INLINE bool ls_pp_next_contact(ls_pp_contacts *all) {
    const ls_pp_bodies *bodies = all->bodies;
    const ls_body_columns *body = &bodies->body;
    const ls_index *index = all->search.index;
    const size_t row = all->row;
    while (all->search.slot < all->search.end || index->next_run(&all->search)) {
        all->slot = all->search.slot++;
        all->apart = ls_pp_wide_of((int64_t)bodies->at.x[row] - ls_pp_carried(all, LS_PP_AT_X),
                                   (int64_t)bodies->at.y[row] - ls_pp_carried(all, LS_PP_AT_Y));
        const int64_t reach = (int64_t)body->solver_reach[row] + ls_pp_carried(all, LS_PP_REACH);
        if (ls_pp_max(ls_pp_abs(all->apart.x), ls_pp_abs(all->apart.y)) >= reach)
            continue;
        const uint32_t own = body->solver_bits[row],
                       bits = (uint32_t)ls_pp_carried(all, LS_PP_BITS);
        const bool circles = !((own | bits) & LS_PP_HAS_VERTICES);
        if ((circles && ls_pp_dot(all->apart, all->apart) >= reach * reach) ||
            body->solver_ignores[row] & LS_LAYER(bits) ||
            (uint32_t)ls_pp_carried(all, LS_PP_IGNORES) & LS_LAYER(own))
            continue;
        all->other = index->entities[index->members[all->slot]];
        if (all->other == bodies->entities[row])
            continue;
        const bool is_first = ls_entity_index(bodies->entities[row]) < ls_entity_index(all->other);
        all->touch.amount = 0;
        if (!circles && !ls_pp_polygons_touch(all, is_first))
            continue;
        if (!all->apart.x && !all->apart.y) {
            // Each pair at one place gets its own normal, so that a heap does not part in a line.
            uint32_t pair = ls_entity_index(all->other) + ls_entity_index(bodies->entities[row]);
            ls_vec2 normal = ls_vec2_from_angle((ls_fixed)(pair * 40503U & 0xffff));
            all->apart =
                ls_pp_wide_of(is_first ? normal.x : -normal.x, is_first ? normal.y : -normal.y);
            all->touch.normal = ls_pp_direction(all->apart), all->touch.amount = reach;
        }
        all->velocity =
            ls_pp_wide_of((int64_t)body->solver_x[row] - ls_pp_carried(all, LS_PP_VELOCITY_X),
                          (int64_t)body->solver_y[row] - ls_pp_carried(all, LS_PP_VELOCITY_Y));
        return true;
    }
    return false;
}

LS_KIT void ls_pp_count_contacts(const ls_pp_bodies *bodies, const ls_index *index) {
    for (size_t row = 0; row < bodies->count; row++) {
        int32_t touching = 0, closing = 0;
        ls_pp_contacts all;
        for (ls_pp_find_contacts(bodies, row, index, &all); ls_pp_next_contact(&all);)
            touching++, closing += ls_pp_dot(all.velocity, all.apart) < 0;
        // Positions gain no speed from overshooting a little, so their mass is split half as often.
        bodies->body.solver_bits[row] |=
            (uint32_t)ls_min32(touching / 2 + 1, UINT8_MAX) << LS_PP_TOUCHING_SHIFT |
            (uint32_t)ls_min32(closing, UINT8_MAX) << LS_PP_CLOSING_SHIFT;
    }
}

// The part of a contact's correction that this body takes, with 30 fraction bits.
LS_INLINE int64_t ls_pp_share(const ls_pp_contacts *all, int shift) {
    const ls_body_columns *body = &all->bodies->body;
    const int64_t mass = body->mass[all->row], other_mass = ls_pp_carried(all, LS_PP_MASS);
    const int64_t parts = ls_pp_max(body->solver_bits[all->row] >> shift & UINT8_MAX, 1);
    const int64_t other_parts = ls_pp_carried(all, LS_PP_BITS) >> shift & UINT8_MAX;
    return other_mass <= 0 ? LS_PP_UNIT / parts
                           : other_mass * LS_PP_UNIT / (parts * other_mass + other_parts * mass);
}

LS_INLINE ls_pp_touch ls_pp_touch_of(const ls_pp_contacts *all) {
    if (all->touch.amount)
        return all->touch;
    const int64_t distance = ls_isqrt64((uint64_t)ls_pp_dot(all->apart, all->apart));
    ls_pp_touch touch = {
        {all->apart.x * LS_PP_UNIT / distance, all->apart.y * LS_PP_UNIT / distance},
        (int64_t)all->bodies->body.solver_reach[all->row] + ls_pp_carried(all, LS_PP_REACH) -
            distance};
    if (distance < LS_FIXED_ONE / 4) // Rounding so short a distance would lengthen the normal.
        touch.normal = ls_pp_direction(all->apart);
    return touch;
}

// What the contacts of one body add up to.
typedef struct ls_pp_response {
    ls_pp_wide velocity, push, pressure;
} ls_pp_response;

LS_INLINE void ls_pp_respond(const ls_pp_contacts *all, ls_pp_touch touch, int64_t closing,
                             ls_pp_response *sum) {
    const ls_body_columns *body = &all->bodies->body;
    const int64_t share = ls_pp_share(all, LS_PP_TOUCHING_SHIFT);
    sum->push = ls_pp_add(sum->push, ls_pp_times(touch.normal, ls_pp_round(touch.amount * share)));
    const uint32_t bits = body->solver_bits[all->row] | (uint32_t)ls_pp_carried(all, LS_PP_BITS);
    if ((bits >> LS_PP_TOUCHING_SHIFT & UINT8_MAX) > 1) { // Either has another contact.
        const int64_t left = ls_pp_max(touch.amount - ls_pp_max(closing, 0), 0);
        sum->pressure =
            ls_pp_add(sum->pressure, ls_pp_times(touch.normal, ls_pp_round(left * share)));
    }
    if (ls_pp_dot(all->velocity, all->apart) >= 0)
        return;
    const ls_pp_wide impulse = ls_pp_impulse(
        all->velocity, touch.normal,
        ls_pp_fraction(ls_max32(body->bounce[all->row], ls_pp_carried(all, LS_PP_BOUNCE))),
        ls_pp_fraction(ls_min32(body->friction[all->row], ls_pp_carried(all, LS_PP_FRICTION))));
    sum->velocity =
        ls_pp_add(sum->velocity, ls_pp_times(impulse, ls_pp_share(all, LS_PP_CLOSING_SHIFT)));
}

LS_INLINE ls_vec2 ls_pp_braked(ls_vec2 velocity, ls_vec2 pressure) {
    if (!pressure.x && !pressure.y)
        return velocity;
    const ls_pp_wide way = ls_pp_direction(ls_pp_widen(pressure));
    const int64_t against = -ls_pp_along(way, ls_pp_widen(velocity));
    return ls_pp_moved_by(
        velocity,
        ls_pp_times(way, ls_pp_clamp(against, 0, ls_pp_along(way, ls_pp_widen(pressure)))));
}

LS_KIT void ls_pp_resolve_contacts(const ls_pp_bodies *bodies, const ls_index *index,
                                   ls_scene walls) {
    const ls_body_columns *body = &bodies->body;
    const uint32_t ignores = walls.ignores;
    for (size_t row = 0; row < bodies->count; row++) {
        ls_pp_response sum = {{body->solver_x[row], body->solver_y[row]}, {0, 0}, {0, 0}};
        ls_pp_contacts all;
        for (ls_pp_find_contacts(bodies, row, index, &all); ls_pp_next_contact(&all);) {
            const ls_pp_touch touch = ls_pp_touch_of(&all);
            const int64_t closing = -ls_pp_along(touch.normal, all.velocity);
            if (body->reports[row])
                ls_pp_report(bodies, row, all.other, ls_pp_normal_of(touch.normal), closing);
            if (body->mass[row] > 0)
                ls_pp_respond(&all, touch, closing, &sum);
        }
        const ls_vec2 velocity =
            ls_pp_braked(ls_pp_narrow(sum.velocity), ls_pp_narrow(sum.pressure));
        body->velocity.x[row] = velocity.x, body->velocity.y[row] = velocity.y;
        if (!sum.push.x && !sum.push.y)
            continue;
        ls_pp_probe probe;
        ls_moved moved;
        ls_pp_body_probe(bodies, row, &walls, ignores, &probe);
        ls_pp_move(&probe, ls_pp_narrow(sum.push), 0, 0, &moved);
        bodies->at.x[row] = moved.at.x, bodies->at.y[row] = moved.at.y;
    }
}

#endif
