// Delivery copies all queued events of one type into an array, in the order of the serial run. A
// counting sort then makes a second copy that is grouped by target entity, with a hash table from
// each target to its group, so that a system finds one entity's events in constant time.
#include "ecs/mailbox.h"

#include "ecs/copy.h"

static ls_mail_group *group_of(const ls_mailbox *mailbox, ls_entity target) {
    uint32_t at = (uint32_t)((target * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
    for (;; at++) {
        ls_mail_group *group = &mailbox->groups[at & mailbox->group_mask];
        if (!group->count || group->target == target)
            return group;
    }
}

static uint32_t count_events(const ls_segment *segment, const ls_layout *layout) {
    uint32_t count = 0;
    for (; segment; segment = segment->next)
        for (const ls_run *run = segment->runs; run; run = run->next)
            count += run->layout == layout ? run->count : 0;
    return count;
}

// Unlinks the runs that it takes, so that the next delivery does not pass over them again.
static void take_events(ls_segment *segment, const ls_layout *layout, uint8_t *items,
                        ls_entity *targets, uint16_t *implementers) {
    size_t taken = 0, size = layout->native_size;
    for (; segment; segment = segment->next)
        for (ls_run **ref = &segment->runs, *run; (run = *ref);) {
            if (run->layout != layout) {
                ref = &run->next;
                continue;
            }
            const uint8_t *entries = ls_run_entry(run, 0);
            ls_copy_strided(targets + taken, entries, sizeof(ls_entity), run->stride, run->count);
            ls_copy_strided(items + taken * size, entries + sizeof(ls_entity), size, run->stride,
                            run->count);
            ls_copy_strided(implementers + taken, &run->implementer, sizeof(uint16_t), 0,
                            run->count);
            taken += run->count;
            *ref = run->next;
        }
}

// A stable counting sort. Types number at most LS_MAX_TYPES.
static void order_by_implementer(const uint16_t *implementers, uint32_t count, uint32_t *order) {
    uint32_t starts[LS_MAX_TYPES + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[implementers[i] % LS_MAX_TYPES + 1]++;
    for (uint32_t id = 0; id < LS_MAX_TYPES; id++)
        starts[id + 1] += starts[id];
    for (uint32_t i = 0; i < count; i++)
        order[starts[implementers[i] % LS_MAX_TYPES]++] = i;
}

// Returns, for each place in the grouped order, the event's place in key order.
static uint32_t *group_events(ls_mailbox *mailbox, const uint16_t *implementers, ls_arena *arena) {
    uint32_t count = mailbox->all.count, size = 4;
    while (size < count + count / 2)
        size *= 2;
    mailbox->groups = ls_arena_take_zeroed(arena, size * sizeof(ls_mail_group));
    mailbox->group_mask = size - 1;
    uint32_t *homes = ls_arena_take(arena, count * sizeof *homes);
    for (uint32_t i = 0; i < count; i++) {
        ls_mail_group *group = group_of(mailbox, mailbox->all.targets[i]);
        group->target = mailbox->all.targets[i];
        group->count++;
        homes[i] = (uint32_t)(group - mailbox->groups);
    }
    // Each `first` starts past its group, and falls as the group is filled from the back.
    for (uint32_t i = 0, total = 0; i < count; i++) {
        ls_mail_group *group = &mailbox->groups[homes[i]];
        if (!group->first)
            group->first = total += group->count;
    }
    uint32_t *sources = ls_arena_take(arena, count * sizeof *sources), *order = NULL;
    if (mailbox->layout->role == LS_ROLE_DIFF) {
        order = ls_arena_take(arena, count * sizeof *order);
        order_by_implementer(implementers, count, order);
    }
    for (uint32_t i = count; i--;) {
        uint32_t event = order ? order[i] : i;
        sources[--mailbox->groups[homes[event]].first] = event;
    }
    return sources;
}

static void *gathered(const void *from, size_t size, const uint32_t *sources, uint32_t count,
                      ls_arena *arena) {
    void *to = ls_arena_take(arena, count * size);
    ls_copy_gathered(to, from, size, sources, count);
    return to;
}

ls_mailbox ls_deliver(ls_queue *events, const ls_layout *layout, ls_arena *arena) {
    ls_segment *segments = ls_queue_sorted(events);
    ls_mailbox mailbox = {.layout = layout};
    uint32_t count = count_events(segments, layout);
    if (!count)
        return mailbox;
    uint8_t *items = ls_arena_take(arena, (size_t)count * layout->native_size);
    ls_entity *targets = ls_arena_take(arena, count * sizeof *targets);
    uint16_t *implementers = ls_arena_take(arena, count * sizeof *implementers);
    take_events(segments, layout, items, targets, implementers);
    mailbox.all = (ls_inbox){count, items, targets};
    const uint32_t *sources = group_events(&mailbox, implementers, arena);
    mailbox.grouped = (ls_inbox){count, gathered(items, layout->native_size, sources, count, arena),
                                 gathered(targets, sizeof *targets, sources, count, arena)};
    if (layout->role == LS_ROLE_DIFF)
        mailbox.implementers = gathered(implementers, sizeof *implementers, sources, count, arena);
    return mailbox;
}

ls_inbox ls_mailbox_of(const ls_mailbox *mailbox, ls_entity target, uint16_t implementer) {
    if (!mailbox->all.count)
        return (ls_inbox){0};
    const ls_mail_group *group = group_of(mailbox, target);
    uint32_t first = group->first, end = first + group->count;
    if (mailbox->implementers && implementer != LS_NO_TYPE) {
        while (first < end && mailbox->implementers[first] != implementer)
            first++;
        while (end > first && mailbox->implementers[end - 1] != implementer)
            end--;
    }
    const uint8_t *items = mailbox->grouped.items;
    return (ls_inbox){end - first, items + (size_t)first * mailbox->layout->native_size,
                      mailbox->grouped.targets + first};
}
