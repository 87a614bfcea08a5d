// Reading a mirror, as it is now or as it was at an earlier update.
#include "state_codec/page_reader.h"
#include "state_mirror/mirror_state.h"

// One row of every page, as it was.
typedef struct past_row {
    const ls_mirror *mirror;
    uint64_t update;
    uint32_t row;
} past_row;

static const ls_keyed_history *seek_history(const ls_mirror *mirror, uint64_t key) {
    uint32_t at =
        ls_seek_key(mirror->histories, mirror->history_count, sizeof *mirror->histories, key);
    return at < mirror->history_count ? &mirror->histories[at] : NULL;
}

static uint64_t seek_present(const void *source, uint64_t key, ls_slice *slice) {
    const ls_keyed_history *found = seek_history(source, key);
    if (!found)
        return LS_NO_KEY;
    *slice = ls_slice_of(found->history->now, LS_ALL_ROWS);
    return found->key;
}

static uint64_t seek_past(const void *source, uint64_t key, ls_slice *slice) {
    const past_row *past = source;
    const ls_keyed_history *found = seek_history(past->mirror, key);
    if (!found)
        return LS_NO_KEY;
    ls_page *page = found->history->now;
    for (uint32_t i = found->history->version_count; i-- > 0;) {
        const ls_received_version *version = &found->history->versions[i];
        if (version->update <= past->update && (version->covered >> past->row & 1)) {
            page = version->page;
            break;
        }
    }
    *slice = ls_slice_of(page, ls_row_bit(past->row));
    return found->key;
}

#define PRESENT(mirror)                                                                            \
    (&(ls_page_reader){&(mirror)->wire, (mirror), seek_present, (mirror)->dense})

ls_entity ls_mirror_next(const ls_mirror *mirror, ls_entity after) {
    return ls_page_reader_next(PRESENT(mirror), after);
}

bool ls_mirror_contains(const ls_mirror *mirror, ls_entity entity) {
    return ls_page_reader_contains(PRESENT(mirror), entity);
}

// A later sheet may arrive before the first, or linger after it.
bool ls_mirror_read(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                    uint8_t *packed) {
    return ls_mirror_contains(mirror, entity) &&
           ls_page_reader_read(PRESENT(mirror), entity, component, packed).present;
}

bool ls_mirror_enabled(const ls_mirror *mirror, ls_entity entity, const ls_layout *component) {
    return ls_mirror_contains(mirror, entity) &&
           ls_page_reader_read(PRESENT(mirror), entity, component, NULL).enabled;
}

static void read_past(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                      uint64_t update, uint8_t *packed) {
    past_row past = {mirror, update,
                     ls_page_reader_row(PRESENT(mirror), ls_entity_index(entity)) % LS_PAGE_ROWS};
    ls_page_reader reader = {&mirror->wire, &past, seek_past, mirror->dense};
    if (!ls_page_reader_read(&reader, entity, component, packed).present)
        ls_page_reader_read(PRESENT(mirror), entity, component, packed);
}

// An unchanged row is not sent, so its value still held at every exact update before its next
// version.
static double last_tick_held(const ls_mirror *mirror, const ls_received_version *earlier,
                             const ls_received_version *later) {
    for (uint64_t update = later->update - 1;
         update > earlier->update && later->update - update < LS_PAGE_VERSIONS; update--) {
        ls_moment moment = mirror->exact_moments[update % LS_PAGE_VERSIONS];
        if (moment.update == update && moment.tick >= earlier->tick && moment.tick < later->tick)
            return (double)moment.tick;
    }
    return (double)earlier->tick;
}

bool ls_mirror_bracket(const ls_mirror *mirror, ls_entity entity, const ls_layout *component,
                       double tick, uint8_t *before, uint8_t *after, ls_bracket *bracket) {
    if (!ls_mirror_read(mirror, entity, component, NULL))
        return false;
    const ls_wire_layout *wire = &mirror->wire;
    uint32_t part = wire->types[component->id].parts[0];
    uint32_t place = ls_page_reader_row(PRESENT(mirror), ls_entity_index(entity));
    uint32_t row = place % LS_PAGE_ROWS;
    const ls_sheet *sheet = &wire->sheets[wire->parts[part].sheet];
    const ls_page_history *history = ls_mirror_page_history(mirror, sheet, place / LS_PAGE_ROWS);
    const ls_received_version *earlier = NULL, *later = NULL;
    for (uint32_t i = history->version_count; i-- > 0 && !earlier;) {
        const ls_received_version *version = &history->versions[i];
        ls_slice slice = ls_slice_of(version->page, ls_row_bit(row));
        if (!(version->covered >> row & 1))
            continue;
        if (ls_slice_generation(slice, row) != ls_entity_generation(entity) ||
            !ls_slice_part_rows(slice, part - sheet->first_part) ||
            (later && version->tick > later->tick))
            break;
        *((double)version->tick <= tick ? &earlier : &later) = version;
    }
    *bracket = (ls_bracket){0};
    if (earlier && later) {
        double start = last_tick_held(mirror, earlier, later);
        bracket->ticks = (double)later->tick - start;
        bracket->fraction = tick > start ? (tick - start) / bracket->ticks : 0;
    }
    uint64_t after_update = later ? later->update : UINT64_MAX;
    read_past(mirror, entity, component, earlier && later ? earlier->update : after_update, before);
    read_past(mirror, entity, component, after_update, after);
    return true;
}

bool ls_mirror_read_singleton(const ls_mirror *mirror, const ls_layout *singleton,
                              uint8_t *packed) {
    return ls_page_reader_read_singleton(PRESENT(mirror), singleton, packed);
}

bool ls_mirror_read_seat(const ls_mirror *mirror, ls_player player, ls_seat *seat) {
    return ls_page_reader_read_seat(PRESENT(mirror), player, seat);
}

void ls_mirror_write_json(const ls_mirror *mirror, ls_buffer *out) {
    ls_page_reader_write_json(PRESENT(mirror), false, out, NULL, NULL);
}

void ls_mirror_write_rounded_json(const ls_mirror *mirror, ls_buffer *out) {
    ls_page_reader_write_json(PRESENT(mirror), true, out, NULL, NULL);
}
