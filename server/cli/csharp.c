// Each struct has the explicit layout of its C struct, so the library copies it as bytes. A data
// type holds pointers, and becomes a class with arrays of its own.
//
// Names go into PascalCase, which no C# keyword has. What is not the game's is reached through an
// alias and `::`, which no name of the game's can hide.
#include "cli/csharp.h"
#include "base/memory.h"
#include <ctype.h>
#include <stdio.h>

// Two names joined, and the number that tells equal ones apart.
typedef struct identifier {
    char text[2 * LS_MAX_NAME_BYTES + 24];
} identifier;

// The names that are taken in a namespace, a struct or an enum.
typedef struct scope {
    identifier *names;
    uint32_t count, capacity;
} scope;

// A schema has the names of an enum's values, but not of the enum. So fields with the same values
// share one, named as most of those fields are.
typedef struct enumeration {
    const ls_layout *layout;
    const ls_member *member;
    uint32_t votes;
    identifier name;
} enumeration;

typedef struct writer {
    const ls_schema *schema;
    ls_buffer *out;
    scope top;
    bool *wanted;      // By type id.
    identifier *types; // Likewise.
    enumeration *enums;
    uint32_t enum_count, enum_capacity;
} writer;

static const struct {
    const char *name, *bases; // NULL bases: clients meet the type only inside others.
} roles[] = {[LS_ROLE_STRUCT] = {"Struct", NULL},
             [LS_ROLE_COMPONENT] = {"Component", " : LS::IComponent"},
             [LS_ROLE_TRAIT] = {"Trait", NULL},
             [LS_ROLE_SINGLETON] = {"Singleton", " : LS::IGlobal"},
             [LS_ROLE_SETTINGS] = {"Settings", " : LS::IGlobal"},
             [LS_ROLE_INPUT] = {"Input", " : LS::IInput"},
             [LS_ROLE_ORDER] = {"Order", " : LS::IOrder"},
             [LS_ROLE_EVENT] = {"Event", NULL},
             [LS_ROLE_DIFF] = {"Diff", NULL},
             [LS_ROLE_NOTICE] = {"Notice", ""},
             [LS_ROLE_RESULT] = {"Result", " : LS::IGlobal"},
             [LS_ROLE_DATA] = {"Data", " : LS::IData"}};

static const char *const scalars[] = {
    [LS_KIND_BOOL] = "bool",        [LS_KIND_I8] = "sbyte",   [LS_KIND_U8] = "byte",
    [LS_KIND_I16] = "short",        [LS_KIND_U16] = "ushort", [LS_KIND_I32] = "int",
    [LS_KIND_U32] = "uint",         [LS_KIND_I64] = "long",   [LS_KIND_U64] = "ulong",
    [LS_KIND_FIXED] = "LS::Fixed",  [LS_KIND_F32] = "float",  [LS_KIND_F64] = "double",
    [LS_KIND_ENTITY] = "LS::Entity"};

static const char *const shapes[] = {[LS_SHAPE_SINGLE] = "single",
                                     [LS_SHAPE_ARRAY] = "array",
                                     [LS_SHAPE_LIST] = "list",
                                     [LS_SHAPE_TEXT] = "text",
                                     [LS_SHAPE_SPAN] = "span"};

// ---- Names.

static identifier pascal_case(const char *first, const char *second) {
    identifier name = {{0}};
    char *end = name.text;
    const char *words[] = {first, second};
    for (size_t i = 0; i < LS_COUNT_OF(words); i++)
        for (const char *at = words[i]; *at; at++) {
            if (end == name.text && isdigit((unsigned char)*at))
                *end++ = '_';
            bool starts_word = at == words[i] || !isalnum((unsigned char)at[-1]);
            if (isalnum((unsigned char)*at))
                *end++ = (char)(starts_word ? toupper((unsigned char)*at) : *at);
        }
    if (end == name.text)
        *end = '_';
    return name;
}

static bool is_taken(const scope *within, const identifier *name) {
    for (uint32_t i = 0; within && i < within->count; i++)
        if (strcmp(within->names[i].text, name->text) == 0)
            return true;
    return false;
}

