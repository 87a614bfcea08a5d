// A game's types and fields, copied from the C client at the join.
#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Lockstep
{
    /// <summary>What a type is for.</summary>
    public enum Role { Struct, Component, Trait, Singleton, Settings, Input, Order, Event, Diff, Notice, Result, Data }
    public enum FieldKind { Bool = 1, I8, U8, I16, U16, I32, U32, I64, U64, Fixed, F32, F64, Entity, Struct }
    public enum FieldShape { Single, Array, List, Text, Span }

    /// <summary>A game's types. Looking up an unknown name throws <see cref="KeyNotFoundException"/>.</summary>
    public sealed unsafe class Schema
    {
        internal readonly LockstepClient Client;
        internal readonly Field[] Owners;
        internal readonly Dictionary<Type, GameType> Bound = new();
        readonly string game;
        readonly Dictionary<string, GameType> types = new();
        readonly Dictionary<IntPtr, GameType> typesByAddress = new();
        readonly Dictionary<string, Field> fields = new();
        readonly Dictionary<string, (Field X, Field Y)> vectors = new();

        internal Schema(LockstepClient client)
        {
            Client = client;
            game = client.Game;
            var all = new List<GameType>();
            for (NativeType* each; (each = Native.ls_client_type_at(client.Live, all.Count)) != null;)
            {
                var type = new GameType(this, each);
                all.Add(types[type.Name] = typesByAddress[(IntPtr)each] = type);
                foreach (Field field in type.Fields)
                    fields[$"{type.Name}.{field.Path}"] = field;
            }
            foreach (var (path, x) in fields)
                if (path.EndsWith(".x", StringComparison.Ordinal) && fields.TryGetValue(path[..^1] + "y", out Field y))
                    vectors[path[..^2]] = (x, y);
            Types = all;
            Owners = fields.Values.Where(field => field.IsOwner && field.Type.Role == Role.Component).ToArray();
        }

        /// <summary>Sorted by name.</summary>
        public IReadOnlyList<GameType> Types { get; }

        public GameType Type(string name) =>
            Find(name) ?? throw new KeyNotFoundException($"`{game}` has no type `{name}`");

        /// <summary>A field by its whole path, such as <c>"Position.at.x"</c>.</summary>
        public Field Field(string path)
        {
            if (fields.TryGetValue(path, out Field field))
                return field;
            string[] parts = path.Split('.', 2);
            return Type(parts[0]).Field(parts.Length > 1 ? parts[1] : "");
        }

        /// <summary>A value of a type, with its defaults, to fill or to read into.</summary>
        public Value NewValue(string type) => new(Type(type));

        internal GameType? Find(string name) => types.GetValueOrDefault(name);
        internal GameType Component(string name) => Type(name).Expect(Role.Component);

        internal (Field X, Field Y) Vector(string path) =>
            vectors.TryGetValue(path, out var pair) ? pair : (Field(path + ".x"), Field(path + ".y"));

        internal GameType TypeOf<T>() => Bound.TryGetValue(typeof(T), out GameType type)
            ? type
            : throw new InvalidOperationException($"{typeof(T)} is not among the Bindings in this client's options");

        internal Value ValueOf(NativeValue notice)
        {
            Value value = typesByAddress[(IntPtr)notice.Type].Scratch;
            new ReadOnlySpan<byte>(notice.Data, value.Type.Size).CopyTo(value.Bytes);
            return value;
        }
    }

    public sealed unsafe class GameType
    {
        internal readonly Schema Schema;
        internal readonly NativeType* Pointer;
        internal readonly int Size;
        internal Entity[] Entities = Array.Empty<Entity>();
        readonly Dictionary<string, Field> byPath;
        Value? scratch;

        internal GameType(Schema schema, NativeType* type)
        {
            Schema = schema;
            Pointer = type;
            (Name, Role, Size) = (Utf8.Read(type->Name), type->Role, type->Size);
            var fields = new List<Field>();
            while (Native.ls_client_field_at(schema.Client.Live, type, fields.Count, out NativeField field))
                fields.Add(new Field(this, field));
            Fields = fields;
            byPath = fields.ToDictionary(field => field.Path);
            if (Role is Role.Component or Role.Notice) // So that no frame has to allocate it.
                scratch = new Value(this);
        }

        public string Name { get; }
        public Role Role { get; }
        /// <summary>Single nested structs are flattened into paths such as <c>"at.x"</c>.</summary>
        public IReadOnlyList<Field> Fields { get; }

        internal Value Scratch => scratch ??= new Value(this);

        public Field Field(string path) => byPath.TryGetValue(path, out Field field)
            ? field
            : throw new KeyNotFoundException(
                $"`{Name}` has no field `{path}`; it has {(Fields.Count > 0 ? string.Join(", ", byPath.Keys) : "none")}");

        internal GameType Expect(Role role) =>
            Role == role ? this : throw new ArgumentException($"the role of `{Name}` is {Role}, and not {role}");
    }

    public sealed unsafe class Field
    {
        internal readonly NativeField Native;
        // The name of the elements' type, where they are structs.
        internal readonly string? Nested;

        internal Field(GameType type, in NativeField native)
        {
            Native = native;
            (Type, Path, Hint) = (type, Utf8.Read(native.Path), Utf8.Read(native.Hint));
            NativeType* within = type.Pointer;
            NativeMember* member = null;
            foreach (string name in Path.Split('.'))
            {
                for (member = within->Fields; Utf8.Read(member->Name) != name;)
                    member++;
                within = member->Nested;
            }
            Nested = within == null ? null : Utf8.Read(within->Name);
            Names = NamesOf(member);
        }

        /// <summary>The outermost type.</summary>
        public GameType Type { get; }
        public string Path { get; }
        public string Hint { get; }
        /// <summary>The names of an enum's values, from 0. Other fields have none.</summary>
        public IReadOnlyList<string> Names { get; }
        public FieldKind Kind => Native.Kind;
        public FieldShape Shape => Native.Shape;
        /// <summary>The elements of an array or a list, or the bytes of a text.</summary>
        public int Capacity => Native.Capacity;
        public double Least => Native.Least;
        public double Most => Native.Most;
        /// <summary>Whether the field names the player who owns the entity or the notice.</summary>
        public bool IsOwner => Native.IsOwner != 0;

        public override string ToString() => $"{Type.Name}.{Path}";

        internal static string[] NamesOf(NativeMember* member)
        {
            foreach (NativeOption option in new Span<NativeOption>(member->Options, NativeMember.OptionCount))
                if (option.Key == NativeOption.Names)
                    return Utf8.Read(option.Pointer).Split(' ', StringSplitOptions.RemoveEmptyEntries);
            return Array.Empty<string>();
        }
    }
}
