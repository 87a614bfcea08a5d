#include "desync/stage_label.h"

#include "schema/json.h"
#include <inttypes.h>
#include <stdio.h>

ls_stage_label ls_label_of(const ls_stage *stage) {
    ls_stage_label label = {.kind = stage->kind, .substep = stage->substep};
    (void)snprintf(label.name, sizeof label.name, "%s", stage->name);
    return label;
}

ls_stage_label ls_start_label(void) { return (ls_stage_label){LS_STAGE_INPUTS, 0, "start"}; }

static bool is_or_implements(const ls_layout *layout, const ls_type *type) {
    for (uint32_t i = 0; type->role == LS_ROLE_TRAIT && i < layout->member_count; i++)
        if (layout->members[i].nested && !strcmp(layout->members[i].nested->name, type->name))
            return true;
    return !strcmp(layout->name, type->name);
}

static bool declares_write(const ls_system *system, const ls_layout *layout) {
    for (uint32_t i = 0; i < system->term_count; i++) {
        uint32_t kind = system->terms[i].kind;
        if ((kind == LS_TERM_WRITE || kind == LS_TERM_MODIFY || kind == LS_TERM_WRITE_SINGLETON ||
             kind == LS_TERM_REDUCE) &&
            is_or_implements(layout, system->terms[i].type))
            return true;
    }
    return false;
}

ls_difference ls_find_undeclared_write(const ls_schema *schema, const ls_system *system,
                                       ls_bytes here, ls_bytes there) {
    bool declared[LS_MAX_TYPES];
    for (uint32_t id = 0; id < schema->type_count; id++)
        declared[id] = system && declares_write(system, &schema->types[id]);
    ls_difference difference = {.part = LS_DIFFERENCE_NONE};
    ls_diff_snapshots(schema, here, there, declared, &difference, NULL);
    return difference.part <= LS_DIFFERENCE_SINGLETON ? difference
                                                      : (ls_difference){.part = LS_DIFFERENCE_NONE};
}

ls_stage_label ls_sole_writer(const ls_game *game, const ls_layout *layout) {
    ls_stage stage = {.kind = LS_STAGE_SYSTEM, .name = ""};
    uint32_t writers = 0;
    for (const ls_system *const *system = game->systems; layout && system && *system; system++)
        if (declares_write(*system, layout))
            stage.name = writers++ ? "" : (*system)->name;
    return ls_label_of(&stage);
}

void ls_label_write(ls_buffer *out, uint64_t tick, const ls_stage_label *label) {
    ls_write_format(out, "tick %" PRIu64, tick);
    if (!*label->name)
        return;
    if (label->kind == LS_STAGE_INPUTS)
        ls_write_text(out, tick ? ", the inputs and the join and leave hooks" : ", the start hook");
    else
        ls_write_format(out, ", %s `%s`",
                        label->kind == LS_STAGE_SYSTEM ? "system" : "playback point", label->name);
    if (label->substep)
        ls_write_format(out, " in substep %u", label->substep);
}

void ls_label_write_json(ls_buffer *out, const ls_stage_label *label) {
    static const char *const kinds[] = {"hook", "system", "playback"};
    ls_json_write_text_key(out, "system", label->name);
    ls_json_write_text_key(out, "stage", *label->name ? kinds[label->kind] : "");
    ls_write_format(out, ",\"substep\":%u", label->substep);
}
