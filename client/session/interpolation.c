// The rules for sizes and jumps are those of the page, in looks.js and scene.js.
#include "session/interpolation.h"

#include "base/memory.h"
#include "schema/hints.h"
#include "schema/position.h"
#include "schema/values.h"

#include <lockstep/fixed.h>
#include <math.h>

// Without a mark, a move of more radii than this in a tick is a jump.
#define JUMP_RADII 8
#define DEFAULT_RADIUS 0.5

// What the hints say about one component.
typedef struct component_rules {
    const ls_column *x, *y; // Its position, or NULL.
    double x_per, y_per;
    double *turns; // By column: the value of a whole turn for an angle, and otherwise 0.
} component_rules;

typedef enum rule_kind { JUMP_MARK, SIZE_FIELD, SIZE_KEY, POSITION_SIZE_KEY } rule_kind;

// A field that bears on any entity that has its component.
typedef struct entity_rule {
    rule_kind kind;
    const ls_layout *component;
    const ls_column *column;
    double number;   // The divisor of a size field, or the first size of a key.
    bool is_indexed; // The field chooses among the key's sizes.
} entity_rule;

struct ls_interpolator {
    const ls_schema *schema;
    component_rules *components; // By type id.
    entity_rule *rules;          // In the order of the components' names.
    uint32_t rule_count, rule_capacity;
    double least_radius;
    uint8_t *values; // Two values of the component that is blended, and two of another.
    size_t value_bytes;
};

double ls_scalar_number(ls_kind kind, int64_t scalar) {
    if (ls_kind_is_float(kind))
        return ls_float_value(kind, scalar);
    if (kind == LS_KIND_FIXED)
        return (double)scalar / LS_FIXED_ONE;
    return ls_kind_is_signed(kind) ? (double)scalar : (double)(uint64_t)scalar;
}

double ls_column_number(const ls_column *column, const uint8_t *packed_value) {
    ls_kind kind = column->member->kind;
    return ls_scalar_number(kind, ls_scalar_load(kind, packed_value + column->offset));
}

// ---- Reading the hints.

static double listed_radius(const char *hint, uint32_t index, double fallback) {
    double radius = fabs(ls_hint_number(hint, "size", index, fallback));
    return radius > 0 ? radius : DEFAULT_RADIUS;
}

static uint32_t size_count(const char *hint) {
    uint32_t count = 0;
    while (hint && ls_hint_item(hint, "size", count).text[0])
        count++;
    return count;
}

static void add_rule(ls_interpolator *self, entity_rule rule) {
    LS_RESERVE(self->rules, self->rule_capacity, self->rule_count + 1);
    self->rules[self->rule_count++] = rule;
}

static void add_entity_rules(ls_interpolator *self, const ls_layout *component,
                             const ls_column *column) {
    if (ls_column_is_number(column) && ls_column_has_role(column, "jump"))
        add_rule(self, (entity_rule){JUMP_MARK, component, column, 0, false});
    if (ls_column_is_number(column) && ls_column_has_role(column, "size")) {
        add_rule(self, (entity_rule){SIZE_FIELD, component, column, ls_column_per(column), false});
        self->least_radius = 0;
    }
    uint32_t sizes = size_count(column->hint);
    for (uint32_t i = 0; i < sizes; i++)
        self->least_radius = fmin(self->least_radius, listed_radius(column->hint, i, 0));
    bool on_position = ls_column_has_role(column, "position") || ls_column_has_role(column, "x") ||
                       ls_column_has_role(column, "y");
    if (sizes)
        add_rule(self, (entity_rule){on_position ? POSITION_SIZE_KEY : SIZE_KEY, component, column,
                                     listed_radius(column->hint, 0, 0),
                                     sizes > 1 && ls_column_is_number(column) &&
                                         ls_column_has_role(column, "look")});
}

static void find_position(ls_interpolator *self, const ls_layout *type) {
    ls_position at = ls_position_of(self->schema, type);
    component_rules *rules = &self->components[type->id];
    *rules = (component_rules){at.x, at.y, at.x_per, at.y_per, rules->turns};
}

