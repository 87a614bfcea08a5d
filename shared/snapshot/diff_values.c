#include "snapshot/diff_values.h"

#include "schema/json.h"
#include "schema/pending.h"
#include <stdio.h>

enum { VALUE_BYTES = sizeof((ls_difference *)0)->here };

void ls_diff_keep_json(ls_buffer *json, char value[static VALUE_BYTES]) {
    if (json->size >= VALUE_BYTES) {
        json->size = VALUE_BYTES / 2 - 16; // Escaping may double it.
        ls_write_text(json, "...");
        ls_buffer quoted = {0};
        ls_json_write_string(&quoted, (const char *)json->data);
        ls_buffer_free(json);
        *json = quoted;
    }
    (void)snprintf(value, VALUE_BYTES, "%s", (const char *)json->data);
    ls_buffer_free(json);
}

static void keep_scalar(const ls_member *member, int64_t value, char text[static VALUE_BYTES]) {
    ls_buffer json = {0};
    ls_json_write_scalar_of(&json, member, value);
    ls_diff_keep_json(&json, text);
}

static bool diff_scalar_of(const char *field, const ls_member *member, uint64_t here,
                           uint64_t there, ls_difference *found) {
    if (here == there)
        return false;
    (void)snprintf(found->field, sizeof found->field, "%s", field);
    keep_scalar(member, (int64_t)here, found->here);
    keep_scalar(member, (int64_t)there, found->there);
    return true;
}

bool ls_diff_scalar(const char *field, ls_kind kind, uint64_t here, uint64_t there,
                    ls_difference *found) {
    return here != there && diff_scalar_of(field, &(ls_member){.kind = kind}, here, there, found);
}

// Puts a step before the path so far. A path that does not fit loses its end.
LS_PRINTF(2, 3) static bool found_in(ls_difference *found, const char *format, ...) {
    char path[sizeof found->field];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    strncat(path, found->field, sizeof path - strlen(path) - 1);
    memcpy(found->field, path, sizeof path);
    return true;
}

static const uint8_t *offset_by(const uint8_t *bytes, size_t offset) {
    return bytes ? bytes + offset : NULL;
}

static bool diff_columns(const ls_layout *layout, const uint8_t *here, const uint8_t *there,
                         ls_difference *found) {
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const ls_column *column = &layout->columns[i];
        if (ls_diff_column(column, here + column->offset, offset_by(there, column->offset), found))
            return true;
    }
    return false;
}

static bool diff_element(const ls_member *member, const uint8_t *here, const uint8_t *there,
                         ls_difference *found) {
    if (member->nested)
        return diff_columns(member->nested, here, there, found) && found_in(found, ".");
    int64_t value = ls_scalar_load(member->kind, here);
    if (there)
        return diff_scalar_of("", member, (uint64_t)value,
                              (uint64_t)ls_scalar_load(member->kind, there), found);
    if (!ls_is_nan(member->kind, value))
        return false;
    keep_scalar(member, value, found->here);
    return true;
}

static bool diff_member(const ls_member *member, const uint8_t *here, const uint8_t *there,
                        ls_difference *found) {
    if (there ? !memcmp(here, there, member->size) : !(member->content & LS_HAS_FLOATS))
        return false;
    if (member->shape == LS_SHAPE_SPAN)
        return false;
    if (member->shape == LS_SHAPE_SINGLE)
        return diff_element(member, here, there, found);
    if (member->shape == LS_SHAPE_TEXT && there) {
        ls_buffer json = {0};
        ls_json_write_member(&json, member, here);
        ls_diff_keep_json(&json, found->here);
        ls_json_write_member(&json, member, there);
        ls_diff_keep_json(&json, found->there);
        return true;
    }
    if (member->shape == LS_SHAPE_LIST && there &&
        ls_diff_scalar(".count", LS_KIND_U32, ls_load_le(here, 4), ls_load_le(there, 4), found))
        return true;
    size_t at = ls_member_items_offset(member);
    for (uint32_t i = 0; i < member->capacity; i++, at += member->element_size)
        if (diff_element(member, here + at, offset_by(there, at), found))
            return found_in(found, "[%u]", i);
    return false;
}

bool ls_diff_column(const ls_column *column, const uint8_t *here, const uint8_t *there,
                    ls_difference *found) {
    return diff_member(column->member, here, there, found) && found_in(found, "%s", column->path);
}

bool ls_diff_value(const ls_layout *layout, const uint8_t *here, const uint8_t *there,
                   ls_difference *found) {
    if (!diff_columns(layout, here, there, found))
        return false;
    (void)snprintf(found->component, sizeof found->component, "%s", layout->name);
    return true;
}

typedef struct record {
    ls_pending head;
    ls_bytes bytes; // All of it, and empty past the last whole record.
    ls_reader values;
} record;

static record next_record(const ls_schema *schema, ls_reader *reader) {
    size_t start = reader->offset;
    record next = {.bytes = {reader->data, 0}};
    if (!ls_pending_read(reader, &next.head) || !ls_pending_kind_name(next.head.kind))
        return next;
    next.values = *reader;
    const ls_layout *layout;
    for (uint32_t i = 0; i < next.head.value_count; i++)
        if (!ls_pending_read_value(reader, schema, &layout))
            return next;
    next.bytes = (ls_bytes){reader->data + start, reader->offset - start};
    return next;
}

