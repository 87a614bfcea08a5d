#include "prediction/identities.h"

#include "base/memory.h"
#include "schema/frame.h"
#include "schema/values.h"

#define NEWBORN (UINT64_C(1) << 32 | UINT32_MAX)

ls_identity_page *ls_identities_add_page(ls_identities *identities, ls_entity id) {
    LS_ASSERT(!ls_is_local(id));
    uint32_t page = ls_entity_index(id) / LS_PAGE_SLOTS;
    LS_RESERVE(identities->pages, identities->page_capacity, page + 1);
    while (identities->page_count <= page)
        identities->pages[identities->page_count++] = NULL;
    return identities->pages[page] = LS_NEW(ls_identity_page);
}

ls_identity *ls_identities_add_local(ls_identities *identities) {
    uint32_t index = identities->local_count, generation = 1;
    if (identities->free_count) {
        index = identities->free_locals[--identities->free_count];
        generation = ls_entity_generation(identities->locals[index].name) % LS_MAX_GENERATION + 1;
    } else {
        LS_RESERVE(identities->locals, identities->local_capacity, index + 1);
        identities->local_count++;
    }
    identities->locals[index] =
        (ls_identity){.name = (uint64_t)generation << 32 | (LS_MAX_ENTITIES + index)};
    return &identities->locals[index];
}

void ls_identities_release(ls_identities *identities, ls_identity *local) {
    LS_ASSERT(ls_is_local(local->name) && !local->shown && !local->is_free);
    // The entity may come back into view, and then goes by the server's id.
    ls_naming *naming =
        local->server ? &ls_identities_slot(identities, local->server)->confirmed : NULL;
    if (naming && naming->name == local->name)
        *naming = (ls_naming){0};
    local->is_free = true;
    LS_RESERVE(identities->free_locals, identities->free_capacity, identities->free_count + 1);
    identities->free_locals[identities->free_count++] = (uint32_t)(local - identities->locals);
}

void ls_identity_hide(ls_identity *identity) {
    identity->shown = LS_NO_ENTITY;
    for (ls_smoothing *next; identity->smoothings; identity->smoothings = next) {
        next = identity->smoothings->next;
        ls_free(identity->smoothings);
    }
}

void ls_identities_free(ls_identities *identities) {
    for (uint32_t page = 0; page < identities->page_count; page++) {
        for (uint32_t i = 0; identities->pages[page] && i < LS_PAGE_SLOTS; i++)
            ls_identity_hide(&identities->pages[page]->own[i]);
        ls_free(identities->pages[page]);
    }
    for (uint32_t i = 0; i < identities->local_count; i++)
        ls_identity_hide(&identities->locals[i]);
    ls_free(identities->pages);
    ls_free(identities->locals);
    ls_free(identities->free_locals);
}

ls_entity ls_translate(const ls_identities *identities, ls_translation way, ls_entity entity) {
    if (way == LS_TO_SERVER) {
        const ls_identity *identity = ls_identities_find(identities, entity);
        return !ls_is_local(entity) ? entity : identity ? identity->server : LS_NO_ENTITY;
    }
    const ls_identity_slot *slot = ls_identities_find_slot(identities, entity);
    if (!entity || !slot)
        return entity;
    if (slot->newborn == entity)
        return NEWBORN;
    if (way == LS_FROM_PREDICTED && slot->predicted.id == entity)
        return slot->predicted.name;
    return slot->confirmed.id == entity ? slot->confirmed.name : entity;
}

void ls_translate_value(const ls_identities *identities, ls_translation way,
                        const ls_layout *layout, uint8_t *packed) {
    if (!(layout->content & LS_HAS_ENTITIES))
        return;
    for (const ls_member *member = layout->members; member < layout->members + layout->member_count;
         member++) {
        if (!(member->content & LS_HAS_ENTITIES))
            continue;
        uint8_t *at = packed + member->offset + ls_member_items_offset(member);
        for (uint32_t i = 0; i < member->capacity; i++, at += member->element_size)
            if (member->nested)
                ls_translate_value(identities, way, member->nested, at);
            else
                ls_store_le(at, ls_translate(identities, way, ls_load_le(at, 8)), 8);
    }
}