// Numbers a name that is taken, here or in `outer`, which may be NULL.
static identifier claim(scope *within, const scope *outer, identifier name) {
    size_t length = strlen(name.text);
    for (uint32_t n = 2; is_taken(within, &name) || is_taken(outer, &name); n++)
        (void)snprintf(name.text + length, sizeof name.text - length, "%u", n);
    LS_RESERVE(within->names, within->capacity, within->count + 1);
    return within->names[within->count++] = name;
}

static bool is_namespace(const char *text) {
    for (bool starts_word = true;; starts_word = *text++ == '.') {
        unsigned char each = (unsigned char)*text;
        if (!each ||
            !(isalpha(each) || each == '_' || (!starts_word && strchr(".0123456789", each))))
            return !each && !starts_word;
    }
}

static bool same_values(const ls_member *a, const ls_member *b) {
    bool same = a->name_count == b->name_count;
    for (uint32_t i = 0; same && i < a->name_count; i++)
        same = strcmp(a->names[i], b->names[i]) == 0;
    return same;
}

static bool is_vec2(const ls_layout *layout) { return strcmp(layout->name, "ls_vec2") == 0; }

// Makes a candidate of each enum field, whose votes are the fields with its values and its name.
static void want(writer *to, const ls_layout *layout) {
    if (to->wanted[layout->id])
        return;
    to->wanted[layout->id] = true;
    for (const ls_member *each = layout->members; each < layout->members + layout->member_count;
         each++) {
        if (each->nested)
            want(to, &to->schema->types[each->nested->id]);
        if (!each->name_count)
            continue;
        uint32_t at = 0;
        while (at < to->enum_count && (strcmp(to->enums[at].member->name, each->name) != 0 ||
                                       !same_values(to->enums[at].member, each)))
            at++;
        LS_RESERVE(to->enums, to->enum_capacity, at + 1);
        if (at == to->enum_count)
            to->enums[to->enum_count++] = (enumeration){.layout = layout, .member = each};
        to->enums[at].votes++;
    }
}

// NULL until it has a name.
static const enumeration *enum_of(const writer *to, const ls_member *member) {
    for (const enumeration *each = to->enums; each < to->enums + to->enum_count; each++)
        if (each->name.text[0] && same_values(each->member, member))
            return each;
    return NULL;
}

static void name_enums(writer *to) {
    for (;;) {
        enumeration *best = NULL;
        for (uint32_t i = 0; i < to->enum_count; i++)
            if ((!best || to->enums[i].votes > best->votes) && !enum_of(to, to->enums[i].member))
                best = &to->enums[i];
        if (!best)
            return;
        identifier name = pascal_case(best->member->name, "");
        if (is_taken(&to->top, &name))
            name = pascal_case(best->layout->name, best->member->name);
        best->name = claim(&to->top, NULL, name);
    }
}

// ---- Declarations.

static const char *element_of(const writer *to, const ls_member *member) {
    return member->nested       ? to->types[member->nested->id].text
           : member->name_count ? enum_of(to, member)->name.text
                                : scalars[member->kind];
}

static void write_enum(const writer *to, const enumeration *each) {
    scope values = {0};
    ls_write_format(to->out, "    public enum %s : byte {", each->name.text);
    for (uint32_t i = 0; i < each->member->name_count; i++) {
        identifier value = claim(&values, NULL, pascal_case(each->member->names[i], ""));
        ls_write_format(to->out, "%s %s", i ? "," : "", value.text);
    }
    ls_write_text(to->out, " }\n\n");
    ls_free(values.names);
}

