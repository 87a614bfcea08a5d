#include "message/notices.h"

#include "schema/values.h"

uint32_t ls_notices_pack(const ls_schema *schema, const ls_value *values, uint32_t count,
                         size_t enough_bytes, ls_buffer *packed, ls_notice_entry *entries) {
    const ls_layout *layout = NULL;
    uint32_t done = 0;
    for (packed->size = 0; done < count && packed->size < enough_bytes; done++) {
        const ls_value *value = &values[done];
        if (!layout || value->type != values[done - 1].type)
            layout = ls_schema_find(schema, value->type->name);
        ls_value_pack(layout, value->data ? value->data : layout->native_defaults,
                      ls_buffer_extend(packed, layout->size));
        entries[done] = (ls_notice_entry){layout->id, {NULL, layout->size}};
    }
    // The buffer may move while it grows, so the pointers are set last.
    const uint8_t *next = packed->data;
    for (uint32_t i = 0; i < done; next += entries[i++].value.size)
        entries[i].value.data = next;
    return done;
}
