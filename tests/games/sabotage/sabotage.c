// A bundled game, with a fault put into one of its systems. The environment chooses:
//   SABOTAGE_GAME         the game
//   SABOTAGE_SEED         the system, the field, the row and the tick; without it there is no fault
//   SABOTAGE_IF_POISONED  the fault depends on unset scratch memory, for `check` to expose
// At that tick it changes one row of each batch, and says so on stderr: it flips the lowest bit of
// a field that the system writes, or queues the removal of a component that the system reads.
#include "games/bundled.h"
#include "schema/values.h"
#include <inttypes.h>
#include <lockstep/game.h>
#include <stdio.h>
#include <stdlib.h>

LS_API ls_game ls_game_module;

static struct {
    const ls_system *systems[LS_MAX_SYSTEMS + 1];
    const ls_system *original;
    ls_system wrapped;
    ls_schema *schema;
    uint64_t seed, tick;
    uint32_t term;
    bool only_if_poisoned;
} fault;

static uint32_t pick(uint64_t key, uint32_t bound) {
    return (uint32_t)(ls_mix_in(fault.seed, key) % bound);
}

static bool is_poisoned(ls_context *cx) {
    const uint8_t *scratch = ls_scratch(cx, 1);
    return scratch && *scratch;
}

static void report_fault(const ls_context *cx, ls_entity entity, const char *path,
                         const char *index) {
    (void)fprintf(stderr, "sabotage %" PRIu64 " %s %uv%u %s %s%s\n", cx->tick, fault.wrapped.name,
                  ls_entity_index(entity), ls_entity_generation(entity),
                  fault.wrapped.terms[fault.term].type->name, path, index);
}

static void flip_bit(ls_context *cx, const ls_batch *batch) {
    const ls_term *term = &fault.wrapped.terms[fault.term];
    const ls_layout *layout = ls_schema_find(fault.schema, term->type->name);
    if (!layout->column_count)
        return;
    uint32_t place = pick(3, layout->column_count);
    const ls_column *column = &layout->columns[place];
    const ls_member *member = column->member;
    if (member->nested || member->shape > LS_SHAPE_ARRAY)
        return;
    uint32_t element = pick(4, member->capacity);
    ls_entity entity = LS_NO_ENTITY;
    uint8_t *value = (uint8_t *)batch->data[fault.term] + column->native_offset;
    if (term->kind == LS_TERM_WRITE) {
        uint32_t row = pick(5, batch->count);
        entity = batch->entities[row];
        value = (uint8_t *)((void *const *)batch->data[fault.term])[place] +
                (size_t)(batch->first + row) * column->native_size;
    }
    value += (size_t)element * member->element_size;
    ls_scalar_store_native(member->kind, value, ls_scalar_load_native(member->kind, value) ^ 1);
    char index[16] = "";
    if (member->shape == LS_SHAPE_ARRAY)
        (void)snprintf(index, sizeof index, "[%u]", element);
    report_fault(cx, entity, column->path, index);
}

static void remove_component(ls_context *cx, const ls_batch *batch) {
    ls_entity entity = batch->entities[pick(5, batch->count)];
    ls_remove(cx, entity, fault.wrapped.terms[fault.term].type);
    report_fault(cx, entity, "(record)", "");
}

static void run_with_fault(ls_context *cx, const ls_batch *batch) {
    fault.original->run[LS_SIMD_SCALAR](cx, batch);
    if (cx->tick == fault.tick && !cx->substep && (!fault.only_if_poisoned || is_poisoned(cx)))
        (fault.wrapped.terms[fault.term].kind == LS_TERM_READ ? remove_component : flip_bit)(cx,
                                                                                             batch);
}

static bool is_target(const ls_system *system, const ls_term *term) {
    for (uint32_t i = 0; i < system->term_count; i++)
        if (system->terms[i].kind == LS_TERM_GROUP && system->terms[i].first == LS_PRESENTATION)
            return false;
    return system->form <= LS_FORM_TASK &&
           (term->kind == LS_TERM_WRITE_SINGLETON ||
            (term->kind <= LS_TERM_WRITE && term->type->role == LS_ROLE_COMPONENT));
}

// Counts the terms that can take a fault, and wraps the system of the one numbered `chosen`.
static uint32_t wrap(const ls_game *game, uint32_t chosen) {
    uint32_t count = 0;
    for (size_t i = 0; game->systems[i]; i++) {
        const ls_system *system = fault.systems[i] = game->systems[i];
        for (uint32_t j = 0; j < system->term_count; j++) {
            if (!is_target(system, &system->terms[j]) || count++ != chosen)
                continue;
            fault.original = system;
            fault.term = j;
            fault.wrapped = (ls_system){system->name,  system->form,     system->term_count,
                                        system->terms, {run_with_fault}, NULL};
            fault.systems[i] = &fault.wrapped;
        }
    }
    return count;
}

__attribute__((constructor)) static void prepare(void) {
    const char *name = getenv("SABOTAGE_GAME"), *seed = getenv("SABOTAGE_SEED");
    const ls_game *game = ls_bundled_game(name ? name : "arena");
    if (!game)
        return;
    ls_game_module = *game;
    uint32_t targets = wrap(game, UINT32_MAX);
    if (!seed || !targets)
        return;
    fault.seed = strtoull(seed, NULL, 10);
    fault.tick = 4 + pick(1, 12);
    fault.only_if_poisoned = getenv("SABOTAGE_IF_POISONED") != NULL;
    fault.schema = ls_schema_create(game, NULL);
    wrap(game, pick(2, targets));
    ls_game_module.systems = fault.systems;
}

__attribute__((destructor)) static void release(void) { ls_schema_destroy(fault.schema); }
