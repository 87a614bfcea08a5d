#include "sim/validate.h"

bool ls_validate_entity(ls_entity entity, ls_handles *allowed, ls_error *error) {
    if (!ls_is_provisional(entity))
        return true;
    if (allowed && entity - allowed->first < allowed->count)
        return allowed->seen = true;
    return LS_FAIL(error, LS_ERROR_INVALID,
                   "a provisional handle is valid only in the commands of the batch that spawned "
                   "it; store it with ls_set or ls_add there");
}

typedef struct scan {
    ls_handles *allowed;
    ls_error *error;
    bool ok;
} scan;

static void validate_each(void *data, ls_entity *entity) {
    scan *progress = data;
    progress->ok = progress->ok && ls_validate_entity(*entity, progress->allowed, progress->error);
}

static bool may_hold_handles(const ls_column *field, const void *values, uint32_t rows) {
    if (field->member->kind != LS_KIND_ENTITY || field->member->shape != LS_SHAPE_SINGLE)
        return true;
    ls_entity any = 0;
    for (uint32_t row = 0; row < rows; row++)
        any |= ((const ls_entity *)values)[row];
    return ls_is_provisional(any);
}

bool ls_validate_column(const ls_layout *layout, const ls_column *field, void *values,
                        uint32_t rows, ls_handles *allowed, ls_error *error) {
    if (field->content & LS_HAS_LOOSE_BYTES && !ls_column_tidy(field, values, rows))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "`%s.%s`: a list's count is above its capacity; check before appending",
                       layout->name, field->path);
    scan progress = {allowed, error, true};
    if (field->content & LS_HAS_ENTITIES && may_hold_handles(field, values, rows))
        ls_column_visit_entities(field, values, rows, validate_each, &progress);
    return progress.ok || LS_FAIL_WITHIN(error, "`%s.%s`", layout->name, field->path);
}

bool ls_validate_value(const ls_layout *layout, void *value, ls_handles *allowed, ls_error *error) {
    for (uint32_t i = 0; ls_needs_validation(layout->content) && i < layout->column_count; i++) {
        const ls_column *field = &layout->columns[i];
        if (ls_needs_validation(field->content) &&
            !ls_validate_column(layout, field, (uint8_t *)value + field->native_offset, 1, allowed,
                                error))
            return false;
    }
    return true;
}

void ls_normalise_column(const ls_column *field, void *values, uint32_t rows) {
    if (field->content & LS_HAS_LOOSE_BYTES)
        ls_column_tidy(field, values, rows);
    if (field->content & LS_HAS_FLOATS)
        ls_column_unify_nans(field, values, rows);
}

void ls_normalise_value(const ls_layout *layout, void *value) {
    if (layout->content & (LS_HAS_LOOSE_BYTES | LS_HAS_FLOATS))
        for (uint32_t i = 0; i < layout->column_count; i++)
            ls_normalise_column(&layout->columns[i],
                                (uint8_t *)value + layout->columns[i].native_offset, 1);
}
