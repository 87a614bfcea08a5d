// Games made of random systems. Each system mixes all that its terms let it read into all that
// they let it write, so a conflict that the scheduler misses, or state that a snapshot misses,
// changes a hash.
#include "unit/engine/trial.h"

#define SYSTEMS 8
#define GAMES 40
#define POPULATION 150

LS_TRAIT(Part, (u64, value));
LS_COMPONENT(Plain, (u64, value));
LS_COMPONENT_WITH(Switched, LS_ENABLEABLE, (nested(Part), part));
LS_COMPONENT(Other, (nested(Part), part));
LS_COMPONENT(Spot, (i32, x), (i32, y));
LS_SINGLETON(Board, (u64, value));
LS_SINGLETON_WITH(Fleeting, LS_OPTIONAL, (u64, value, LS_SUM));
LS_SINGLETON(Total, (u64, value, LS_SUM));
LS_EVENT(Ping, (u64, value));
LS_EVENT(Pong, (u64, value));
LS_QUERY(switched_on, (with, Switched), (without, Other), (without, Plain));

// All of these are one u64, in one column.
static const ls_type *const on_rows[] = {LS_TYPE(Plain), LS_TYPE(Switched), LS_TYPE(Other),
                                         LS_TYPE(Part)};
static const ls_type *const singletons[] = {LS_TYPE(Board), LS_TYPE(Fleeting), LS_TYPE(Total)};
static const ls_type *const events[] = {LS_TYPE(Ping), LS_TYPE(Pong)};

LS_INDEX(Sorted, (place, Spot, x, y), (cell, 16), (carry, Plain, value), (sort_rows, 2),
         (group, LS_INITIALIZATION));
LS_INDEX(Often, (place, Spot, x, y), (cell, 16), (carry, Plain, value), (group, LS_FIXED_STEP));

LS_SYSTEM(wander, (write, Spot, spot), (read, Plain, plain)) {
    *spot = (Spot){(int32_t)(plain->value % 100), (int32_t)(plain->value / 100 % 100)};
}

// A system's function is not told which system it is, so the game being tried is kept here.
static struct {
    ls_term terms[SYSTEMS][LS_MAX_TERMS];
    ls_system systems[SYSTEMS];
    const ls_system *list[SYSTEMS + 4];
} current;

static uint64_t *cell_of(const ls_batch *rows, uint32_t term, uint32_t row) {
    return (uint64_t *)*(void *const *)rows->data[term] + rows->first + row;
}

static uint64_t read_term(ls_context *cx, const ls_term *term, uint32_t at, uint32_t row) {
    const ls_batch *rows = cx->batch;
    ls_entity self = rows->entities[row];
    uint64_t value = 0;
    if (term->kind <= LS_TERM_MAYBE && rows->data[at])
        value = *cell_of(rows, at, row);
    if (term->kind == LS_TERM_LOOKUP || term->kind == LS_TERM_MODIFY)
        cx->api->get(cx, nth(ls_random_below(cx, self, at, POPULATION)), term->type, &value);
    if (term->kind == LS_TERM_READ_SINGLETON || term->kind == LS_TERM_WRITE_SINGLETON)
        value = *(const uint64_t *)rows->data[at];
    if (term->kind == LS_TERM_RECEIVE) {
        ls_inbox inbox = ls_inbox_of(cx, term->type, self);
        for (uint32_t i = 0; i < inbox.count; i++)
            value = ls_mix_in(value, ((const uint64_t *)inbox.items)[i]);
    }
    if (term->kind == LS_TERM_NEAR) {
        ls_search search = ls_search_circle(ls_index_of(cx, term->subject), 50, 50, 20);
        for (Sorted_hit hit; Sorted_next(&search, &hit);)
            value = ls_mix_in(value, hit.entity + hit.value);
    }
    return value;
}