ls_interpolator *ls_interpolator_create(const ls_schema *schema) {
    ls_interpolator *self = LS_NEW(ls_interpolator);
    self->schema = schema;
    self->components = ls_allocate(schema->type_count, sizeof *self->components);
    self->least_radius = DEFAULT_RADIUS;
    const ls_layout *end = schema->types + schema->type_count;
    for (const ls_layout *type = schema->types; type < end; type++) {
        if (type->role == LS_ROLE_NOTICE)
            find_position(self, type);
        if (type->role != LS_ROLE_COMPONENT)
            continue;
        self->value_bytes = ls_max_size(self->value_bytes, type->size);
        double *turns = self->components[type->id].turns =
            ls_allocate(type->column_count, sizeof *turns);
        for (uint32_t i = 0; i < type->column_count; i++) {
            const ls_column *column = &type->columns[i];
            if (ls_column_has_role(column, "heading") || ls_column_has_role(column, "angle") ||
                ls_column_has_role(column, "aim"))
                turns[i] = ls_column_per(column);
            if (column->audience != LS_AUDIENCE_SERVER)
                add_entity_rules(self, type, column);
        }
        find_position(self, type);
    }
    self->values = ls_allocate(4, self->value_bytes);
    return self;
}

void ls_interpolator_destroy(ls_interpolator *self) {
    if (!self)
        return;
    for (uint32_t i = 0; i < self->schema->type_count; i++)
        ls_free(self->components[i].turns);
    ls_free(self->components);
    ls_free(self->rules);
    ls_free(self->values);
    ls_free(self);
}

// ---- Blending.

static double radius_of(const ls_interpolator *self, ls_history history) {
    uint8_t *value = self->values + 2 * self->value_bytes;
    double radius = DEFAULT_RADIUS;
    rule_kind strongest = POSITION_SIZE_KEY;
    for (uint32_t i = 0; i < self->rule_count; i++) {
        const entity_rule *rule = &self->rules[i];
        if (rule->kind == JUMP_MARK || rule->kind > strongest ||
            !history.read_enabled(history.self, rule->component, NULL))
            continue;
        strongest = rule->kind;
        radius = rule->number;
        if (rule->kind != SIZE_FIELD && !rule->is_indexed)
            continue;
        (void)history.read_enabled(history.self, rule->component, value);
        double field = ls_column_number(rule->column, value);
        if (rule->is_indexed) {
            uint32_t last = size_count(rule->column->hint) - 1;
            radius = listed_radius(rule->column->hint,
                                   field >= 0 && field < last ? (uint32_t)field : last, 0);
        } else {
            radius = fabs(field) / rule->number;
        }
    }
    return radius;
}

typedef enum mark_state { UNMARKED, MARK_STEADY, MARK_CHANGING } mark_state;

static mark_state read_marks(const ls_interpolator *self, ls_history history) {
    uint8_t *before = self->values + 2 * self->value_bytes, *after = before + self->value_bytes;
    mark_state state = UNMARKED;
    for (uint32_t i = 0; i < self->rule_count; i++) {
        const entity_rule *rule = &self->rules[i];
        ls_bracket bracket;
        if (rule->kind != JUMP_MARK ||
            !history.bracket(history.self, rule->component, before, after, &bracket))
            continue;
        uint32_t offset = rule->column->offset;
        if (bracket.fraction > 0 &&
            memcmp(before + offset, after + offset, rule->column->size) != 0)
            return MARK_CHANGING;
        state = MARK_STEADY;
    }
    return state;
}

static bool looks_like_a_jump(const ls_interpolator *self, ls_history history,
                              const component_rules *rules, double ticks) {
    if (!rules->x)
        return false;
    const uint8_t *before = self->values, *after = before + self->value_bytes;
    double stride =
        fabs(ls_column_number(rules->x, after) - ls_column_number(rules->x, before)) /
            rules->x_per +
        fabs(ls_column_number(rules->y, after) - ls_column_number(rules->y, before)) / rules->y_per;
    // The first test spares most entities the reads of the second.
    return stride > JUMP_RADII * self->least_radius * ticks &&
           stride > JUMP_RADII * radius_of(self, history) * ticks;
}