// The struct that holds an array, a list or a text. Its first element is declared as a byte,
// because a runtime passes a struct of one float in a register that loses the rest.
static void write_container(const writer *to, const ls_member *member, const char *name) {
    ls_buffer *out = to->out;
    const char *element = element_of(to, member);
    ls_write_format(out,
                    "        [Interop::StructLayout(Interop::LayoutKind.Explicit, Size = %u)]\n"
                    "        public struct %s\n"
                    "        {\n"
                    "            [Interop::FieldOffset(%u)] byte first;\n",
                    member->native_size, name, member->native_items_offset);
    if (member->shape == LS_SHAPE_TEXT)
        ls_write_format(
            out,
            "            public override string ToString() => LS::Inline.ReadText(ref first, %u);\n"
            "            public static implicit operator %s(string text)\n"
            "            {\n"
            "                var value = default(%s);\n"
            "                LS::Inline.WriteText(ref value.first, %u, text);\n"
            "                return value;\n"
            "            }\n",
            member->native_size, name, name, member->native_size);
    else if (member->shape == LS_SHAPE_ARRAY)
        ls_write_format(out, "            public int Count => %u;\n", member->capacity);
    else
        ls_write_format(out,
                        "            [Interop::FieldOffset(0)] int count;\n"
                        "            public int Count => count;\n"
                        "            public int Capacity => %u;\n"
                        "            public void Clear() => count = 0;\n"
                        "            public void Add(%s item)\n"
                        "            {\n"
                        "                LS::Inline.At<%s>(ref first, Capacity, count) = item;\n"
                        "                count++;\n"
                        "            }\n",
                        member->capacity, element, element);
    if (member->shape != LS_SHAPE_TEXT)
        ls_write_format(out,
                        "            public %s this[int i]\n"
                        "            {\n"
                        "                get => LS::Inline.At<%s>(ref first, Count, i);\n"
                        "                set => LS::Inline.At<%s>(ref first, Count, i) = value;\n"
                        "            }\n",
                        element, element, element);
    ls_write_text(out, "        }\n");
}

static void write_field(writer *to, const ls_layout *layout, const ls_member *member,
                        const char *name, scope *members) {
    const char *type = element_of(to, member);
    identifier container;
    if (member->shape != LS_SHAPE_SINGLE && member->shape != LS_SHAPE_SPAN) {
        container = claim(members, &to->top, pascal_case(member->name, shapes[member->shape]));
        type = container.text;
        write_container(to, member, type);
    }
    ls_write_text(to->out, "        ");
    if (layout->role != LS_ROLE_DATA)
        ls_write_format(to->out, "[Interop::FieldOffset(%u)] ", member->native_offset);
    ls_write_format(to->out, "public %s%s %s;\n", type, member->shape == LS_SHAPE_SPAN ? "[]" : "",
                    name);
}

static void write_loader(ls_buffer *out, const ls_layout *layout, const identifier *fields) {
    ls_write_text(out, "        void LS::IData.Load(LS::DataReader reader)\n        {\n");
    for (uint32_t i = 0; i < layout->member_count; i++)
        ls_write_format(out, "            reader.Read%s(%u, out %s);\n",
                        layout->members[i].shape == LS_SHAPE_SPAN ? "Span" : "",
                        layout->members[i].native_offset, fields[i].text);
    ls_write_text(out, "        }\n");
}

static void write_type(writer *to, const ls_layout *layout) {
    static const char *const inherited[] = {"Equals",   "GetHashCode",     "GetType",
                                            "ToString", "MemberwiseClone", "ReferenceEquals"};
    scope members = {0};
    claim(&members, NULL, to->types[layout->id]);
    for (size_t i = 0; i < LS_COUNT_OF(inherited); i++)
        claim(&members, NULL, pascal_case(inherited[i], ""));
    identifier fields[LS_MAX_FIELDS];
    for (uint32_t i = 0; i < layout->member_count; i++)
        fields[i] = claim(&members, NULL, pascal_case(layout->members[i].name, ""));

    bool is_data = layout->role == LS_ROLE_DATA;
    const char *bases = roles[layout->role].bases;
    if (!is_data && layout->native_size)
        ls_write_format(to->out,
                        "    [Interop::StructLayout(Interop::LayoutKind.Explicit, Size = %u)]\n",
                        layout->native_size);
    ls_write_format(to->out, "    public %s %s%s\n    {\n", is_data ? "sealed class" : "struct",
                    to->types[layout->id].text, bases ? bases : "");
    for (uint32_t i = 0; i < layout->member_count; i++)
        write_field(to, layout, &layout->members[i], fields[i].text, &members);
    if (is_data)
        write_loader(to->out, layout, fields);
    ls_write_text(to->out, "    }\n\n");
    ls_free(members.names);
}

