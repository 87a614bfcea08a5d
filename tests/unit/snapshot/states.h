// States of the schema in every_type.h: one written out as JSON, and seeded ones.
#ifndef LS_TESTS_STATES_H
#define LS_TESTS_STATES_H

#include "schema/json.h"
#include "snapshot/snapshot.h"
#include "support/every_type.h"

// With ' for ", and every key in the order that a dump has it.
#define SMALL_STATE                                                                                \
    "{'tick':7,'hash':'0000000000000000','entities':["                                             \
    "{'id':'4v1'},"                                                                                \
    "{'id':'0v1','Marked':{},'Padded':{'low':1,'high':2}},"                                        \
    "{'id':'2v3','Marked':{},'Padded':{'low':3,'high':4},'disabled':['Padded']},"                  \
    "{'id':'5v1','Route':{'stops':[{'kind':1,'when':0.5,'label':'inn','crew':['0v1']}],"           \
    "'ends':[{'x':1,'y':2},{'x':3,'y':4}],'name':'north','seen':[true,false,true],'weights':[]}}]" \
    ","                                                                                            \
    "'game':'every_type','seed':'9','best_effort':true,'ended':false,"                             \
    "'singletons':{'Storm':{'strength':2.5}},"                                                     \
    "'seats':[{'name':'ann','occupied':true,'team':2,'occupancy':1,'last_order':'6',"              \
    "'input':{'move':1,'fire':false,'lean':0.0}}],"                                                \
    "'free':['3v2','1v2'],'pending':["                                                             \
    "{'kind':'spawn','point':'begin_simulation','copies':2,'values':[{'Marked':{}}]},"             \
    "{'kind':'spawn','point':'begin_simulation','copies':1,"                                       \
    "'values':[{'Padded':{'low':5,'high':6}}]},"                                                   \
    "{'kind':'disable','point':'begin_simulation','type':'Padded','entity':'new2'},"               \
    "{'kind':'event','entity':'0v1','values':[{'Hit':{'damage':8}}]},"                             \
    "{'kind':'job','job':'errands','start_tick':'6','values':[{'Errand':{'goal':11}}]}]}"

// SMALL_STATE as JSON, with the first `from` replaced by `to`.
static inline ls_buffer edited_json(const char *from, const char *to) {
    const char *text = SMALL_STATE, *at = strstr(text, from);
    if (!at)
        abort();
    ls_buffer json = {0};
    ls_write_format(&json, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
    for (size_t i = 0; i < json.size; i++)
        if (json.data[i] == '\'')
            json.data[i] = '"';
    return json;
}

// Empty if it is refused.
static inline ls_buffer edited_state(const ls_schema *schema, const char *from, const char *to,
                                     ls_error *error) {
    ls_buffer json = edited_json(from, to), bytes = {0};
    ls_snapshot_from_json(schema, (const char *)json.data, json.size, &bytes, error);
    ls_buffer_free(&json);
    return bytes;
}

static inline void write_drawn_value(uint64_t *seed, const ls_layout *layout, ls_buffer *json) {
    uint8_t packed[1024];
    draw_packed(seed, layout, packed);
    ls_write_format(json, "\"%s\":", layout->name);
    ls_json_write_value(json, layout, packed);
}

// A snapshot, with a checksum, of up to `most` entities with any components and values.
static inline ls_buffer drawn_state(const ls_schema *schema, uint64_t *seed, uint32_t most) {
    ls_buffer json = {0}, bytes = {0};
    ls_write_text(&json, "{\"entities\":[");
    uint32_t variety = draw(seed, 4), skips = draw(seed, 2);
    for (uint32_t left = 1 + draw(seed, most), slot = 0; left--;
         slot += 1 + draw(seed, 2) * skips) {
        ls_write_format(&json, "{\"id\":\"%uv%u\"", slot, 1 + draw(seed, 3));
        for (const ls_layout *type = schema->types; type < schema->types + schema->type_count;
             type++) {
            if (type->role != LS_ROLE_COMPONENT || draw(seed, 4) < variety)
                continue;
            ls_write_text(&json, (type->flags & LS_ENABLEABLE) && draw(seed, 2)
                                     ? ",\"disabled\":[\"Padded\"],"
                                     : ",");
            write_drawn_value(seed, type, &json);
        }
        ls_write_text(&json, left ? "}," : "}");
    }
    ls_write_text(&json, "],\"singletons\":{");
    write_drawn_value(seed, ls_schema_find(schema, draw(seed, 2) ? "Storm" : "Terrain"), &json);
    ls_write_text(&json, "}}");
    ls_error error;
    assert_ok(ls_snapshot_from_json(schema, (const char *)json.data, json.size, &bytes, &error),
              error);
    ls_buffer_free(&json);
    return bytes;
}

// Replaces a snapshot by the same one with no checksum.
static inline void drop_checksum(const ls_schema *schema, ls_buffer *snapshot) {
    ls_arena arena = {0};
    ls_frame frame;
    ls_buffer bare = {0};
    assert_true(ls_snapshot_read(schema, ls_buffer_bytes(snapshot), &arena, &frame, NULL));
    ls_snapshot_write(&frame, false, &bare);
    ls_arena_free(&arena);
    ls_buffer_free(snapshot);
    *snapshot = bare;
}

#endif
