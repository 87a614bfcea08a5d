// What the reference's match has exercised: its systems and its kinds of order.
#include "check/internal.h"
#include "os/binary.h"
#include "schema/input_list.h"
#include "sim/activity.h"

void ls_coverage_note_stage(ls_coverage *coverage, ls_world *world, const ls_system *system,
                            bool changed) {
    const ls_system *const *systems = ls_world_game(world)->systems;
    uint32_t place = 0;
    while (systems[place] && systems[place] != system)
        place++;
    if (!systems[place] || coverage->systems[place] == LS_REACH_FULL)
        return;
    ls_activity activity = ls_world_activity(world, system);
    bool stores_nothing = system->form == LS_FORM_INDEX || system->form == LS_FORM_SWEEP;
    ls_reach reach = activity == LS_ACTIVITY_NONE  ? LS_REACH_NEVER_RAN
                     : activity == LS_ACTIVITY_RAN ? LS_REACH_NEVER_MATCHED
                     : changed || stores_nothing   ? LS_REACH_FULL
                                                   : LS_REACH_NEVER_CHANGED;
    if (reach > coverage->systems[place])
        coverage->systems[place] = (uint8_t)reach;
}

void ls_coverage_note_inputs(ls_coverage *coverage, const ls_inputs *inputs) {
    for (uint32_t i = 0; i < ls_inputs_count(inputs); i++) {
        ls_input input = ls_inputs_at(inputs, i);
        if (input.kind == LS_INPUT_ORDER)
            coverage->orders[input.subject] = true;
    }
}

static void add_name(ls_buffer *names, const char *name) {
    ls_write_bytes(names, name, strlen(name) + 1);
}

static bool is_listed(const ls_game *game, const char *name) {
    for (const ls_system *const *system = game->systems; system && *system; system++)
        if (!strcmp((*system)->name, name))
            return true;
    return false;
}

// The macros that define a system give it a symbol, which stays whether or not it is used.
static void list_unlisted(const ls_game *game, ls_buffer *names) {
    static const char prefix[] = "ls_system_module_";
    ls_buffer symbols = {0};
    ls_binary_variables(game, &symbols);
    const ls_binary_variable *variables = (const void *)symbols.data;
    for (size_t i = 0; i < symbols.size / sizeof *variables; i++) {
        const char *name = variables[i].name + strlen(prefix);
        if (!strncmp(variables[i].name, prefix, strlen(prefix)) && !is_listed(game, name))
            add_name(names, name);
    }
    ls_buffer_free(&symbols);
}

void ls_coverage_list_gaps(const ls_coverage *coverage, const ls_check_options *options,
                           ls_buffer gaps[LS_GAP_COUNT]) {
    static const ls_gap_kind by_reach[] = {LS_GAP_NEVER_RAN, LS_GAP_NEVER_MATCHED,
                                           LS_GAP_NEVER_CHANGED};
    const ls_system *const *systems = options->game->systems;
    for (uint32_t place = 0; systems && systems[place]; place++)
        if (coverage->systems[place] != LS_REACH_FULL)
            add_name(&gaps[by_reach[coverage->systems[place]]], systems[place]->name);
    for (uint32_t id = 0; id < options->schema->type_count; id++)
        if (options->schema->types[id].role == LS_ROLE_ORDER && !coverage->orders[id])
            add_name(&gaps[LS_GAP_NEVER_ORDERED], options->schema->types[id].name);
    list_unlisted(options->game, &gaps[LS_GAP_UNLISTED]);
}
