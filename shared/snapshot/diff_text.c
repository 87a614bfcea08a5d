// A difference in words and as JSON.
#include "schema/json.h"
#include "snapshot/diff.h"

void ls_difference_write_place(ls_buffer *out, const ls_difference *difference) {
    const char *component = difference->component, *field = difference->field;
    ls_write_text(out,
                  difference->part == LS_DIFFERENCE_SINGLETON ? "singleton " : difference->holder);
    if (*difference->holder)
        ls_write_text(out, ", ");
    if (difference->entity) {
        ls_write_text(out, "entity ");
        ls_json_write_plain(out, LS_KIND_ENTITY, (int64_t)difference->entity);
        ls_write_text(out, *field == '(' && !*component ? " " : ", ");
    }
    if (*field != '(')
        ls_write_format(out, "`%s%s%s`", component, *component ? "." : "", field);
    else if (*component)
        ls_write_format(out, "`%s` %s", component, field);
    else
        ls_write_text(out, field);
}

static const char *or_null(const char *json) { return *json ? json : "null"; }

void ls_difference_write_json(ls_buffer *out, const ls_difference *difference, const char *here_key,
                              const char *there_key) {
    static const char *const parts[] = {"",    "entity", "singleton", "command", "event",
                                        "job", "seat",   "allocator", "match"};
    ls_json_write_text_key(out, "part", parts[difference->part]);
    ls_write_text(out, ",\"entity\":");
    ls_json_write_entity(out, difference->entity);
    ls_json_write_text_key(out, "holder", difference->holder);
    ls_json_write_text_key(out, "component", difference->component);
    ls_json_write_text_key(out, "field", difference->field);
    ls_write_format(out, ",\"%s\":%s,\"%s\":%s", here_key, or_null(difference->here), there_key,
                    or_null(difference->there));
}
