#include "schema/frame.h"

void ls_frame_read_column(const ls_frame *frame, const ls_frame_component *component,
                          uint32_t column, uint32_t first_row, uint32_t rows, uint8_t *packed) {
    const ls_column *described = &component->layout->columns[column];
    const uint8_t *values = component->columns[column];
    if (!frame->packed)
        ls_column_pack(described, values + (size_t)first_row * described->native_size, packed,
                       rows);
    else if (rows)
        memcpy(packed, values + (size_t)first_row * described->size,
               (size_t)rows * described->size);
}

void ls_frame_read_component(const ls_frame *frame, const ls_frame_component *component,
                             uint32_t row, uint8_t *packed) {
    const ls_layout *layout = component->layout;
    for (uint32_t column = 0; column < layout->column_count; column++)
        ls_frame_read_column(frame, component, column, row, 1,
                             packed + layout->columns[column].offset);
}

bool ls_frame_read_singleton(const ls_frame *frame, const ls_layout *layout, uint8_t *packed) {
    const void *value = frame->singletons[layout->id];
    if (!value)
        return false;
    if (!frame->packed)
        ls_value_pack(layout, value, packed);
    else if (layout->size)
        memcpy(packed, value, layout->size);
    return true;
}

int ls_frame_table_order(const ls_frame_table *a, const ls_frame_table *b) {
    for (uint32_t i = 0; i < a->component_count && i < b->component_count; i++)
        if (a->components[i].layout->id != b->components[i].layout->id)
            return a->components[i].layout->id - b->components[i].layout->id;
    return (int)a->component_count - (int)b->component_count;
}