static void write_term(ls_context *cx, const ls_term *term, uint32_t at, uint32_t row,
                       uint64_t value) {
    ls_entity other = nth((uint32_t)(value % POPULATION));
    if (term->kind == LS_TERM_WRITE)
        *cell_of(cx->batch, at, row) = value;
    if (term->kind == LS_TERM_MODIFY)
        cx->api->put(cx, other, term->type, &value);
    if (term->kind == LS_TERM_WRITE_SINGLETON || term->kind == LS_TERM_REDUCE)
        *(uint64_t *)cx->batch->data[at] += value;
    if (term->kind == LS_TERM_SEND)
        ls_send(cx, other, (ls_value){term->type, &value});
}

static void give_command(ls_context *cx, ls_entity self, uint64_t seed) {
    ls_value value = {on_rows[draw(&seed, 3)], &seed};
    uint32_t roll = draw(&seed, 200);
    if (roll < 4)
        ls_add(cx, LS_SPAWN(cx, LS_DEFAULTS(Spot), LS_DEFAULTS(Plain)), value);
    else if (roll < 7)
        ls_destroy(cx, self);
    else if (roll < 15)
        ls_add(cx, nth(draw(&seed, POPULATION)), value);
    else if (roll < 20)
        ls_remove(cx, self, value.type);
    else if (roll < 40)
        (roll % 2 ? ls_enable : ls_disable)(cx, self, LS_TYPE(Switched));
    else if (roll < 42)
        ls_set_singleton(cx, LS_VALUE(Fleeting, seed));
    else if (roll < 43)
        ls_remove_singleton(cx, LS_TYPE(Fleeting));
}

static void interpret(ls_context *cx, const ls_system *system) {
    for (uint32_t row = 0; row < cx->batch->count; row++) {
        uint64_t mix = ls_random(cx, cx->batch->entities[row], ls_count(cx, LS_TYPE(Part)));
        for (uint32_t at = 0; at < system->term_count; at++)
            mix = ls_mix_in(mix, read_term(cx, &system->terms[at], at, row));
        for (uint32_t at = 0; at < system->term_count; at++)
            write_term(cx, &system->terms[at], at, row, ls_mix_in(mix, at));
        give_command(cx, cx->batch->entities[row], mix);
    }
}

#define RUNNER(context, i, number)                                                                 \
    static void run_##number(ls_context *cx, const ls_batch *rows LS_UNUSED) {                     \
        interpret(cx, &current.systems[number]);                                                   \
    }
LS_PP_EACH(RUNNER, _, 0, 1, 2, 3, 4, 5, 6, 7)

static ls_term random_term(uint64_t *seed) {
    static const uint8_t kinds[] = {LS_TERM_READ,         LS_TERM_WRITE,           LS_TERM_MAYBE,
                                    LS_TERM_WITHOUT,      LS_TERM_LOOKUP,          LS_TERM_LOOKUP,
                                    LS_TERM_MODIFY,       LS_TERM_READ_SINGLETON,  LS_TERM_REDUCE,
                                    LS_TERM_IF_SINGLETON, LS_TERM_WRITE_SINGLETON, LS_TERM_SEND,
                                    LS_TERM_SEND,         LS_TERM_RECEIVE,         LS_TERM_NEAR,
                                    LS_TERM_IF_ANY,       LS_TERM_PLAYBACK,        LS_TERM_PLAYBACK,
                                    LS_TERM_SEQUENTIAL};
    ls_term term = {.kind = kinds[draw(seed, sizeof kinds)]};
    if (term.kind <= LS_TERM_MODIFY)
        term.type = on_rows[draw(seed, term.kind <= LS_TERM_WRITE ? 4 : 3)];
    else if (term.kind == LS_TERM_SEND || term.kind == LS_TERM_RECEIVE)
        term.type = events[draw(seed, 2)];
    else if (term.kind <= LS_TERM_IF_SINGLETON)
        term.type = singletons[draw(seed, 3)];
    else if (term.kind == LS_TERM_IF_ANY)
        term.subject = &switched_on;
    else if (term.kind == LS_TERM_NEAR)
        term.subject = draw(seed, 2) ? LS_SYSTEM_OF(Sorted) : LS_SYSTEM_OF(Often);
    else
        term.first = draw(seed, LS_POINT_COUNT);
    return term;
}

