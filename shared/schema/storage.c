// The memory that a schema owns.
#include "base/memory.h"
#include "schema/compile.h"

// The head of each allocation that a schema owns.
typedef union block {
    union block *next;
    max_align_t alignment;
} block;

static void *own(ls_schema *schema, block *taken) {
    taken->next = schema->storage;
    schema->storage = taken;
    return taken + 1;
}

void *ls_schema_take(ls_schema *schema, size_t count, size_t size) {
    return own(schema, ls_allocate(1, sizeof(block) + ls_max_size(count * size, 1)));
}

void *ls_schema_try_take(ls_schema *schema, size_t size) {
    block *taken = ls_try_allocate(1, sizeof *taken + ls_max_size(size, 1));
    return taken ? own(schema, taken) : NULL;
}

char *ls_schema_keep_text(ls_schema *schema, const void *text, size_t size) {
    return memcpy(ls_schema_take(schema, size + 1, 1), text, size);
}

void ls_schema_destroy(ls_schema *schema) {
    if (!schema)
        return;
    for (block *owned = schema->storage, *next; owned; owned = next) {
        next = owned->next;
        ls_free(owned);
    }
    ls_free(schema);
}
