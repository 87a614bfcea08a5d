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
    double number; // The divisor of a size field, or the first size of a key.
    double *sizes; // Where the field chooses among the key's sizes, or else NULL.
    uint32_t size_count;
} entity_rule;

struct ls_interpolator {
    const ls_schema *schema;
    component_rules *components; // By type id.
    entity_rule *rules;          // In the order of the components' names.
    uint32_t rule_count, rule_capacity;
    double least_radius;
    // Of the component that is blended, and of one field of another.
    ls_samples samples, other;
    ls_numbers *from, *to; // `samples` as numbers.
    ls_numbers *changes;   // By column.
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
        add_rule(self, (entity_rule){JUMP_MARK, component, .column = column});
    if (ls_column_is_number(column) && ls_column_has_role(column, "size")) {
        add_rule(self,
                 (entity_rule){SIZE_FIELD, component, column, .number = ls_column_per(column)});
        self->least_radius = 0;
    }
    uint32_t sizes = size_count(column->hint);
    for (uint32_t i = 0; i < sizes; i++)
        self->least_radius = fmin(self->least_radius, listed_radius(column->hint, i, 0));
    bool on_position = ls_column_has_role(column, "position") || ls_column_has_role(column, "x") ||
                       ls_column_has_role(column, "y");
    if (!sizes)
        return;
    entity_rule rule = {on_position ? POSITION_SIZE_KEY : SIZE_KEY, component, column,
                        .number = listed_radius(column->hint, 0, 0)};
    if (sizes > 1 && ls_column_is_number(column) && ls_column_has_role(column, "look"))
        for (rule.sizes = ls_allocate(sizes, sizeof(double)); rule.size_count < sizes;
             rule.size_count++)
            rule.sizes[rule.size_count] = listed_radius(column->hint, rule.size_count, 0);
    add_rule(self, rule);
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
    size_t value_bytes = 0, columns = LS_MAX_BLENDED_COLUMNS + 2; // And those of the position.
    const ls_layout *end = schema->types + schema->type_count;
    for (const ls_layout *type = schema->types; type < end; type++) {
        if (type->role == LS_ROLE_NOTICE)
            find_position(self, type);
        if (type->role != LS_ROLE_COMPONENT)
            continue;
        value_bytes = ls_max_size(value_bytes, type->size);
        columns = ls_max_size(columns, type->column_count);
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
    ls_scalars *scalars = self->samples.before = ls_allocate(2 * columns + 2, sizeof(ls_scalars));
    self->samples.after = scalars + columns;
    self->other.before = scalars + 2 * columns;
    self->other.after = self->other.before + 1;
    self->samples.scratch = self->other.scratch = ls_allocate(2, value_bytes);
    self->changes = ls_allocate(3 * columns, sizeof *self->changes);
    self->from = self->changes + columns;
    self->to = self->from + columns;
    return self;
}

void ls_interpolator_destroy(ls_interpolator *self) {
    if (!self)
        return;
    for (uint32_t i = 0; i < self->schema->type_count; i++)
        ls_free(self->components[i].turns);
    ls_free(self->components);
    for (uint32_t i = 0; i < self->rule_count; i++)
        ls_free(self->rules[i].sizes);
    ls_free(self->rules);
    ls_free(self->samples.before);
    ls_free(self->samples.scratch);
    ls_free(self->changes);
    ls_free(self);
}

// ---- Blending.

// The places from a set's first to its last. Loops over these vectorise, and what they work out for
// a place that is not in the set is never used.
typedef struct place_range {
    size_t first, end;
} place_range;

static place_range range_of(uint64_t set) {
    return (place_range){ls_lowest_place(set),
                         set ? LS_GROUP_SIZE - (size_t)__builtin_clzll(set) : 0};
}

static void convert(ls_kind kind, place_range range, const int64_t *restrict scalars,
                    double *restrict numbers) {
    bool is_narrow = ls_kind_is_integer(kind) && kind != LS_KIND_U32 && ls_kind_size(kind) <= 4;
    double unit = kind == LS_KIND_FIXED ? 1.0 / LS_FIXED_ONE : 1;
    if (is_narrow)
        for (size_t place = range.first; place < range.end; place++)
            numbers[place] = (int32_t)scalars[place] * unit;
    else
        for (size_t place = range.first; place < range.end; place++)
            numbers[place] = ls_scalar_number(kind, scalars[place]);
}

static uint32_t column_number(const ls_layout *component, const ls_column *column) {
    return (uint32_t)(column - component->columns);
}

static double radius_by(const entity_rule *rule, int64_t scalar) {
    if (rule->kind != SIZE_FIELD && !rule->sizes)
        return rule->number;
    double field = ls_scalar_number(rule->column->member->kind, scalar);
    if (!rule->sizes)
        return fabs(field) / rule->number;
    uint32_t last = rule->size_count - 1;
    return rule->sizes[field >= 0 && field < last ? (uint32_t)field : last];
}

// The last rule of the strongest kind counts.
static void find_radii(ls_interpolator *self, ls_history history, uint64_t set, ls_numbers radii) {
    for (rule_kind kind = SIZE_FIELD; kind <= POSITION_SIZE_KEY; kind++)
        for (uint32_t i = self->rule_count; set && i--;) {
            const entity_rule *rule = &self->rules[i];
            if (rule->kind != kind)
                continue;
            uint32_t column = column_number(rule->component, rule->column);
            ls_sampling what = {rule->component, &column, kind == SIZE_FIELD || rule->sizes, true};
            uint64_t found = history.sample(history.self, set, &what, &self->other);
            LS_FOR_EACH_PLACE(place, found)
                radii[place] = radius_by(rule, self->other.after[0][place]);
            set &= ~found;
        }
    LS_FOR_EACH_PLACE(place, set)
        radii[place] = DEFAULT_RADIUS;
}

// Returns those whose mark changes, and takes all that have a mark out of the set.
static uint64_t read_marks(ls_interpolator *self, ls_history history, uint64_t *set) {
    uint64_t marked = 0, changing = 0;
    for (uint32_t i = 0; i < self->rule_count; i++) {
        const entity_rule *rule = &self->rules[i];
        if (rule->kind != JUMP_MARK)
            continue;
        uint32_t column = column_number(rule->component, rule->column);
        const ls_samples *marks = &self->other;
        uint64_t found = history.sample(
            history.self, *set, &(ls_sampling){rule->component, &column, 1, false}, &self->other);
        LS_FOR_EACH_PLACE(place, found)
            if (marks->before[0][place] != marks->after[0][place] &&
                marks->brackets[place].fraction > 0)
                changing |= UINT64_C(1) << place;
        marked |= found;
    }
    *set &= ~marked;
    return changing;
}

// The columns that have been sampled.
typedef struct column_list {
    uint32_t *columns;
    uint32_t count;
} column_list;

// Its place in the list, to which it is added if it is new.
static uint32_t place_in(column_list *list, uint32_t column) {
    uint32_t place = 0;
    while (place < list->count && list->columns[place] != column)
        place++;
    list->columns[place] = column;
    list->count += place == list->count;
    return place;
}

// Where a component's position lies among the sampled columns.
typedef struct position_places {
    const component_rules *rules;
    uint32_t x, y;
} position_places;

static position_places list_position(const ls_interpolator *self, uint16_t type,
                                     column_list *list) {
    position_places at = {.rules = &self->components[type]};
    if (at.rules->x) {
        at.x = place_in(list, column_number(&self->schema->types[type], at.rules->x));
        at.y = place_in(list, column_number(&self->schema->types[type], at.rules->y));
    }
    return at;
}

// Fills `samples`, `from` and `to`, and returns those of the set that have the component.
static uint64_t sample(ls_interpolator *self, ls_history history, uint64_t set,
                       const ls_layout *component, column_list list) {
    set =
        history.sample(history.self, set,
                       &(ls_sampling){component, list.columns, list.count, false}, &self->samples);
    for (uint32_t i = 0; i < list.count; i++) {
        ls_kind kind = component->columns[list.columns[i]].member->kind;
        convert(kind, range_of(set), self->samples.before[i], self->from[i]);
        convert(kind, range_of(set), self->samples.after[i], self->to[i]);
    }
    return set;
}

// Those of the set that jump between their two values that were sampled.
static uint64_t find_jumps(ls_interpolator *self, ls_history history, uint64_t set,
                           position_places at) {
    uint64_t jumps = set ? read_marks(self, history, &set) : 0, fast = 0;
    if (!at.rules->x || !set)
        return jumps;
    const ls_samples *samples = &self->samples;
    const double *from_x = self->from[at.x], *from_y = self->from[at.y];
    const double *to_x = self->to[at.x], *to_y = self->to[at.y];
    double x_per = at.rules->x_per, y_per = at.rules->y_per,
           least = JUMP_RADII * self->least_radius;
    place_range range = range_of(set);
    ls_numbers strides, radii;
    for (size_t place = range.first; place < range.end; place++)
        strides[place] =
            fabs(to_x[place] - from_x[place]) / x_per + fabs(to_y[place] - from_y[place]) / y_per;
    // This test spares most entities the reads of their radius.
    for (size_t place = range.first; place < range.end; place++)
        if (strides[place] > least * samples->brackets[place].ticks)
            fast |= set & UINT64_C(1) << place;
    find_radii(self, history, fast, radii);
    LS_FOR_EACH_PLACE(place, fast)
        if (strides[place] > JUMP_RADII * radii[place] * samples->brackets[place].ticks)
            jumps |= UINT64_C(1) << place;
    return jumps;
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

uint64_t ls_blend(ls_interpolator *self, ls_history history, uint64_t set, const ls_blending *what,
                  const ls_offsets *offsets, uint64_t offset) {
    LS_ASSERT(what->column_count <= LS_MAX_BLENDED_COLUMNS);
    const ls_layout *component = what->component;
    const ls_samples *samples = &self->samples;
    uint32_t columns[LS_MAX_BLENDED_COLUMNS + 2];
    column_list list = {memcpy(columns, what->columns, what->column_count * sizeof *columns),
                        what->column_count};
    position_places at = list_position(self, component->id, &list);
    set = sample(self, history, set, component, list);
    place_range range = range_of(set);
    uint64_t blends = set;
    for (size_t place = range.first; place < range.end; place++)
        if (samples->brackets[place].fraction <= 0)
            blends &= ~(UINT64_C(1) << place);
    blends &= ~find_jumps(self, history, blends, at);
    for (uint32_t i = 0, stride = what->column_count; i < stride; i++) {
        double turn = at.rules->turns[columns[i]], *restrict numbers = what->numbers + i;
        const double *from = self->from[i], *to = self->to[i];
        uint64_t plain = turn > 0 ? 0 : blends & ~offset;
        LS_FOR_EACH_PLACE(place, plain)
            numbers[place * stride] =
                from[place] + (to[place] - from[place]) * samples->brackets[place].fraction;
        LS_FOR_EACH_PLACE(place, set & ~blends & ~offset)
            numbers[place * stride] = from[place];
        LS_FOR_EACH_PLACE(place, set & (blends | offset) & ~plain) {
            double start = from[place], end = blends >> place & 1 ? to[place] : start;
            double fraction = samples->brackets[place].fraction;
            double added = offset >> place & 1
                               ? offsets[place].by_column[columns[i]] * offsets[place].share
                               : 0;
            numbers[place * stride] = turn > 0 ? blend_angle(start, end, fraction, added, turn)
                                               : start + (end - start) * fraction + added;
        }
    }
    return set;
}

ls_changes ls_measure_changes(ls_interpolator *self, ls_history history, uint64_t set,
                              const ls_layout *component) {
    const ls_samples *samples = &self->samples;
    uint32_t columns[LS_MAX_COLUMNS];
    column_list list = {columns, 0};
    for (uint32_t i = 0; i < component->column_count; i++)
        if (ls_column_is_number(&component->columns[i]))
            columns[list.count++] = i;
    position_places at = list_position(self, component->id, &list);
    set = sample(self, history, set, component, list);
    uint64_t changed = 0;
    for (uint32_t i = 0; i < list.count; i++)
        LS_FOR_EACH_PLACE(place, set & ~changed)
            changed |= (uint64_t)(samples->before[i][place] != samples->after[i][place]) << place;
    uint64_t jumped = find_jumps(self, history, changed, at), smooth = changed & ~jumped;
    if (list.count < component->column_count)
        memset(self->changes, 0, component->column_count * sizeof *self->changes);
    for (uint32_t i = 0; i < list.count; i++) {
        double turn = at.rules->turns[columns[i]];
        LS_FOR_EACH_PLACE(place, smooth) {
            double change = self->to[i][place] - self->from[i][place];
            change = turn > 0 ? remainder(change, turn) : change;
            self->changes[columns[i]][place] = isfinite(change) ? change : 0;
        }
    }
    return (ls_changes){smooth, jumped, self->changes};
}

bool ls_tells_jumps(const ls_interpolator *self, uint16_t type) {
    bool tells = self->components[type].x != NULL;
    for (uint32_t i = 0; i < self->rule_count; i++)
        tells |= self->rules[i].kind == JUMP_MARK && self->rules[i].component->id == type;
    return tells;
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
    const ls_entity *group;
    double tick;
} mirrored;

static uint64_t sample_mirrored(const void *data, uint64_t set, const ls_sampling *what,
                                ls_samples *samples) {
    const mirrored *self = data;
    return ls_mirror_sample(self->mirror, self->group, set, self->tick, what, samples);
}

uint64_t ls_interpolate(ls_interpolator *self, const ls_mirror *mirror, const ls_entity *group,
                        uint64_t set, double tick, const ls_blending *what) {
    ls_history history = {&(mirrored){mirror, group, tick}, sample_mirrored};
    return ls_blend(self, history, set, what, NULL, 0);
}