static void start(ls_context *cx) {
    for (uint64_t i = 0; i < POPULATION; i++) {
        ls_entity entity = LS_SPAWN(cx, LS_DEFAULTS(Spot), LS_VALUE(Plain, ls_mix64(i)));
        for (int kind = 1; kind < 3; kind++)
            if (i % 5 != (uint64_t)kind)
                ls_add(cx, entity, (ls_value){on_rows[kind], &i});
    }
}

static const ls_game game = {
    LS_GAME_HEADER,         .name = "random",
    .rules_version = 1,     .fixed_steps = 2,
    .start = start,         LS_TYPES(Plain, Switched, Other, Part, Board, Fleeting, Total),
    .systems = current.list};

static bool is_accepted(void) {
    ls_world *world = ls_world_create(&game, NULL, NULL);
    if (world)
        ls_world_destroy(world);
    return world != NULL;
}

// Terms are added one at a time, and any that the engine refuses is taken back.
static void make_game(uint64_t seed) {
    static const char *const names[SYSTEMS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    ls_run_function *const runners[SYSTEMS] = {run_0, run_1, run_2, run_3,
                                               run_4, run_5, run_6, run_7};
    const ls_system *const fixtures[] = {LS_SYSTEM_OF(Sorted), LS_SYSTEM_OF(wander),
                                         LS_SYSTEM_OF(Often)};
    uint32_t listed = 0, fixture_offset = draw(&seed, 2);
    // Few writers, often all in one group, so that a single conflict decides an order.
    uint32_t groups = draw(&seed, 2) ? LS_PRESENTATION : 1;
    for (uint32_t i = 0; i < SYSTEMS; i++) {
        ls_term *terms = current.terms[i];
        terms[0] =
            (ls_term){draw(&seed, 6) ? LS_TERM_READ : LS_TERM_WRITE, on_rows[draw(&seed, 4)]};
        terms[1] = (ls_term){.kind = LS_TERM_BATCH, .first = 1 + draw(&seed, 70)};
        terms[2] = (ls_term){.kind = LS_TERM_GROUP, .first = draw(&seed, groups)};
        current.systems[i] = (ls_system){names[i], LS_FORM_ROWS, 3, terms, {runners[i]}};
        if (i % 3 == fixture_offset)
            current.list[listed++] = fixtures[i / 3];
        current.list[listed++] = &current.systems[i];
    }
    // An event cannot be sent until something receives it.
    for (uint32_t event = 0; event < LS_COUNT_OF(events); event++) {
        uint32_t i = draw(&seed, SYSTEMS);
        current.terms[i][current.systems[i].term_count++] =
            (ls_term){LS_TERM_RECEIVE, events[event]};
    }
    for (uint32_t attempt = 0; attempt < 3 * SYSTEMS; attempt++) {
        uint32_t i = draw(&seed, SYSTEMS);
        current.terms[i][current.systems[i].term_count++] = random_term(&seed);
        current.systems[i].term_count -= !is_accepted();
    }
}

TEST(any_schedule_that_the_engine_accepts_runs_the_same_everywhere) {
    uint32_t kinds_used = 0;
    for (uint64_t seed = 1; seed <= GAMES; seed++) {
        print_message("seed %d\n", (int)seed);
        make_game(seed);
        ls_world_destroy(run_everywhere(&game, 4, NULL));
        for (uint32_t i = 0; i < SYSTEMS; i++)
            for (uint32_t at = 0; at < current.systems[i].term_count; at++)
                kinds_used |= 1U << current.terms[i][at].kind;
    }
    assert_int_equal(__builtin_popcount(kinds_used), 18);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_schedule_that_the_engine_accepts_runs_the_same_everywhere),
    };
    return RUN_TESTS(tests);
}
