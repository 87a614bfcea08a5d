// What is still queued when a tick ends, as canonical bytes: commands by playback point, then
// events by type id, then the inputs of jobs by job and start tick. Each queue is in key order.
//
// A record is u8 kind, u16 queue, u16 type, u64 entity, u32 copies, u32 value count, and for each
// value its u16 type id and packed bytes. Unused members are 0, and an unused type is LS_NO_TYPE.
//
//   kind               queue        type           entity       copies   values
//   spawn              the point    -              -            1 or up  components, by rising id
//   destroy            the point    -              the target   -        -
//   add, set           the point    -              the target   -        one component
//   remove             the point    a component    the target   -        -
//   enable, disable    the point    an enableable  the target   -        -
//   clear              the point    a component    -            -        -
//   set singleton      the point    -              -            -        one singleton
//   remove singleton   the point    an optional    -            -        -
//   end match          the point    -              -            -        -
//   event              -            a diff's implementer  the target  -  one event or diff
//   job                the job      -              start tick   -        any shared one, then items
//
// In a command, a provisional handle is LS_PROVISIONAL_BIT plus the number of entities that earlier
// spawns in the same queue make before its own.
#ifndef LS_SCHEMA_PENDING_H
#define LS_SCHEMA_PENDING_H

#include "base/reader.h"
#include "schema/schema.h"
#include <lockstep/context.h>

// The kinds below these are the values of ls_command.
enum { LS_PENDING_EVENT = 32, LS_PENDING_JOB = 33 };

typedef struct ls_pending {
    uint8_t kind;
    uint16_t queue, type;
    ls_entity entity;
    uint32_t copies, value_count;
} ls_pending;

// A record's head is followed by its `value_count` values.
void ls_pending_write(ls_buffer *out, const ls_pending *record);
void ls_pending_write_value(ls_buffer *out, const ls_layout *layout, const void *native);

// For bytes that have passed ls_pending_check. False at the end.
bool ls_pending_read(ls_reader *reader, ls_pending *record);
const uint8_t *ls_pending_read_value(ls_reader *reader, const ls_schema *schema,
                                     const ls_layout **layout);

// Checks untrusted bytes against all of the above. Only a world knows a job's types and age.
bool ls_pending_check(const ls_schema *schema, ls_bytes pending, ls_error *error);

// "spawn", "set_singleton", "event", "job"; "begin_initialization", "end_fixed_step".
const char *ls_pending_kind_name(unsigned kind);
const char *ls_point_name(ls_point point);

#endif
