// The scalars of a packed value, with the audience and the quantisation step of each.
#ifndef LS_STATE_CODEC_SCALARS_H
#define LS_STATE_CODEC_SCALARS_H

#include "schema/values.h"

// Adjacent scalars of one field. A list's count is a run of its own, and a text's terminator is in
// none.
typedef struct ls_scalar_run {
    ls_kind kind;
    ls_audience audience;
    bool is_owner, is_seen_by;
    int64_t step;
    uint32_t offset, count;
} ls_scalar_run;

typedef void ls_scalar_visitor(void *data, const ls_scalar_run *run);

// In packed order.
void ls_visit_scalars(const ls_layout *layout, ls_scalar_visitor *visit, void *data);

// A mask of teams is server-only, whatever the field declares.
static inline ls_audience ls_member_audience(const ls_member *member) {
    return member->is_seen_by ? LS_AUDIENCE_SERVER : member->audience;
}

// The number of steps in a value, rounded down, or up where that would leave the kind's range.
int64_t ls_quantise(ls_kind kind, int64_t value, int64_t step);

// In place: zeroes what is not for `audience` or a wider one, and quantises if `rounds`.
void ls_filter_value(const ls_layout *layout, ls_audience audience, bool rounds, uint8_t *packed);

// In place: makes any bytes canonical. A value that spans datagrams may be a mix of two ticks.
void ls_tidy_value(const ls_layout *layout, uint8_t *packed);
void ls_tidy_member(const ls_member *member, uint8_t *packed);

typedef struct ls_secrets {
    bool owner, seen_by; // It has such a field.
    bool withheld;       // Some field is not for everyone.
    bool stepped;
} ls_secrets;

ls_secrets ls_secrets_of(const ls_layout *layout);

#endif
