// The ids that the caller sees, which are called names here. An entity that the client first learns
// of from the server is named by the server's id. A predicted spawn gets a local name, with an
// index that no server uses, and keeps it whichever ids rollbacks and the server give it.
#ifndef LS_PREDICTION_IDENTITIES_H
#define LS_PREDICTION_IDENTITIES_H

#include "schema/schema.h"
#include <lockstep/world.h>

// What is left of the corrections to one component that the caller draws.
typedef struct ls_smoothing {
    struct ls_smoothing *next;
    uint16_t type;
    uint64_t corrected_ns;
    double offsets[]; // By column, as they were then.
} ls_smoothing;

typedef struct ls_identity {
    ls_entity name;
    ls_entity server;    // LS_NO_ENTITY until it is confirmed.
    ls_entity predicted; // While unconfirmed: its id since the last rollback, if it has one.
    ls_entity shown;     // Its id in the world that the caller reads, if it is there.
    uint32_t showing;    // The last change of that world that it was seen in.
    uint32_t place;      // In the list of those that are shown.
    bool is_pending;     // A spawn that may yet be confirmed.
    bool is_smoothed;    // It is in the list of those that may have offsets.
    bool is_free;        // A local name that is not in use.
    ls_smoothing *smoothings;
} ls_identity;

typedef struct ls_naming {
    ls_entity id, name;
} ls_naming;

typedef struct ls_identity_slot {
    ls_naming confirmed, predicted;
    ls_entity shown;       // The name that was last shown in this slot.
    uint64_t stepped_tick; // The last view in which it was the player's own and stepped, plus one.
    ls_entity newborn;     // Is among the spawns that are being matched.
    ls_entity left;        // Went out of a thin client's view alive.
} ls_identity_slot;

#define LS_PAGE_SLOTS 64

typedef struct ls_identity_page {
    // Of the entities that are named by their ids. Each frame reads these, so they lie together.
    ls_identity own[LS_PAGE_SLOTS];
    ls_identity_slot slots[LS_PAGE_SLOTS];
} ls_identity_page;

// Start from all zeros. A pointer to a local name's identity lasts until another is added.
typedef struct ls_identities {
    ls_identity_page **pages; // NULL where no slot has been used, as in most of a small view.
    uint32_t page_count, page_capacity;
    ls_identity *locals;
    uint32_t local_count, local_capacity;
    uint32_t *free_locals;
    uint32_t free_count, free_capacity;
} ls_identities;

static inline bool ls_is_local(ls_entity name) { return ls_entity_index(name) >= LS_MAX_ENTITIES; }

// NULL where no slot of it has been used.
static inline ls_identity_page *ls_identities_find_page(const ls_identities *identities,
                                                        ls_entity id) {
    uint32_t page = ls_entity_index(id) / LS_PAGE_SLOTS;
    return page < identities->page_count ? identities->pages[page] : NULL;
}

// NULL likewise.
static inline ls_identity_slot *ls_identities_find_slot(const ls_identities *identities,
                                                        ls_entity id) {
    ls_identity_page *page = ls_identities_find_page(identities, id);
    return page ? &page->slots[ls_entity_index(id) % LS_PAGE_SLOTS] : NULL;
}

ls_identity_page *ls_identities_add_page(ls_identities *identities, ls_entity id);

// These three are for an id that a world or the mirror has.
static inline ls_identity_page *ls_identities_page(ls_identities *identities, ls_entity id) {
    ls_identity_page *page = ls_identities_find_page(identities, id);
    return page ? page : ls_identities_add_page(identities, id);
}

static inline ls_identity_slot *ls_identities_slot(ls_identities *identities, ls_entity id) {
    return &ls_identities_page(identities, id)->slots[ls_entity_index(id) % LS_PAGE_SLOTS];
}

// The identity of whichever entity of that slot was last named by its id.
static inline ls_identity *ls_identities_own(ls_identities *identities, ls_entity id) {
    return &ls_identities_page(identities, id)->own[ls_entity_index(id) % LS_PAGE_SLOTS];
}

// NULL for a name that is not in use.
static inline ls_identity *ls_identities_find(const ls_identities *identities, ls_entity name) {
    ls_identity_page *page = ls_identities_find_page(identities, name);
    ls_identity *identity = page ? &page->own[ls_entity_index(name) % LS_PAGE_SLOTS] : NULL;
    uint32_t local = ls_entity_index(name) - LS_MAX_ENTITIES;
    if (ls_is_local(name) && local < identities->local_count)
        identity = &identities->locals[local];
    return identity && name && identity->name == name && !identity->is_free ? identity : NULL;
}

// By its id in the world that the caller reads. NULL if it is not shown.
static inline ls_identity *ls_identities_find_shown(const ls_identities *identities, ls_entity id) {
    const ls_identity_slot *slot = ls_identities_find_slot(identities, id);
    ls_identity *identity = slot ? ls_identities_find(identities, slot->shown) : NULL;
    return identity && identity->shown == id ? identity : NULL;
}

ls_identity *ls_identities_add_local(ls_identities *identities);
void ls_identities_release(ls_identities *identities, ls_identity *local);
void ls_identities_free(ls_identities *identities);
// It is no longer shown.
void ls_identity_hide(ls_identity *identity);

typedef enum ls_translation {
    LS_FROM_PREDICTED, // From the predicted world's ids to names.
    LS_FROM_SERVER,
    LS_TO_SERVER
} ls_translation;

// A newborn has no name yet, so all of them translate to one id that no entity has.
ls_entity ls_translate(const ls_identities *identities, ls_translation way, ls_entity entity);
// Every entity field of a packed value.
void ls_translate_value(const ls_identities *identities, ls_translation way,
                        const ls_layout *layout, uint8_t *packed);

#endif
