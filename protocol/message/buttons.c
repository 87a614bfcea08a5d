#include "message/buttons.h"

#include "schema/values.h"

_Static_assert(LS_MAX_HELD_BYTES <= 64, "each byte of a held input needs a bit");

ls_buttons ls_buttons_of(const ls_layout *input, const uint8_t *packed) {
    ls_buttons buttons = 0;
    for (uint32_t i = 0; i < input->member_count; i++) {
        const ls_member *member = &input->members[i];
        if (member->kind != LS_KIND_BOOL && !(member->nested && member->nested->size))
            continue;
        uint32_t at = member->offset + ls_member_items_offset(member);
        for (uint32_t left = member->capacity; left--; at += member->element_size)
            buttons |=
                (member->nested ? ls_buttons_of(member->nested, packed + at) : packed[at] != 0)
                << at;
    }
    return buttons;
}
