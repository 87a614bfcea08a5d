#include "state_codec/visibility.h"

#include "schema/json.h"
#include "state_codec/scalars.h"

bool ls_type_hides_state(const ls_layout *layout) {
    return (layout->flags & (LS_HIDDEN | LS_PRIVATE)) || ls_secrets_of(layout).withheld;
}

bool ls_schema_hides_state(const ls_schema *schema) {
    for (uint32_t t = 0; t < schema->type_count; t++)
        if (ls_type_hides_state(&schema->types[t]))
            return true;
    return false;
}

typedef struct notice_access {
    const uint8_t *packed;
    ls_viewer viewer;
    uint8_t team;
    bool owned, fogged;
} notice_access;

static void check_access(void *data, const ls_scalar_run *run) {
    notice_access *access = data;
    const uint8_t *at = access->packed + run->offset;
    bool seated = access->viewer < LS_MAX_PLAYERS;
    if (run->is_owner && seated && *at == access->viewer)
        access->owned = true;
    if (run->is_seen_by) {
        uint32_t byte = access->team / 8u;
        bool in_mask = seated && byte < run->count * ls_kind_size(run->kind);
        access->fogged |= !in_mask || !(at[byte] >> access->team % 8 & 1);
    }
}

bool ls_notice_filter(const ls_layout *layout, const uint8_t *packed, ls_viewer viewer,
                      uint8_t team, uint8_t *filtered) {
    notice_access access = {packed, viewer, team, .owned = viewer == LS_VIEWER_ALL,
                            .fogged = layout->flags & LS_PRIVATE};
    ls_visit_scalars(layout, check_access, &access);
    if (access.fogged && !access.owned)
        return false;
    if (layout->size)
        memmove(filtered, packed, layout->size);
    ls_filter_value(layout, access.owned ? LS_AUDIENCE_OWNER : LS_AUDIENCE_ALL, true, filtered);
    return true;
}

static void write_structs(ls_buffer *out, const ls_member *member, const uint8_t *packed,
                          bool owned) {
    if (member->shape == LS_SHAPE_SINGLE) {
        ls_json_write_visible(out, member->nested, packed, owned);
        return;
    }
    uint32_t count = ls_member_count(member, packed);
    packed += ls_member_items_offset(member);
    ls_write_text(out, "[");
    for (uint32_t i = 0; i < count; i++, packed += member->element_size) {
        ls_write_text(out, i ? "," : "");
        ls_json_write_visible(out, member->nested, packed, owned);
    }
    ls_write_text(out, "]");
}

void ls_json_write_visible(ls_buffer *out, const ls_layout *layout, const uint8_t *packed,
                           bool owned) {
    const char *separator = "";
    ls_write_text(out, "{");
    for (uint32_t m = 0; m < layout->member_count; m++) {
        const ls_member *member = &layout->members[m];
        if (ls_member_audience(member) > (owned ? LS_AUDIENCE_OWNER : LS_AUDIENCE_ALL))
            continue;
        ls_write_text(out, separator);
        ls_json_write_string(out, member->name);
        ls_write_text(out, ":");
        if (member->nested)
            write_structs(out, member, packed + member->offset, owned);
        else
            ls_json_write_member(out, member, packed + member->offset);
        separator = ",";
    }
    ls_write_text(out, "}");
}
