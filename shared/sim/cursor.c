// One-shot queries. They keep nothing between uses, so any batch on any thread may open one.
#include "sim/call.h"

typedef struct ls_one_shot {
    struct ls_one_shot *next_spare;
    ls_visit visit;
    uint32_t order, next_visit, row;
    void *data[LS_MAX_TERMS];
    ls_filter filter;
} ls_one_shot;

static bool check_access(ls_call *call, const ls_filter *filter) {
    for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count; term++) {
        const ls_implementers *list = &filter->types->implementers[term->type];
        bool writes = term->kind == LS_TERM_WRITE;
        for (uint32_t i = 0; term->kind <= LS_TERM_MAYBE && i < list->count; i++)
            if (!(call->owner->access[list->items[i].layout->id] &
                  (writes ? LS_MODIFIES : LS_LOOKS_UP)))
                return ls_call_fail_access(call, &filter->types->schema->types[term->type],
                                           writes ? "modify" : "lookup");
    }
    return true;
}

static ls_one_shot *open_query(ls_call *call, const ls_query *query) {
    ls_one_shot *plan = call->spare_cursors;
    if (plan)
        call->spare_cursors = plan->next_spare;
    else
        plan = ls_budget_take(&call->world->budget, sizeof *plan);
    if (!plan)
        return NULL;
    ls_error error;
    if (!ls_filter_from_query(&plan->filter, &call->world->store.types, query, &error)) {
        ls_call_fail(call, "%s", error.message);
        return NULL;
    }
    plan->visit.table = NULL;
    plan->order = plan->next_visit = 0;
    memset(plan->data, 0, query->term_count * sizeof *plan->data);
    return check_access(call, &plan->filter) ? plan : NULL;
}

static bool next_visit(ls_one_shot *plan, const ls_store *store) {
    for (; plan->order < store->table_count; plan->order++, plan->next_visit = 0) {
        ls_table *table = store->ordered[plan->order];
        if (table->rows &&
            ls_filter_next_visit(&plan->filter, table, &plan->next_visit, &plan->visit)) {
            ls_visit_bind(&plan->filter, &plan->visit, plan->data);
            plan->row = 0;
            return true;
        }
    }
    return false;
}

static void record_writes(ls_call *call, const ls_one_shot *plan, uint32_t count) {
    const ls_filter *filter = &plan->filter;
    ls_visit_touch(filter, &plan->visit, plan->data, plan->row, count);
    plan->visit.table->block_hashes.changed = true;
    for (const ls_row_term *term = filter->terms; term < filter->terms + filter->count; term++) {
        if (term->kind != LS_TERM_WRITE)
            continue;
        ls_column_range columns = ls_visit_columns(filter, &plan->visit, term);
        ls_written *written = ls_needs_validation(columns.component->content)
                                  ? ls_budget_take(&call->world->budget, sizeof *written)
                                  : NULL;
        if (written) {
            *written = (ls_written){call->written, plan->visit.table, columns, plan->row, count};
            call->written = written;
        }
    }
}

static uint32_t next_run(ls_one_shot *plan, const ls_store *store) {
    for (;;) {
        uint32_t count = plan->visit.table ? ls_visit_next_run(&plan->filter, &plan->visit, NULL,
                                                               &plan->row, plan->visit.table->rows)
                                           : 0;
        if (count || !next_visit(plan, store))
            return count;
    }
}

// The call's next query uses the plan again.
static bool close_cursor(ls_call *call, ls_cursor *cursor) {
    ls_one_shot *plan = cursor->plan;
    if (plan && call->open) {
        plan->next_spare = call->spare_cursors;
        call->spare_cursors = plan;
    }
    cursor->plan = NULL;
    cursor->open = false;
    return false;
}

bool ls_api_next_batch(ls_cursor *cursor) {
    ls_call *call = (ls_call *)cursor->cx;
    cursor->batch.count = 0;
    if (!cursor->open || !ls_call_is_open(call))
        return close_cursor(call, cursor);
    if (cursor->plays != call->cx.plays)
        return ls_call_fail(call, "a query was still open at ls_play_now; finish the loop first");
    if (!cursor->plan)
        cursor->plan = open_query(call, cursor->query);
    ls_one_shot *plan = cursor->plan;
    uint32_t count = plan ? next_run(plan, &call->world->store) : 0;
    if (!count)
        return close_cursor(call, cursor);
    cursor->batch = ls_visit_batch(&plan->visit, plan->data, plan->row, count);
    if (plan->filter.writes)
        record_writes(call, plan, count);
    plan->row += count;
    return true;
}
