// What the output of `lockstep bindings --csharp` builds on.
#nullable enable
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Text;

namespace Lockstep
{
    public interface IComponent { }
    public interface IInput { }
    public interface IOrder { }
    /// <summary>A singleton, the settings or the result.</summary>
    public interface IGlobal { }

    public interface IData
    {
        void Load(DataReader reader);
    }

    /// <summary>
    /// The layouts that a game's structs were generated with. At its join a client compares them with
    /// the room's, and leaves if one differs. The room may have further types.
    /// </summary>
    public sealed unsafe class Bindings
    {
        readonly string game;
        readonly List<(Type Managed, int? Size, string Name, Role Role, string[] Fields)> types = new();

        [EditorBrowsable(EditorBrowsableState.Never)]
        public Bindings(string game) => this.game = game;

        [EditorBrowsable(EditorBrowsableState.Never)]
        public Bindings Add<T>(string name, Role role, params string[] fields) where T : unmanaged
        {
            types.Add((typeof(T), sizeof(T), name, role, fields));
            return this;
        }

        [EditorBrowsable(EditorBrowsableState.Never)]
        public Bindings AddData<T>(string name, params string[] fields) where T : IData
        {
            types.Add((typeof(T), null, name, Role.Data, fields));
            return this;
        }

        // Returns the first difference, or null.
        internal string? Bind(Schema schema)
        {
            if (schema.Client.Game != game)
                return $"the bindings are for `{game}`, and the room runs `{schema.Client.Game}`";
            foreach (var (managed, size, name, role, fields) in types)
            {
                if (schema.Find(name) is not GameType type)
                    return $"the bindings have the type `{name}`, and the room's game does not";
                if (type.Role != role)
                    return $"the role of `{name}` is {role} in the bindings, and {type.Role} in the room";
                for (int i = 0; i < Math.Max(fields.Length, type.Pointer->FieldCount); i++)
                {
                    string ours = i < fields.Length ? $"`{fields[i]}`" : "nothing";
                    string theirs = i < type.Pointer->FieldCount ? $"`{Describe(type.Pointer->Fields + i)}`" : "nothing";
                    if (ours != theirs)
                        return $"`{name}` has {ours} in the bindings, and {theirs} in the room";
                }
                if (size != null && size != Math.Max(type.Size, 1)) // An empty C# struct has one byte.
                    return $"`{name}` has {size} bytes in the bindings, and {type.Size} in the room";
                schema.Bound[managed] = type;
            }
            return null;
        }

        // The same text as write_description in server/cli/csharp.c.
        static string Describe(NativeMember* member)
        {
            string[] names = Field.NamesOf(member);
            string type = member->Nested != null ? Utf8.Read(member->Nested->Name)
                : names.Length > 0 ? $"enum({string.Join(" ", names)})"
                : member->Kind.ToString().ToLowerInvariant();
            if (member->Shape != FieldShape.Single)
                type = $"{member->Shape.ToString().ToLowerInvariant()}({type}, {member->Capacity})";
            return $"{Utf8.Read(member->Name)}: {type} at {member->Offset}";
        }
    }

    /// <summary>Copies the fields of a data type out of the client, by their offsets.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public readonly unsafe ref struct DataReader
    {
        readonly byte* data;

        internal DataReader(byte* data) => this.data = data;

        public void Read<T>(int offset, out T field) where T : unmanaged => field = *(T*)(data + offset);

        public void ReadSpan<T>(int offset, out T[] items) where T : unmanaged =>
            items = new ReadOnlySpan<T>(*(T**)(data + offset + sizeof(T*)), *(int*)(data + offset)).ToArray();
    }

    /// <summary>Reaches the arrays, lists and texts inside a struct, so that generated code is not unsafe.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static unsafe class Inline
    {
        public static ref T At<T>(ref byte first, int length, int index) where T : unmanaged =>
            ref MemoryMarshal.Cast<byte, T>(MemoryMarshal.CreateSpan(ref first, length * sizeof(T)))[index];

        public static string ReadText(ref byte first, int size) => ReadText(MemoryMarshal.CreateSpan(ref first, size));

        public static void WriteText(ref byte first, int size, string text) =>
            WriteText(MemoryMarshal.CreateSpan(ref first, size), text);

        internal static string ReadText(Span<byte> field) => Encoding.UTF8.GetString(field.Slice(0, field.IndexOf((byte)0)));

        internal static void WriteText(Span<byte> field, string text)
        {
            byte[] bytes = Utf8.Terminated(text, nameof(text));
            if (bytes.Length > field.Length)
                throw new ArgumentException($"the text has {bytes.Length - 1} bytes, and the field holds {field.Length - 1}");
            field.Clear();
            bytes.CopyTo(field);
        }
    }
}