// `spawned` counts the entities that earlier records of the queue make.
static bool found_in_record(const ls_schema *schema, const ls_pending *head, uint64_t spawned,
                            ls_difference *found) {
    found->entity = head->kind == LS_COMMAND_SPAWN ? LS_PROVISIONAL_BIT | spawned
                    : head->kind == LS_PENDING_JOB ? LS_NO_ENTITY
                                                   : head->entity;
    if (head->kind == LS_PENDING_JOB) {
        found->part = LS_DIFFERENCE_JOB;
        (void)snprintf(found->holder, sizeof found->holder, "the input of job `%s`",
                       head->queue < schema->job_count ? schema->jobs[head->queue] : "?");
    } else if (head->kind == LS_PENDING_EVENT) {
        found->part = LS_DIFFERENCE_EVENT;
        (void)snprintf(found->holder, sizeof found->holder, "a queued event");
    } else {
        const char *kind = ls_pending_kind_name(head->kind);
        found->part = LS_DIFFERENCE_COMMAND;
        (void)snprintf(found->holder, sizeof found->holder, "a `%s` queued for %s",
                       kind ? kind : "?",
                       head->queue < LS_POINT_COUNT ? ls_point_name((ls_point)head->queue) : "?");
    }
    return true;
}

static bool diff_record_values(const ls_schema *schema, record here, record *there,
                               ls_difference *found) {
    for (uint32_t i = 0; i < here.head.value_count; i++) {
        const ls_layout *layout, *their_layout = NULL;
        const uint8_t *value = ls_pending_read_value(&here.values, schema, &layout);
        const uint8_t *theirs =
            there ? ls_pending_read_value(&there->values, schema, &their_layout) : NULL;
        if (there && layout != their_layout)
            return false;
        if (ls_diff_value(layout, value, theirs, found))
            return true;
    }
    return false;
}

static bool same_head(const record *a, const record *b) {
    return a->bytes.size && b->bytes.size && a->head.kind == b->head.kind &&
           a->head.queue == b->head.queue && a->head.type == b->head.type &&
           a->head.entity == b->head.entity && a->head.value_count == b->head.value_count;
}

static void keep_record(const ls_schema *schema, ls_bytes bytes, char value[static VALUE_BYTES]) {
    ls_buffer json = {0};
    ls_reader reader = ls_reader_of(bytes.data, bytes.size);
    ls_json_write_pending(&json, schema, &reader);
    ls_diff_keep_json(&json, value);
}

static bool diff_records(const ls_schema *schema, record here, record there, uint64_t spawned,
                         ls_difference *found) {
    record *shown = here.bytes.size ? &here : &there;
    if (!same_head(&here, &there) ||
        !(ls_diff_scalar("(copies)", LS_KIND_U32, here.head.copies, there.head.copies, found) ||
          diff_record_values(schema, here, &there, found))) {
        uint16_t type = shown->head.type;
        if (type == LS_NO_TYPE && shown->head.value_count)
            type = ls_read_u16(&shown->values);
        if (type < schema->type_count)
            (void)snprintf(found->component, sizeof found->component, "%s",
                           schema->types[type].name);
        (void)snprintf(found->field, sizeof found->field, "(record)");
        keep_record(schema, here.bytes, found->here);
        keep_record(schema, there.bytes, found->there);
    }
    return found_in_record(schema, &shown->head, spawned, found);
}

static bool same_record(const record *a, const record *b) {
    return a->bytes.size == b->bytes.size && !memcmp(a->bytes.data, b->bytes.data, a->bytes.size);
}

// Whether `wanted` comes soon after the reader's place, so that what lies between is extra.
static bool comes_soon(const ls_schema *schema, ls_reader rest, const record *wanted) {
    enum { MOST_EXTRA_RECORDS = 256 };
    for (int i = 0; i < MOST_EXTRA_RECORDS; i++) {
        record next = next_record(schema, &rest);
        if (same_record(&next, wanted))
            return true;
    }
    return false;
}

bool ls_diff_pending(const ls_schema *schema, ls_bytes here, const ls_bytes *there,
                     ls_difference *found) {
    ls_reader ours = ls_reader_of(here.data, here.size);
    ls_reader theirs = there ? ls_reader_of(there->data, there->size) : ours;
    for (uint64_t spawned = 0, queue = 0;;) {
        record a = next_record(schema, &ours), b = next_record(schema, &theirs);
        if (!a.bytes.size && !b.bytes.size)
            return false;
        if (there && !same_record(&a, &b)) {
            // An extra record shifts its like neighbours, whose values are not at fault.
            if (a.bytes.size && here.size > there->size && comes_soon(schema, ours, &b))
                b.bytes.size = 0;
            else if (b.bytes.size && there->size > here.size && comes_soon(schema, theirs, &a))
                a.bytes.size = 0;
            bool same_queue = (a.bytes.size ? a : b).head.queue == queue;
            return diff_records(schema, a, b, same_queue ? spawned : 0, found);
        }
        if (a.head.queue != queue)
            spawned = 0;
        if (!there && diff_record_values(schema, a, NULL, found))
            return found_in_record(schema, &a.head, spawned, found);
        queue = a.head.queue;
        spawned += a.head.copies;
    }
}
