// The workloads on EnTT: range inserts and removals, an owning group, and its own snapshots.
// It has no scheduler or command buffer, so it sits out the workloads that need one.
#include "workloads.h"

#include <cstring>
#include <entt/config/version.h>
#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>
#include <vector>

struct scene {
    const bodies *source;
    entt::registry world, copy;
    std::vector<entt::entity> entities;
    std::vector<std::byte> saved;
    double tally;
};

namespace {

template <size_t Number> struct Marker { float value; };

scene *create(const trial_options *options) {
    return new scene{options->source, {}, {}, {}, {}, 0};
}

void destroy(scene *s) { delete s; }

void make_entities(scene *s, size_t count) {
    s->entities.resize(count);
    s->world.create(s->entities.begin(), s->entities.end());
}

void spawn_bodies(scene *s, size_t count) {
    make_entities(s, count);
    auto first = s->entities.begin(), last = s->entities.end();
    s->world.storage<Transform>().insert(first, last, +s->source->transforms);
    s->world.storage<Position>().insert(first, last, +s->source->positions);
    s->world.storage<Rotation>().insert(first, last, +s->source->rotations);
    s->world.storage<Velocity>().insert(first, last, +s->source->velocities);
}

void spawn_a(scene *s, size_t count) {
    make_entities(s, count);
    s->world.insert(s->entities.begin(), s->entities.end(), A{1});
}

void empty(scene *s) { s->world.clear(); }
void insert(scene *s) { spawn_bodies(s, BODIES); }

void iterate(scene *s) {
    s->world.group<Position, Velocity>().each([](Position &at, const Velocity &velocity) {
        at.x += velocity.x;
        at.y += velocity.y;
        at.z += velocity.z;
    });
}

template <size_t... Numbers> void spawn_fragments(scene *s, std::index_sequence<Numbers...>) {
    ((spawn_a(s, FRAGMENT_ROWS),
      s->world.insert<Marker<Numbers>>(s->entities.begin(), s->entities.end())),
     ...);
}

void set_up_fragments(scene *s) { spawn_fragments(s, std::make_index_sequence<FRAGMENTS>{}); }

void visit_fragments(scene *s) {
    for (A &a : s->world.storage<A>())
        a.value += 1;
}

void set_up_add_remove(scene *s) { spawn_a(s, BODIES); }

void add_and_remove(scene *s) {
    auto &storage = s->world.storage<B>();
    storage.insert(s->entities.begin(), s->entities.end(), B{2});
    s->tally += static_cast<double>(storage.size());
    storage.erase(s->entities.begin(), s->entities.end());
}

void add_and_remove_each(scene *s) {
    auto &storage = s->world.storage<B>();
    for (entt::entity entity : s->entities)
        storage.emplace(entity, B{2});
    s->tally += static_cast<double>(storage.size());
    for (entt::entity entity : s->entities)
        storage.erase(entity);
}

void set_up_snapshot(scene *s) {
    spawn_bodies(s, FEW_BODIES);
    s->saved.resize(sizeof(bodies));
}

template <typename Side, typename Archive> void pass_all(Side side, Archive archive) {
    side.template get<entt::entity>(archive)
        .template get<Transform>(archive)
        .template get<Position>(archive)
        .template get<Rotation>(archive)
        .template get<Velocity>(archive);
}

void round_trip(scene *s) {
    pass_all(entt::snapshot{s->world}, [at = s->saved.data()](const auto &value) mutable {
        std::memcpy(at, &value, sizeof value);
        at += sizeof value;
    });
    s->copy.clear();
    s->copy.storage<entt::entity>().clear();
    pass_all(entt::snapshot_loader{s->copy}, [at = s->saved.data()](auto &value) mutable {
        std::memcpy(&value, at, sizeof value);
        at += sizeof value;
    });
}

template <typename T> double sum_of(entt::registry &world, float T::*field) {
    double sum = 0;
    for (const T &component : world.storage<T>())
        sum += component.*field;
    return sum;
}

double sum_x(scene *s) { return sum_of(s->world, &Position::x); }
double sum_restored(scene *s) { return sum_of(s->copy, &Position::x); }
double sum_a(scene *s) { return sum_of(s->world, &A::value); }
double tally(scene *s) { return s->tally - sum_of(s->world, &B::value); }

constexpr contender describe() {
    contender entt{ENTT_VERSION, create, destroy, {}};
    entt.trials[INSERT] = {empty, empty, insert, sum_x};
    entt.trials[ITERATE] = {insert, nullptr, iterate, sum_x};
    entt.trials[FRAGMENTED] = {set_up_fragments, nullptr, visit_fragments, sum_a};
    entt.trials[ADD_REMOVE] = {set_up_add_remove, nullptr, add_and_remove, tally};
    entt.trials[ADD_REMOVE_EACH] = {set_up_add_remove, nullptr, add_and_remove_each, tally};
    entt.trials[SNAPSHOT] = {set_up_snapshot, nullptr, round_trip, sum_restored};
    return entt;
}

} // namespace

const contender on_entt = describe();
