// The table of functions that a game calls (ls_api), and those of them that act at once and not
// through a command.
#include "sim/call.h"
#include "sim/game_log.h"
#include "sim/spatial.h"

static const ls_layout *resolve_on_rows(ls_call *call, const ls_type *type) {
    const ls_layout *layout = ls_call_resolve(call, type);
    return layout && (ls_is_on_rows(layout) || ls_call_expect_role(call, layout, LS_ROLE_COMPONENT))
               ? layout
               : NULL;
}

static bool is_real(ls_call *call, ls_entity entity) {
    ls_error error;
    return !ls_is_provisional(entity) || ls_validate_entity(entity, NULL, &error) ||
           ls_call_fail(call, "%s", error.message);
}

static bool alive(ls_context *cx, ls_entity entity) {
    ls_call *call = (ls_call *)cx;
    return ls_call_is_open(call) && is_real(call, entity) &&
           ls_entities_find(&call->world->store.entities, entity);
}

static bool has(ls_context *cx, ls_entity entity, const ls_type *type, bool even_disabled) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = resolve_on_rows(call, type);
    return layout && is_real(call, entity) &&
           ls_store_has(&call->world->store, entity, layout, even_disabled);
}

static const ls_layout *reach(ls_call *call, ls_entity entity, const ls_type *type, unsigned access,
                              const char *term) {
    const ls_layout *layout = ls_call_resolve(call, type);
    return layout &&
                   (layout->role == LS_ROLE_COMPONENT ||
                    ls_call_expect_role(call, layout, LS_ROLE_COMPONENT)) &&
                   ls_call_may(call, layout, access, term) && is_real(call, entity)
               ? layout
               : NULL;
}

static bool get(ls_context *cx, ls_entity entity, const ls_type *type, void *value) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = reach(call, entity, type, LS_LOOKS_UP, "lookup");
    return layout && ls_store_get(&call->world->store, entity, layout, value);
}

static bool put(ls_context *cx, ls_entity entity, const ls_type *type, const void *value) {
    ls_call *call = (ls_call *)cx;
    ls_store *store = &call->world->store;
    const ls_layout *layout = reach(call, entity, type, LS_MODIFIES, "modify");
    if (!layout || !ls_store_put(store, entity, layout, value))
        return false;
    if (ls_needs_validation(layout->content)) {
        ls_location at = store->entities.locations[ls_entity_index(entity)];
        ls_table *table = store->tables[at.table];
        ls_column_range columns = {ls_table_find_component(table, layout->id)->first_column,
                                   layout->column_count, layout};
        ls_call_validate_columns(call, &(ls_written){NULL, table, columns, at.row, 1});
    }
    return true;
}

static uint32_t count(ls_context *cx, const ls_type *type) {
    ls_call *call = (ls_call *)cx;
    if (!type)
        return ls_entities_alive(&call->world->store.entities);
    const ls_layout *layout = resolve_on_rows(call, type);
    return layout ? ls_store_count(&call->world->store, layout) : 0;
}

static uint32_t tables(ls_context *cx, const ls_type *type, ls_table_info *found,
                       uint32_t capacity) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = resolve_on_rows(call, type);
    return layout ? ls_store_list_tables(&call->world->store, layout, found, capacity) : 0;
}

static void *singleton(ls_context *cx, const ls_type *type, bool write) {
    ls_call *call = (ls_call *)cx;
    ls_store *store = &call->world->store;
    const ls_layout *layout = ls_call_resolve(call, type);
    // Settings and data never change within a tick, so reading them needs no term.
    bool allowed =
        layout && ((ls_is_read_only(layout) && !write) ||
                   (ls_call_expect_role(call, layout, LS_ROLE_SINGLETON) &&
                    ls_call_may(call, layout, write ? LS_WRITES_SINGLETON : LS_READS_SINGLETON,
                                write ? "write_singleton" : "read_singleton")));
    if (!allowed)
        return ls_call_placeholder(call, type);
    const void *value = ls_read_singleton(call->world, layout);
    // A game counts on its data being there.
    if (!value && call->world->is_view && layout->role == LS_ROLE_DATA) {
        ls_call_fail(call, "it is predicted and reads `%s`, which the view lacks", layout->name);
        return ls_call_placeholder(call, type);
    }
    return value && write ? ls_store_open_singleton(store, layout) : (void *)value;
}

static const void *input(ls_context *cx, const ls_type *type, ls_player player) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = ls_call_resolve(call, type);
    if (!layout ||
        (layout->role != LS_ROLE_INPUT && !ls_call_expect_role(call, layout, LS_ROLE_INPUT)))
        return ls_call_placeholder(call, type);
    const ls_seats *seats = &call->world->seats;
    return player < seats->count ? seats->held_native + (size_t)player * layout->native_size
                                 : layout->native_defaults;
}

static bool input_known(ls_context *cx, ls_player player) {
    const ls_world *world = ((ls_call *)cx)->world;
    return !world->is_view || player == world->viewer;
}

static const ls_context *public_random(ls_context *cx) {
    const ls_call *call = (ls_call *)cx;
    ls_context *draws = &call->worker->public_random;
    draws->random_key = ls_random_key(call->world, call->owner, call->world->public_seed);
    return draws;
}

static bool next_order(ls_context *cx, const ls_type *type, ls_order *order) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = type ? ls_call_resolve(call, type) : NULL;
    if (type ? !layout || !ls_call_expect_role(call, layout, LS_ROLE_ORDER)
             : !ls_call_is_open(call))
        return false;
    const ls_seats *seats = &call->world->seats;
    while (order->next < seats->order_count) {
        const ls_order *sealed = &seats->orders[order->next++];
        if (!layout || sealed->value.type == layout->type) {
            *order = *sealed;
            return true;
        }
    }
    return false;
}