// For the two values of `rules`' component that are in `values`.
static bool jumps(const ls_interpolator *self, ls_history history, const component_rules *rules,
                  ls_bracket bracket) {
    mark_state marks = read_marks(self, history);
    return marks == UNMARKED ? looks_like_a_jump(self, history, rules, bracket.ticks)
                             : marks == MARK_CHANGING;
}

// An angle that passes the end of its range comes back in at the other end. The range starts at
// zero, unless one of the two values shows that it is centred there.
static double blend_angle(double from, double to, double fraction, double offset, double turn) {
    double change = remainder(to - from, turn), angle = from + change * fraction + offset;
    if (fabs(to - from) <= turn / 2 && offset == 0)
        return angle;
    double least = from < 0 || to < 0 ? -turn / 2 : 0;
    return angle - turn * floor((angle - least) / turn);
}

bool ls_blend(ls_interpolator *self, ls_history history, const ls_layout *component,
              const double *offsets, const uint32_t *columns, uint32_t count, double *numbers) {
    const component_rules *rules = &self->components[component->id];
    uint8_t *before = self->values, *after = before + self->value_bytes;
    ls_bracket bracket;
    if (!history.bracket(history.self, component, before, after, &bracket))
        return false;
    bool blends = bracket.fraction > 0 && !jumps(self, history, rules, bracket);
    for (uint32_t i = 0; i < count; i++) {
        double from = ls_column_number(&component->columns[columns[i]], before);
        double to = blends ? ls_column_number(&component->columns[columns[i]], after) : from;
        double turn = rules->turns[columns[i]], offset = offsets ? offsets[columns[i]] : 0;
        numbers[i] = !blends && offset == 0 ? from
                     : turn > 0             ? blend_angle(from, to, bracket.fraction, offset, turn)
                                            : from + (to - from) * bracket.fraction + offset;
    }
    return true;
}

ls_change ls_measure_change(ls_interpolator *self, ls_history history, const ls_layout *component,
                            double *changes) {
    const component_rules *rules = &self->components[component->id];
    uint8_t *before = self->values, *after = before + self->value_bytes;
    ls_bracket bracket;
    if (!history.bracket(history.self, component, before, after, &bracket) ||
        memcmp(before, after, component->size) == 0)
        return LS_CHANGE_NONE;
    if (jumps(self, history, rules, bracket))
        return LS_CHANGE_JUMP;
    for (uint32_t i = 0; i < component->column_count; i++) {
        const ls_column *column = &component->columns[i];
        double change = ls_column_is_number(column)
                            ? ls_column_number(column, after) - ls_column_number(column, before)
                            : 0;
        change = rules->turns[i] > 0 ? remainder(change, rules->turns[i]) : change;
        changes[i] = isfinite(change) ? change : 0;
    }
    return LS_CHANGE_SMOOTH;
}

bool ls_place_of(const ls_interpolator *self, const ls_layout *layout, const uint8_t *packed,
                 double place[2]) {
    const component_rules *rules = &self->components[layout->id];
    if (!rules->x)
        return false;
    place[0] = ls_column_number(rules->x, packed) / rules->x_per;
    place[1] = ls_column_number(rules->y, packed) / rules->y_per;
    return true;
}

// ---- A mirror as a history.

typedef struct mirrored {
    const ls_mirror *mirror;
    ls_entity entity;
    double tick;
} mirrored;

static bool bracket_mirrored(const void *data, const ls_layout *component, uint8_t *before,
                             uint8_t *after, ls_bracket *bracket) {
    const mirrored *self = data;
    return ls_mirror_bracket(self->mirror, self->entity, component, self->tick, before, after,
                             bracket);
}

static bool read_mirrored(const void *data, const ls_layout *component, uint8_t *packed) {
    const mirrored *self = data;
    return ls_mirror_enabled(self->mirror, self->entity, component) &&
           (!packed || ls_mirror_read(self->mirror, self->entity, component, packed));
}

bool ls_interpolate(ls_interpolator *self, const ls_mirror *mirror, ls_entity entity,
                    const ls_layout *component, double tick, const uint32_t *columns,
                    uint32_t count, double *numbers) {
    ls_history history = {&(mirrored){mirror, entity, tick}, bracket_mirrored, read_mirrored};
    return ls_blend(self, history, component, NULL, columns, count, numbers);
}