// ---- What the library checks at the join.

// The same text as Describe in client/csharp/Runtime/Bindings.cs.
static void write_description(ls_buffer *out, const ls_member *member) {
    ls_write_format(out, "%s: ", member->name);
    if (member->shape != LS_SHAPE_SINGLE)
        ls_write_format(out, "%s(", shapes[member->shape]);
    for (uint32_t i = 0; i < member->name_count; i++)
        ls_write_format(out, "%s%s", i ? " " : "enum(", member->names[i]);
    ls_write_text(out, member->name_count ? ")"
                       : member->nested   ? member->nested->name
                                          : ls_kind_name(member->kind));
    if (member->shape != LS_SHAPE_SINGLE)
        ls_write_format(out, ", %u)", member->capacity);
    ls_write_format(out, " at %u", member->native_offset);
}

static void write_check(const writer *to, const ls_layout *layout) {
    const char *name = to->types[layout->id].text;
    if (layout->role == LS_ROLE_DATA)
        ls_write_format(to->out, "\n            .AddData<%s>(\"%s\"", name, layout->name);
    else
        ls_write_format(to->out, "\n            .Add<%s>(\"%s\", LS::Role.%s", name, layout->name,
                        roles[layout->role].name);
    for (uint32_t i = 0; i < layout->member_count; i++) {
        ls_write_text(to->out, ",\n                \"");
        write_description(to->out, &layout->members[i]);
        ls_write_text(to->out, "\"");
    }
    ls_write_text(to->out, ")");
}

static void write_namespace(writer *to) {
    const ls_schema *schema = to->schema;
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (roles[schema->types[id].role].bases)
            want(to, &schema->types[id]);
    identifier game = claim(&to->top, NULL, pascal_case(schema->game, "Game"));
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (to->wanted[id])
            to->types[id] = is_vec2(&schema->types[id])
                                ? (identifier){"LS::Vec2"}
                                : claim(&to->top, NULL, pascal_case(schema->types[id].name, ""));
    name_enums(to);

    for (uint32_t i = 0; i < to->enum_count; i++)
        if (to->enums[i].name.text[0])
            write_enum(to, &to->enums[i]);
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (to->wanted[id] && !is_vec2(&schema->types[id]))
            write_type(to, &schema->types[id]);
    ls_write_format(
        to->out,
        "    public static class %s\n"
        "    {\n"
        "        public static readonly LS::Bindings Bindings = new LS::Bindings(\"%s\")",
        game.text, schema->game);
    for (uint32_t id = 0; id < schema->type_count; id++)
        if (to->wanted[id])
            write_check(to, &schema->types[id]);
    ls_write_text(to->out, ";\n    }\n");
}

bool ls_write_csharp(const ls_schema *schema, const char *name_space, ls_buffer *out,
                     ls_error *error) {
    if (name_space && !is_namespace(name_space))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "a namespace is words joined by dots, such as Studio.Game, each of letters, "
                       "`_` and, after the first character, digits");
    identifier game = pascal_case(schema->game, "");
    ls_write_format(out,
                    "// <auto-generated>\n"
                    "// The types of %s, rules version %u, from `lockstep bindings --csharp`.\n"
                    "// </auto-generated>\n"
                    "using Interop = System.Runtime.InteropServices;\n"
                    "using LS = Lockstep;\n\n"
                    "namespace %s\n{\n",
                    schema->game, schema->rules_version, name_space ? name_space : game.text);
    writer to = {.schema = schema,
                 .out = out,
                 .wanted = ls_allocate(schema->type_count, sizeof *to.wanted),
                 .types = ls_allocate(schema->type_count, sizeof *to.types)};
    write_namespace(&to);
    ls_write_text(out, "}\n");
    ls_free(to.wanted);
    ls_free(to.types);
    ls_free(to.enums);
    ls_free(to.top.names);
    return true;
}
