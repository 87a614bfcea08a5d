// Data from plain JSON: an object of the type's fields, or the array of its only span.
#include "data_file/draft.h"

static bool read_span(ls_draft *draft, const ls_member *span, const json_t *array,
                      ls_error *error) {
    const char *type = draft->layout->name;
    if (!json_is_array(array))
        return REFUSE(error, "%s.%s: expected an array", type, span->name);
    ls_member element = ls_member_element(span);
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint8_t *item = ls_draft_append(draft, span, error);
        if (!item)
            return false;
        if (!ls_json_read_member(&element, json_array_get(array, i), LS_CHECK_RANGES, item, error))
            return REFUSE(error, "%s.%s[%zu]%s", type, span->name, i, error->message);
    }
    return true;
}

static bool read_field(ls_draft *draft, const char *key, const json_t *value, ls_error *error) {
    const ls_layout *layout = draft->layout;
    const ls_member *member = ls_json_find_member(layout, key, error);
    if (!member)
        return REFUSE(error, "%s%s", layout->name, error->message);
    if (member->shape == LS_SHAPE_SPAN)
        return read_span(draft, member, value, error);
    return ls_json_read_member(member, value, LS_CHECK_RANGES, draft->fields + member->offset,
                               error) ||
           REFUSE(error, "%s.%s%s", layout->name, member->name, error->message);
}

bool ls_read_json_data(ls_draft *draft, const json_t *root, ls_error *error) {
    if (json_is_array(root)) {
        const ls_member *span = ls_only_span(draft->layout);
        return span ? read_span(draft, span, root, error)
                    : REFUSE(error, "%s: expected an object of fields", draft->layout->name);
    }
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)root, key, value) {
        if (!read_field(draft, key, value, error))
            return false;
    }
    return true;
}