static const ls_seat *seat(ls_context *cx, ls_player player) {
    return ls_world_seat(((ls_call *)cx)->world, player);
}

static void set_team(ls_context *cx, ls_player player, uint8_t team) {
    ls_call *call = (ls_call *)cx;
    ls_world *world = call->world;
    if (!ls_call_is_open(call))
        return;
    if (call->owner != ls_schedule_hook(&world->schedule, LS_HOOK_JOIN) &&
        call->owner != ls_schedule_hook(&world->schedule, LS_HOOK_LEAVE) &&
        call->owner != ls_schedule_hook(&world->schedule, LS_HOOK_LINK))
        ls_call_fail(call, "only the join, leave and link hooks may set a team");
    else if (!ls_world_seat(world, player)->occupied || team >= LS_MAX_PLAYERS)
        ls_call_fail(call,
                     "seat %u cannot get team %u: it must be occupied, and teams are below %d",
                     player, team, LS_MAX_PLAYERS);
    else
        world->seats.seats[player].team = team;
}

static const void *join_value(ls_context *cx, const ls_type *type) {
    ls_call *call = (ls_call *)cx;
    const ls_world *world = call->world;
    const ls_layout *layout = ls_call_resolve(call, type);
    if (layout && layout != world->schema->join)
        ls_call_fail(call, "`%s` is not the game's join_type", layout->name);
    else if (layout && call->owner != ls_schedule_hook(&world->schedule, LS_HOOK_JOIN))
        ls_call_fail(call, "only the join hook may read the join value; it can keep what is "
                           "needed later in a component");
    else if (layout)
        return world->seats.join_value;
    return ls_call_placeholder(call, type);
}

static bool link_lost(ls_context *cx, ls_player player) {
    return ls_world_link_lost(((ls_call *)cx)->world, player);
}

static void remove_player(ls_context *cx, ls_player player, ls_removal removal) {
    ls_call *call = (ls_call *)cx;
    ls_seats *seats = &call->world->seats;
    if (!ls_call_is_open(call))
        return;
    if (call->owner->read_only) {
        ls_call_fail(call, "it only reads, so it may not remove a player");
    } else if (removal != LS_REMOVAL_KICK && removal != LS_REMOVAL_BAR) {
        ls_call_fail(call, "a player is removed with LS_REMOVAL_KICK or LS_REMOVAL_BAR");
    } else if (ls_world_seat(call->world, player)->occupied) {
        atomic_fetch_or(&seats->removals[player], (unsigned char)(1u << removal));
        atomic_store(&seats->has_removals, true);
    }
}

static ls_inbox inbox(ls_context *cx, const ls_type *type, ls_entity target) {
    ls_call *call = (ls_call *)cx;
    const ls_layout *layout = ls_call_resolve(call, type);
    if (!layout || !ls_call_may(call, layout, LS_RECEIVES, "receive"))
        return (ls_inbox){0};
    const ls_type *visited = cx->batch ? cx->batch->implementer : NULL;
    const ls_layout *implementer = visited ? ls_call_resolve(call, visited) : NULL;
    return ls_mailbox_of(&call->world->mailboxes[layout->id], target,
                         implementer ? implementer->id : LS_NO_TYPE);
}

static bool no_run(ls_search *search LS_UNUSED) { return false; }

static const ls_index *find_index(ls_context *cx, const ls_system *wanted) {
    static const ls_index empty = {.cell_bits = 30, .next_run = no_run};
    ls_call *call = (ls_call *)cx;
    if (!ls_call_is_open(call))
        return &empty;
    for (uint32_t i = 0; i < call->owner->extra_count; i++) {
        const ls_extra *extra = &call->owner->extras[i];
        if (extra->term->kind == LS_TERM_NEAR &&
            (extra->term->subject == wanted || !strcmp(extra->source->name, wanted->name)))
            return &extra->source->indexer->grid.index;
    }
    if (call->owner->system)
        ls_call_fail(call,
                     "it asks the index `%s` without declaring that; add (near, %s) to its "
                     "terms",
                     wanted->name, wanted->name);
    else
        ls_call_fail(call, "the index `%s` is not built when hooks run", wanted->name);
    return &empty;
}

static void *scratch(ls_context *cx, size_t bytes) {
    ls_call *call = (ls_call *)cx;
    ls_world *world = call->world;
    void *memory = ls_call_is_open(call) ? ls_budget_take(&world->budget, bytes) : NULL;
    return memory && world->probe.poison ? memset(memory, world->probe.poison_byte, bytes) : memory;
}

static void fail(ls_context *cx, const char *message) {
    ls_call_fail((ls_call *)cx, "%s", message ? message : "it failed the tick");
}

const ls_api ls_engine_api = {.struct_size = sizeof(ls_api),
                              .spawn = ls_api_spawn,
                              .command = ls_api_command,
                              .play_now = ls_api_play_now,
                              .alive = alive,
                              .has = has,
                              .get = get,
                              .put = put,
                              .count = count,
                              .tables = tables,
                              .next_batch = ls_api_next_batch,
                              .singleton = singleton,
                              .input = input,
                              .next_order = next_order,
                              .seat = seat,
                              .set_team = set_team,
                              .send = ls_api_send,
                              .inbox = inbox,
                              .index = find_index,
                              .job_data = ls_api_job_data,
                              .scratch = scratch,
                              .fail = fail,
                              .join_value = join_value,
                              .link_lost = link_lost,
                              .remove_player = remove_player,
                              .input_known = input_known,
                              .public_random = public_random,
                              .log_line = ls_api_log};
