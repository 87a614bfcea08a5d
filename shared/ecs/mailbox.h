// The events of one type that have been delivered, in key order and grouped by target.
#ifndef LS_ECS_MAILBOX_H
#define LS_ECS_MAILBOX_H

#include "ecs/segments.h"
#include <lockstep/context.h>

typedef struct ls_mail_group {
    ls_entity target;
    uint32_t first, count; // A count of 0 marks an unused place.
} ls_mail_group;

typedef struct ls_mailbox {
    const ls_layout *layout;
    ls_inbox all;
    ls_inbox grouped;       // By target; a target's diffs by implementer; then in key order.
    uint16_t *implementers; // Of `grouped`, for diffs.
    ls_mail_group *groups;  // Open addressing.
    uint32_t group_mask;
} ls_mailbox;

// Moves the queued events of one type to a mailbox, whose memory is the arena's.
ls_mailbox ls_deliver(ls_queue *events, const ls_layout *layout, ls_arena *arena);

// Diffs are narrowed to one implementer, unless that is LS_NO_TYPE.
ls_inbox ls_mailbox_of(const ls_mailbox *mailbox, ls_entity target, uint16_t implementer);

#endif
