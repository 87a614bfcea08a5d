#include "replay/log_lines.h"

#include "base/buffer.h"
#include <inttypes.h>
#include <stdio.h>

void ls_write_log_entry(ls_buffer *out, const ls_log_entry *entry) {
    ls_write_format(out, "tick %" PRIu64 "%s%s", entry->tick, *entry->system ? " " : "",
                    entry->system);
    if (ls_is_provisional(entry->entity))
        ls_write_text(out, " new");
    else if (entry->entity)
        ls_write_format(out, " %uv%u", ls_entity_index(entry->entity),
                        ls_entity_generation(entry->entity));
    ls_write_format(out, ": %s", entry->text);
}

void ls_print_log_entry(void *unused LS_UNUSED, const ls_log_entry *entry) {
    ls_buffer line = {0};
    ls_write_log_entry(&line, entry);
    (void)fprintf(stderr, "%s\n", (const char *)line.data);
    ls_buffer_free(&line);
}
